//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

func benchIngest(ctx context.Context, l *lab) ([]row, error) {
	size := l.size(10_000_000)
	h, err := l.ticketsByTime(size)
	if err != nil {
		return nil, err
	}
	rows, err := l.ingestBeside(ctx, h)
	if err != nil {
		return nil, err
	}
	rows[0].Headline = true
	shared := os.Getenv("HOLDOUT_SHARED")
	if shared == "" {
		note("The real help desk is left out, since HOLDOUT_SHARED names no folder of public data.")
		return rows, nil
	}
	if h, err = l.realHistory(shared, size); err != nil {
		return nil, err
	}
	more, err := l.ingestBeside(ctx, h)
	return append(rows, more...), err
}

func (l *lab) ingestBeside(ctx context.Context, h history) ([]row, error) {
	var ours, theirs []time.Duration
	var ourPeak, theirPeak int64
	var workspace, parquet string
	defer func() { _, _ = os.RemoveAll(workspace), os.RemoveAll(parquet) }()
	for range l.rounds {
		var err error
		if parquet, err = l.fresh("parquet"); err != nil {
			return nil, err
		}
		if err := h.ready(); err != nil {
			return nil, err
		}
		peer, err := h.toParquet(ctx, parquet)
		if err != nil {
			return nil, err
		}
		if workspace, err = l.fresh("ingested"); err != nil {
			return nil, err
		}
		if err := h.ready(); err != nil {
			return nil, err
		}
		ingest, err := timed(l.command(ctx, workspace, append([]string{"ingest"}, h.flags()...)...))
		if err != nil {
			return nil, err
		}
		infer, err := timed(l.command(ctx, workspace, "infer", "--json"))
		if err != nil {
			return nil, err
		}
		if err := hasVersions(infer.stdout, h.rows); err != nil {
			return nil, err
		}
		note("DuckDB %s (CPU %s); ingest %s (%s), infer %s (%s)",
			elapsed(peer.wall), elapsed(peer.cpu), elapsed(ingest.wall), elapsed(ingest.cpu), elapsed(infer.wall), elapsed(infer.cpu))
		ours, theirs = append(ours, ingest.wall+infer.wall), append(theirs, peer.wall)
		ourPeak, theirPeak = max(ourPeak, ingest.peak, infer.peak), max(theirPeak, peer.peak)
	}
	records, err := l.sameState(ctx, h, workspace, parquet)
	if err != nil {
		return nil, err
	}
	return []row{{
		Work: fmt.Sprintf("%s rows of CSV to a log, tables and a model; %s", count(h.rows), h.about), Ours: elapsed(median(ours)),
		Peer: "DuckDB script", Theirs: elapsed(median(theirs)), Ratio: versus(median(ours), median(theirs)),
		Reach: "at most 1.5 times its time", Holds: 2*median(ours) <= 3*median(theirs),
		Checked: fmt.Sprintf("both hold %s rows, and every field of the %s latest records is equal", count(h.rows), count(records)),
	}, {
		Work: "Its peak memory", Ours: mebibytes(ourPeak), Peer: "DuckDB script", Theirs: mebibytes(theirPeak),
		Ratio: digits(float64(ourPeak)/float64(theirPeak)) + " times its memory", Reach: "at most 2 GiB", Holds: ourPeak <= 2<<30,
	}}, nil
}

// ready spares a side the wait for the other's writes, and for the file to come from the disk.
func (h history) ready() error {
	syscall.Sync()
	file, err := os.Open(h.path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, file)
	return err
}

// hasVersions reads what infer or backfill printed.
func hasVersions(printed []byte, want int) error {
	var result struct{ Entities []struct{ Versions int } }
	if err := json.Unmarshal(printed, &result); err != nil || len(result.Entities) != 1 || result.Entities[0].Versions != want {
		return fmt.Errorf("the table should have %d versions, but the command printed %.500s", want, printed)
	}
	return nil
}
