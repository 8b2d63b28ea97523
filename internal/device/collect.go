package device

import (
	"runtime"
	"time"
	"weak"
)

const (
	// leastGrowth is the growth in use below which a collection is never worth its time.
	leastGrowth = 256 << 20
	// restFactor times the length of a collection passes before the next, unless memory is short.
	restFactor = 20
)

// pace decides when a growing pool runs Go's collector, which cannot see device memory.
type pace struct {
	// live is the bytes that were in use after the last collection.
	live      int
	notBefore time.Time
}

func (pc pace) due(inUse, capacity int, now time.Time) bool {
	growth := inUse - pc.live
	return growth > max(capacity-pc.live, 0)/2 || growth >= max(leastGrowth, pc.live) && now.After(pc.notBefore)
}

// collectIfDue is called only when the pool is about to grow, so a loop that frees is never collected.
func (p *Pool) collectIfDue() bool {
	due := func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.pace.due(p.stats.InUse, p.capacity(), time.Now())
	}
	if !due() {
		return false
	}
	p.relief.Lock()
	defer p.relief.Unlock()
	if due() {
		p.collect()
	}
	return true
}

// collect runs the collector and takes back the forgotten blocks of every pool on the device.
func (p *Pool) collect() {
	start := time.Now()
	runtime.GC()
	for _, pool := range snapshot(p.device, p.device.allPools) {
		pool.sweep()
	}
	took := time.Since(start)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.pace = pace{live: p.stats.InUse, notBefore: time.Now().Add(restFactor * took)}
	p.stats.Collections++
	p.stats.CollectionTime += took
}

// sweep does the work of the leases' cleanups, which cannot be awaited.
func (p *Pool) sweep() {
	var uncached []*block
	p.mu.Lock()
	for b := range p.blocks {
		if b.leased != (weak.Pointer[lease]{}) && b.leased.Value() == nil && !p.shelveForgotten(b) {
			uncached = append(uncached, b)
		}
	}
	p.mu.Unlock()
	for _, b := range uncached {
		p.destroy(b)
	}
}

// reclaim is the cleanup of a lease. A sweep may have come first. It leaves the block on its shelf with
// a new lease, which spares the goroutine that takes it the making of one.
func (p *Pool) reclaim(b *block, leased weak.Pointer[lease]) {
	p.mu.Lock()
	if b.leased == leased && !p.shelveForgotten(b) {
		inBackground(func() { p.destroy(b) })
	}
	idle := p.unleased(b)
	p.mu.Unlock()
	if !idle {
		return
	}
	l, leased := p.newLease(b)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unleased(b) {
		b.kept, b.leased = l, leased
	}
}

func (p *Pool) unleased(b *block) bool {
	_, ours := p.blocks[b]
	return ours && p.caching && b.leased == weak.Pointer[lease]{}
}

func (p *Pool) newLease(b *block) (*lease, weak.Pointer[lease]) {
	l := &lease{block: b}
	leased := weak.Make(l)
	runtime.AddCleanup(l, func(b *block) { p.reclaim(b, leased) }, b)
	return l, leased
}

func (p *Pool) shelveForgotten(b *block) bool {
	b.leased = weak.Pointer[lease]{}
	p.stats.Forgotten++
	return p.shelve(b)
}
