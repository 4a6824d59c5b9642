package site

import (
	"iter"

	"holdout/internal/progress"
	"holdout/schemas"
)

// WithProgress shows a bar while the events are read.
func (e Env) WithProgress(label string, total int64, events iter.Seq2[*schemas.Event, error]) iter.Seq2[*schemas.Event, error] {
	return Counted(events, func() Meter { return progress.New(e.Stderr, label, total) })
}

// Meter is a progress.Bar or a progress.Long.
type Meter interface {
	Add(n int64)
	Done()
}

// Counted starts a meter when the events start to be read.
func Counted(events iter.Seq2[*schemas.Event, error], start func() Meter) iter.Seq2[*schemas.Event, error] {
	const stride = 4096
	return func(yield func(*schemas.Event, error) bool) {
		bar, n := start(), 0
		defer bar.Done()
		for event, err := range events {
			if n++; n%stride == 0 {
				bar.Add(stride)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}
