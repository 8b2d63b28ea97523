package device

import (
	"runtime"
	"sync"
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
	p.device.sweeping.Lock()
	defer p.device.sweeping.Unlock()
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

// A census knows each block of a pool, and its lease. It has a lock of its own, so that a sweep does
// not hold up allocation from the shelves.
type census struct {
	mu       sync.Mutex
	leases   map[*block]weak.Pointer[lease]
	watching bool
}

// enrol gives a new block its first lease.
func (p *Pool) enrol(b *block) {
	p.census.mu.Lock()
	defer p.census.mu.Unlock()
	b.kept = p.census.newLease(b)
	if !p.census.watching {
		p.watch()
	}
}

func (c *census) newLease(b *block) *lease {
	l := &lease{block: b}
	c.leases[b] = weak.Make(l)
	return l
}

func (c *census) remove(b *block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.leases, b)
}

// renew replaces the leases that were collected, which spares the goroutine that takes such a block the work.
func (c *census) renew() (renewed []*lease) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for b, leased := range c.leases {
		if leased.Value() == nil {
			renewed = append(renewed, c.newLease(b))
			b.log.restart()
		}
	}
	return renewed
}

// watch sweeps after each of Go's collections, for as long as the pool has blocks. One sweep costs a
// busy goroutine less than a cleanup for each lease would. The caller holds the census's lock.
func (p *Pool) watch() {
	if p.census.watching = len(p.census.leases) > 0; p.census.watching {
		runtime.AddCleanup(new(lease), inBackground, func() {
			p.census.mu.Lock()
			p.watch()
			p.census.mu.Unlock()
			p.device.sweeping.Lock()
			defer p.device.sweeping.Unlock()
			p.sweep()
		})
	}
}

// sweep takes back the blocks that were forgotten. The caller holds the device's sweeping lock.
func (p *Pool) sweep() {
	renewed := p.census.renew()
	var uncached []*block
	p.mu.Lock()
	p.stats.Forgotten += len(renewed)
	for _, l := range renewed {
		if l.block.kept = l; !p.shelve(l.block) {
			uncached = append(uncached, l.block)
		}
	}
	p.mu.Unlock()
	for _, b := range uncached {
		p.destroy(b)
	}
}
