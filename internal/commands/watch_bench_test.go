package commands

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"holdout/ingest"
	"holdout/internal/site"
	"holdout/internal/testenv"
	"holdout/pipelines"
)

// BenchmarkWatch checks the later three quarters of the ServiceNow log, and stores a window for each day.
func BenchmarkWatch(b *testing.B) {
	e, file := Env{site.Env{Dir: b.TempDir()}}, testenv.Shared(b, "data", "servicenow", "incident_event_log.csv.gz")
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	_, err := e.Pipelines().Ingest(b.Context(), []string{file}, ingest.Options{Entity: "incident", Key: []string{"number"}, Time: "sys_updated_at"})
	check(err)
	inference, err := e.Pipelines().Infer(b.Context(), pipelines.InferOptions{HoldOut: 0.75})
	check(err)
	_, err = e.Pipelines().Replay(b.Context(), nil)
	check(err)
	for b.Loop() {
		check(os.RemoveAll(filepath.Join(e.Dir, watchDir)))
		check(os.RemoveAll(filepath.Join(e.Dir, "warehouse")))
		_, err := e.Watch(b.Context(), WatchOptions{Window: 24 * time.Hour, Once: true})
		check(err)
	}
	b.ReportMetric(float64(b.N*inference.HeldOut)/b.Elapsed().Seconds(), "events/s")
}
