//go:build linux

package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed wrk.lua
var wrkScript []byte

const connections = 32

// call is a request for wrk to send.
type call struct{ method, path, body string }

// load is calls that are sent to a server in turn, over and over.
type load struct {
	url   string
	calls []call
	// answered counts the answers of all its rounds.
	answered int
}

// round gives the answers a second. Any error, timeout or status above 399 fails it.
func (d *load) round(ctx context.Context, l *lab, length time.Duration) (float64, error) {
	dir, err := l.fresh("wrk")
	if err != nil {
		return 0, err
	}
	var lines strings.Builder
	for _, c := range d.calls {
		fmt.Fprintf(&lines, "%s %s %s\n", c.method, c.path, c.body)
	}
	script, calls := filepath.Join(dir, "wrk.lua"), filepath.Join(dir, "calls")
	if err := os.WriteFile(script, wrkScript, 0o644); err != nil {
		return 0, err
	}
	if err := os.WriteFile(calls, []byte(lines.String()), 0o644); err != nil {
		return 0, err
	}
	took, err := timed(exec.CommandContext(ctx, "wrk", "--threads", "1", "--connections", fmt.Sprint(connections), "--timeout", "60s",
		"--duration", fmt.Sprintf("%.0fs", max(1, length.Seconds())), "--script", script, d.url, "--", calls, fmt.Sprint(d.answered)))
	if err != nil {
		return 0, err
	}
	var answered, micros, failed int
	_, summary, _ := bytes.Cut(took.stdout, []byte("summary:"))
	if _, err := fmt.Sscan(string(summary), &answered, &micros, &failed); err != nil || failed > 0 || answered == 0 {
		return 0, fmt.Errorf("wrk met errors at %s:\n%s", d.url, took.stdout)
	}
	d.answered += answered
	return float64(answered) / float64(micros) * 1e6, nil
}

// roundLength shrinks with the scale, though not as far as sizes do.
func (l *lab) roundLength() time.Duration {
	return time.Duration(min(1, max(0.2, l.scale)) * float64(10*time.Second))
}

// warm runs at least so many rounds, and goes on while they still get faster.
func (d *load) warm(ctx context.Context, l *lab, rounds int) error {
	best := 0.0
	for round := 1; ; round++ {
		rate, err := d.round(ctx, l, l.roundLength())
		if err != nil || round >= rounds && rate < 1.03*best || round >= 4*rounds {
			return err
		}
		best = max(best, rate)
	}
}

// race gives each load's median rate. They take turns, so that a noisy moment is not one side's alone.
func race(ctx context.Context, l *lab, loads ...*load) ([]float64, error) {
	rates := make([][]float64, len(loads))
	for range l.rounds {
		for i, d := range loads {
			rate, err := d.round(ctx, l, l.roundLength())
			if err != nil {
				return nil, err
			}
			rates[i] = append(rates[i], rate)
		}
	}
	medians := make([]float64, len(loads))
	for i := range medians {
		medians[i] = median(rates[i])
	}
	return medians, nil
}

func perSecond(rate float64) string { return digits(rate) + " requests/s" }

func timesItsRate(ours, theirs float64) string { return digits(ours/theirs) + " times its rate" }
