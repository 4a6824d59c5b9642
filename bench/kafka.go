//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// kcatSettings are its defaults, and a queue so long that it never pauses its fetches. The quicker counts.
var kcatSettings = [][]string{nil, {"-X", "queued.min.messages=10000000", "-X", "queued.max.messages.kbytes=2097151"}}

type kafkaLog struct {
	*lab
	history
	brokers string
}

func benchKafka(ctx context.Context, l *lab) ([]row, error) {
	h, err := l.ticketsByTime(l.size(10_000_000))
	if err != nil {
		return nil, err
	}
	brokers, stop, err := l.startBroker(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	k := kafkaLog{l, h, brokers}
	writer, err := l.fresh("producer")
	if err != nil {
		return nil, err
	}
	filled, err := timed(k.holdoutIn(ctx, writer, append([]string{"ingest"}, h.flags()...)...))
	if err != nil {
		return nil, err
	}
	// This also brings the topic into the broker's cache for both sides.
	dots, err := timed(k.kcat(ctx, "-f", "."))
	if err != nil {
		return nil, err
	}
	if len(dots.stdout) != h.rows {
		return nil, fmt.Errorf("kcat read %d messages of %d", len(dots.stdout), h.rows)
	}
	peer, err := k.timeKcat(ctx)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, days := range []bool{false, true} {
		r, err := k.backfillBeside(ctx, peer, days)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return append(rows, row{Work: "The ingest that filled the topic", Ours: k.rate(filled.wall)}), nil
}

func (l *lab) startBroker(ctx context.Context) (address string, stop func(), err error) {
	dir, err := l.fresh("broker")
	if err != nil {
		return "", nil, err
	}
	args := []string{"start", "--dir", dir, "--heap", "1g"}
	for _, flag := range []string{"--port", "--controller-port"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", nil, err
		}
		args = append(args, flag, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
		_ = listener.Close()
	}
	stop = func() { _, _ = exec.Command("scripts/kafka.sh", "kill", "--dir", dir).Run(), os.RemoveAll(dir) }
	started, err := timed(exec.CommandContext(ctx, "scripts/kafka.sh", args...))
	if err != nil {
		stop()
	}
	return strings.TrimSpace(string(started.stdout)), stop, err
}

func (k kafkaLog) holdoutIn(ctx context.Context, workspace string, args ...string) *exec.Cmd {
	return k.command(ctx, workspace, append([]string{"--kafka", k.brokers, "--kafka-prefix", "bench"}, args...)...)
}

func (k kafkaLog) kcat(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "kcat", append([]string{"-C", "-b", k.brokers, "-t", "bench.events", "-o", "beginning", "-c", strconv.Itoa(k.rows), "-q"}, args...)...)
}

func (k kafkaLog) rate(d time.Duration) string {
	return count(float64(k.rows)/d.Seconds()) + " events/s"
}

func (k kafkaLog) timeKcat(ctx context.Context) (best time.Duration, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	for _, settings := range kcatSettings {
		var times []time.Duration
		for range k.rounds {
			command := k.kcat(ctx, settings...)
			command.Stdout = null
			took, err := timed(command)
			if err != nil {
				return 0, err
			}
			note("kcat %v: %s (CPU %s)", settings, elapsed(took.wall), elapsed(took.cpu))
			times = append(times, took.wall)
		}
		if best == 0 || median(times) < best {
			best = median(times)
		}
	}
	return best, nil
}

// backfillBeside starts each round from an empty workspace.
func (k kafkaLog) backfillBeside(ctx context.Context, peer time.Duration, days bool) (r row, err error) {
	args, rounds := []string{"backfill", "--json", "--tables-only"}, k.rounds
	r = row{Work: "Backfill of " + count(k.rows) + " events from Kafka to tables and a model (`--tables-only`)", Peer: "kcat to /dev/null", Theirs: k.rate(peer), Headline: true}
	if days {
		args, rounds, r.Work = args[:2], 1, "The same backfill, with every change replayed for the fidelity by day"
	}
	var times []time.Duration
	var workspace string
	var last cost
	for range rounds {
		if workspace, err = k.fresh("backfilled"); err != nil {
			return r, err
		}
		syscall.Sync()
		if last, err = timed(k.holdoutIn(ctx, workspace, args...)); err != nil {
			return r, err
		}
		note("%v: %s (CPU %s), %s", args, elapsed(last.wall), elapsed(last.cpu), mebibytes(last.peak))
		times = append(times, last.wall)
	}
	defer os.RemoveAll(workspace)
	share := peer.Seconds() / median(times).Seconds()
	r.Ours, r.Ratio = k.rate(median(times))+", "+mebibytes(last.peak), fmt.Sprintf("%.2f of its rate", share)
	r.Reach, r.Holds = "at least half its rate", share >= 0.5
	if err := hasVersions(last.stdout, k.rows); err != nil {
		return r, err
	}
	if days {
		r.Checked, err = k.checkDays(last.stdout)
	} else {
		r.Checked, err = k.checkState(ctx, workspace)
	}
	return r, err
}

func (k kafkaLog) checkState(ctx context.Context, workspace string) (string, error) {
	parquet, err := k.fresh(filepath.Base(workspace) + "-parquet")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(parquet)
	if _, err := k.toParquet(ctx, parquet); err != nil {
		return "", err
	}
	records, err := k.sameState(ctx, k.history, workspace, parquet, "--kafka", k.brokers)
	return fmt.Sprintf("both read %s events, and the %s latest records equal DuckDB's reading of the CSV", count(k.rows), count(records)), err
}

// checkDays relies on the constructed history following its two rules without exception.
func (k kafkaLog) checkDays(printed []byte) (string, error) {
	var result struct {
		Work    struct{ Checked int }
		HeldOut struct{ Total, Matched, Tested int } `json:"held_out"`
	}
	err := json.Unmarshal(printed, &result)
	if held := result.HeldOut; err != nil || result.Work.Checked != k.rows || held.Matched != held.Total || held.Tested == 0 {
		return "", fmt.Errorf("every change should have been replayed and matched, but backfill gave %+v", result)
	}
	return fmt.Sprintf("all %s changes were replayed, and the %s held-out updates matched", count(k.rows), count(result.HeldOut.Total)), nil
}
