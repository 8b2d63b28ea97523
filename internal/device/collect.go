package device

import (
	"maps"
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

// watch sweeps after each of Go's collections, for as long as the pool has blocks. One sweep costs a
// busy goroutine less than a cleanup for each lease would. The caller holds the lock.
func (p *Pool) watch() {
	if p.watching = len(p.blocks) > 0; p.watching {
		runtime.AddCleanup(new(lease), inBackground, func() {
			p.mu.Lock()
			p.watch()
			p.mu.Unlock()
			p.sweep()
		})
	}
}

// sweep takes back the blocks whose leases were collected. It gives each a new lease, which spares
// the goroutine that takes it the making of one.
func (p *Pool) sweep() {
	p.sweeping.Lock()
	defer p.sweeping.Unlock()
	p.mu.Lock()
	blocks := maps.Clone(p.blocks)
	p.mu.Unlock()
	var renewed []*lease
	for b, leased := range blocks {
		if leased.Value() == nil {
			renewed = append(renewed, &lease{block: b})
			blocks[b] = weak.Make(renewed[len(renewed)-1])
			b.log.restart()
		}
	}
	var uncached []*block
	p.mu.Lock()
	for _, l := range renewed {
		// It may have been freed and destroyed meanwhile.
		if b := l.block; p.blocks[b] != (weak.Pointer[lease]{}) {
			b.kept, p.blocks[b] = l, blocks[b]
			p.stats.Forgotten++
			if !p.shelve(b) {
				uncached = append(uncached, b)
			}
		}
	}
	p.mu.Unlock()
	for _, b := range uncached {
		p.destroy(b)
	}
}
