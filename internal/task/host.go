package task

import (
	"sync"

	"github.com/quern/quern/internal/disk"
	"github.com/quern/quern/internal/offheap"
)

// A Host is what the attempts of one job share within a process.
type Host struct {
	Disk disk.Disk
	// Buffers are the sort buffers of maps that have ended. Whoever runs attempts as Local must Close it.
	Buffers offheap.Pool
	large   chan struct{}
	values  sync.Map // of *sharedValue
	// With the buffers off the heap, the heap is so small that the collector would run
	// every few input chunks. Ballast spaces it out, is never touched, and unlike
	// GOGC is no setting of the whole process.
	ballast []byte
}

// NewHost returns a Host for one job with that memory budget.
func NewHost(d disk.Disk, memory int64) *Host {
	return &Host{Disk: d, large: make(chan struct{}, 1), ballast: make([]byte, min(memory/16, 64<<20))}
}

type sharedValue[T any] struct {
	turn   chan struct{}
	value  T
	loaded bool
}

// Shared returns the value that the job's attempts in this process keep under a
// key, and loads it if none has yet. If load fails, the next attempt tries.
func Shared[T any](a *Attempt, key int, load func() T) T {
	entry, _ := a.host.values.LoadOrStore(key, &sharedValue[T]{turn: make(chan struct{}, 1)})
	shared := entry.(*sharedValue[T])
	a.await(shared.turn)
	defer func() { <-shared.turn }()
	if !shared.loaded {
		shared.value, shared.loaded = load(), true
	}
	return shared.value
}
