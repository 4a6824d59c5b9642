// Package ordered spreads work over the processor's cores and keeps its order.
package ordered

import (
	"context"
	"iter"
	"runtime"
	"sync"
)

// Past this many workers the one consumer is the limit, and more would only hold more memory.
const maxWorkers = 8

type result[T any] struct {
	value T
	err   error
}

// Map yields work(item) for each item, in order, working a few items ahead. It ends after the first
// error, and nothing of it is still running once the loop over it has ended.
func Map[In, Out any](ctx context.Context, items iter.Seq2[In, error], work func(In) (Out, error)) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		inner, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		queue := make(chan chan result[Out], 2*min(runtime.GOMAXPROCS(0), maxWorkers))
		running.Go(func() {
			defer close(queue)
			for item, err := range items {
				done := make(chan result[Out], 1)
				select {
				case queue <- done:
				case <-inner.Done():
					return
				}
				if err != nil {
					done <- result[Out]{err: err}
					return
				}
				running.Go(func() {
					out, err := work(item)
					done <- result[Out]{out, err}
				})
			}
		})
		for done := range queue {
			if ctx.Err() != nil {
				break
			}
			if r := <-done; !yield(r.value, r.err) || r.err != nil {
				return
			}
		}
		if ctx.Err() != nil {
			var none Out
			yield(none, ctx.Err())
		}
	}
}
