//go:build linux

package main

import (
	"bufio"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"holdout/internal/commands"
	"holdout/internal/testenv"
	"holdout/internal/testenv/testkafka"
)

// repeatedHistory writes the real help desk over and over, each time with other keys and a second later.
func repeatedHistory(b *testing.B, events int) string {
	packed, err := os.Open(testenv.Shared(b, "data", "servicenow", "incident_event_log.csv.gz"))
	if err != nil {
		b.Fatal(err)
	}
	defer packed.Close()
	plain, err := gzip.NewReader(packed)
	if err != nil {
		b.Fatal(err)
	}
	rows, err := csv.NewReader(plain).ReadAll()
	if err != nil {
		b.Fatal(err)
	}
	file, err := os.Create(filepath.Join(b.TempDir(), "incident.csv"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, strings.Join(rows[0], ","))
	for n := range events {
		round, row := n/(len(rows)-1), slices.Clone(rows[1+n%(len(rows)-1)])
		row[0] = fmt.Sprintf("%s%03d", row[0], round)
		for i, name := range rows[0] {
			if !strings.HasSuffix(name, "_at") {
				continue
			}
			if at, err := time.Parse("2/1/2006 15:04", row[i]); err == nil {
				row[i] = at.Add(time.Duration(round) * time.Second).Format(time.DateTime)
			}
		}
		fmt.Fprintln(out, strings.Join(row, ","))
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// BenchmarkBackfill takes a log that is already written to tables, a model and the fidelity of each day. The log
// is on Kafka if a broker is named.
func BenchmarkBackfill(b *testing.B) {
	for _, events := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			system := binary{b.TempDir()}
			var log []string
			if brokers := os.Getenv(testkafka.BrokersVariable); brokers != "" {
				log = []string{"--kafka", brokers}
			}
			measure := func(what string, args ...string) []byte {
				command, start := system.command(append(log, args...)...), time.Now()
				command.Stderr = os.Stderr
				out, err := command.Output()
				if err != nil {
					b.Fatal(err)
				}
				state := command.ProcessState
				b.ReportMetric(time.Since(start).Seconds(), what+"-s")
				b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), what+"-cpu-s")
				b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024, what+"-peak-MiB")
				return out
			}
			measure("ingest", "ingest", repeatedHistory(b, events), "--key", "number", "--time", "sys_updated_at", "--actor", "sys_updated_by")
			var result commands.Backfill
			if err := json.Unmarshal(measure("backfill", "backfill", "--json"), &result); err != nil {
				b.Fatal(err)
			}
			if result.Entities[0].Versions != events || result.Work.Checked != int64(events) || result.HeldOut.Rate() < 0.99 {
				b.Fatalf("wrong result: %+v, %+v, %+v", result.Entities, result.Work, result.HeldOut)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
