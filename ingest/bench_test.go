package ingest_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"holdout/internal/testenv"
)

// millionRows writes the ServiceNow history seven times over, under other keys.
func millionRows(b *testing.B) string {
	packed, err := os.ReadFile(testenv.Shared(b, "data/servicenow/incident_event_log.csv.gz"))
	must(b, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	must(b, err)
	data, err := io.ReadAll(reader)
	must(b, err)
	header, rows, _ := strings.Cut(string(data), "\n")
	text := []string{header}
	for i := range 7 {
		text = append(text, strings.ReplaceAll("\n"+strings.TrimSpace(rows), "\nINC", fmt.Sprintf("\nIN%d", i)))
	}
	return newSystem(b).file("incident.csv", strings.Join(text, ""))
}

func BenchmarkIngestCSV(b *testing.B) {
	path, rows := millionRows(b), int64(0)
	for b.Loop() {
		rows += newSystem(b).ingest(guess, path).Added
	}
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkReadLog(b *testing.B) {
	s, rows := newSystem(b), 0
	s.ingest(guess, millionRows(b))
	for b.Loop() {
		for _, err := range s.log.Events(b.Context()) {
			if rows++; err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}
