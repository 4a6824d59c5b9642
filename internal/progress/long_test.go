package progress

import (
	"strings"
	"testing"
	"time"
)

func TestLongWritesTheTimeLeftNowAndThen(t *testing.T) {
	var out strings.Builder
	l := NewLong(&out, "Reading", 100)
	for _, step := range []struct{ second, n int64 }{{1, 10}, {10, 15}, {11, 5}, {40, 50}, {60, 20}} {
		l.now = func() time.Time { return l.start.Add(time.Duration(step.second) * time.Second) }
		l.Add(step.n)
	}
	if want := "Reading: 25%, about 30s left\nReading: 80%, about 10s left\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
