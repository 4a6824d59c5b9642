package traffic

import (
	"runtime"
	"sync"
)

// inParallel does work on each item, starting them in order. The results must not depend on which ends first.
func inParallel[T any](items []T, work func(T)) {
	var running sync.WaitGroup
	places := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, item := range items {
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			work(item)
		})
	}
	running.Wait()
}
