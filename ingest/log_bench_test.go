//go:build unix

package ingest_test

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"holdout/ingest"
	"holdout/internal/broker"
	"holdout/internal/testenv"
	"holdout/internal/testenv/testkafka"
	"holdout/schemas"
)

// BenchmarkKafkaRead decodes the real help desk, seven times over, beside kcat reading the same topic.
func BenchmarkKafkaRead(b *testing.B) {
	brokers := os.Getenv(testkafka.BrokersVariable)
	if _, err := exec.LookPath("kcat"); err != nil || brokers == "" {
		b.Skipf("needs kcat and %s", testkafka.BrokersVariable)
	}
	k, local := onKafka(b, brokers), newSystem(b)
	local.ingest(ingest.Options{}, testenv.Shared(b, "data", "servicenow", "incident_event_log.csv.gz"))
	source, total := &schemas.Source{Entity: "incident"}, 0
	must(b, k.open().Append(b.Context(), func(add func([]schemas.Event) error) error {
		for round := range byte(7) {
			for event, err := range local.log.Events(b.Context()) {
				must(b, err)
				event.Source, event.ID[0] = source, event.ID[0]+round
				must(b, add([]schemas.Event{*event}))
				total++
			}
		}
		return nil
	}))
	log := k.open()
	extent, used := extentOf(b, log), cpuTime()
	for b.Loop() {
		n := 0
		for _, span := range extent.Spans {
			for chunk, err := range log.Scan(b.Context(), span) {
				must(b, err)
				n += len(chunk.Events)
				chunk.Release()
			}
		}
		equal(b, "events", n, total)
	}
	b.ReportMetric(float64(total*b.N)/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric((cpuTime()-used).Seconds()/float64(b.N), "cpu-s")
	start, kcat := time.Now(), exec.Command("kcat", "-C", "-q", "-e", "-b", brokers, "-t", broker.EventsTopic(k.prefix))
	must(b, kcat.Run())
	b.ReportMetric(float64(total)/time.Since(start).Seconds(), "kcat-events/s")
	b.ReportMetric((kcat.ProcessState.UserTime() + kcat.ProcessState.SystemTime()).Seconds(), "kcat-cpu-s")
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
