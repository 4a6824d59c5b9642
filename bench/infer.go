//go:build linux

package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"holdout/internal/practice"
	"holdout/internal/practice/crm"
)

func benchInfer(ctx context.Context, l *lab) ([]row, error) {
	few, many := l.size(3_000), l.size(30_000)
	var workspaces [2]string
	for i, requests := range []int{few, many} {
		var err error
		// A quarter is held out, so a third more is recorded than is learned from.
		workspaces[i], err = l.once(fmt.Sprint("crm-", requests), func(dir string) error { return l.recordCRM(ctx, dir, requests*4/3) })
		if err != nil {
			return nil, err
		}
	}
	small, large, err := l.inferBoth(ctx, workspaces, "0.25")
	if err != nil {
		return nil, err
	}
	before, errBefore := l.replay(ctx, workspaces[0])
	after, errAfter := l.replay(ctx, workspaces[1])
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	if after.Matched*before.Total < before.Matched*after.Total {
		return nil, fmt.Errorf("the larger recording's copy matches %s, and the smaller's %s", after, before)
	}
	rows := []row{{
		Work: fmt.Sprintf("Inference on %s requests", count(many)), Ours: elapsed(large), Peer: "Itself on " + count(few), Theirs: elapsed(small),
		Ratio: versus(large, small), Reach: "at most 12 times the time", Holds: large <= 12*small,
		Checked: fmt.Sprintf("of the held-out requests, the larger copy matches %s and the smaller %s", after, before),
	}}
	var recordings []string
	if shared := os.Getenv("HOLDOUT_SHARED"); shared != "" {
		recordings, _ = filepath.Glob(filepath.Join(shared, "traffic", "*", "history.har.gz"))
	}
	if len(recordings) == 0 {
		note("The real recordings are left out: HOLDOUT_SHARED names no folder with traffic/*/history.har.gz")
	}
	for _, history := range recordings {
		halves, err := l.byHalves(ctx, filepath.Dir(history))
		if err != nil {
			return nil, err
		}
		rows = append(rows, halves)
	}
	return rows, nil
}

// inferBoth takes turns, so that a slow spell of the machine meets both.
func (l *lab) inferBoth(ctx context.Context, workspaces [2]string, holdOut string) (small, large time.Duration, err error) {
	var times [2][]time.Duration
	for range l.rounds {
		for i, dir := range workspaces {
			took, err := timed(l.command(ctx, dir, "infer", "--hold-out", holdOut))
			if err != nil {
				return 0, 0, err
			}
			note("%s: %s, %s of CPU", filepath.Base(dir), elapsed(took.wall), elapsed(took.cpu))
			times[i] = append(times[i], took.wall)
		}
	}
	return median(times[0]), median(times[1]), nil
}

type fidelity struct{ Matched, Total int }

func (f fidelity) String() string { return count(f.Matched) + " of " + count(f.Total) }

func (l *lab) replay(ctx context.Context, dir string, files ...string) (f fidelity, err error) {
	out, err := timed(l.command(ctx, dir, append([]string{"replay", "--json"}, files...)...))
	if err == nil {
		err = json.Unmarshal(out.stdout, &f)
	}
	return f, err
}

var servedAt = regexp.MustCompile(`http://[\d.:]*\d`)

// recordCRM fills a workspace with the practice CRM's export, and with its staff's calls through `holdout record`.
func (l *lab) recordCRM(ctx context.Context, dir string, requests int) error {
	out, err := timed(l.command(ctx, dir, "practice", "write", "crm", filepath.Join(l.dir, "crm-export"), "--recorded", "--json"))
	var written struct{ Ingest [][]string }
	if err == nil {
		err = json.Unmarshal(out.stdout, &written)
	}
	for i := 0; err == nil && i < len(written.Ingest); i++ {
		_, err = timed(l.command(ctx, dir, append([]string{"ingest"}, written.Ingest[i]...)...))
	}
	if err != nil {
		return err
	}
	service := httptest.NewServer(crm.NewService(practice.DefaultSeed))
	defer service.Close()
	recorder := l.command(ctx, dir, "record", "--to", service.URL, "--listen", "127.0.0.1:0")
	notes, err := recorder.StderrPipe()
	if err == nil {
		err = recorder.Start()
	}
	if err != nil {
		return err
	}
	line, _ := bufio.NewReader(notes).ReadString('\n')
	if address := servedAt.FindString(line); address == "" {
		err = fmt.Errorf("the recorder didn't start: %s", line)
	} else {
		_, err = crm.DriveUntil(ctx, address, practice.DefaultSeed, requests)
	}
	return errors.Join(err, recorder.Process.Signal(os.Interrupt), recorder.Wait())
}

// byHalves times inference on a real recording, and on its first half.
func (l *lab) byHalves(ctx context.Context, recording string) (r row, err error) {
	var facts struct {
		ExportTime string `json:"export_time"`
	}
	data, err := os.ReadFile(filepath.Join(recording, "facts.json"))
	if err = errors.Join(err, json.Unmarshal(data, &facts)); err != nil {
		return r, err
	}
	name, whole := filepath.Base(recording), filepath.Join(recording, "history.har.gz")
	half := filepath.Join(l.dir, name+"-half.har")
	requests, err := halve(whole, half)
	if err != nil {
		return r, err
	}
	exports, _ := filepath.Glob(filepath.Join(recording, "export", "*.jsonl"))
	var workspaces [2]string
	for i, history := range []string{half, whole} {
		workspaces[i], err = l.once(name+[]string{"-half", "-whole"}[i], func(dir string) error {
			_, err := timed(l.command(ctx, dir, append([]string{"ingest", "--as", "export", "--at", facts.ExportTime}, exports...)...))
			if err == nil {
				_, err = timed(l.command(ctx, dir, "ingest", history))
			}
			return err
		})
		if err != nil {
			return r, err
		}
	}
	small, large, err := l.inferBoth(ctx, workspaces, "0")
	if err != nil {
		return r, err
	}
	matched, err := l.replay(ctx, workspaces[1], filepath.Join(recording, "heldout.har.gz"))
	return row{
		Work: fmt.Sprintf("Inference on the %s real requests of `%s`", count(requests), name), Ours: elapsed(large),
		Peer: "Itself on the first half", Theirs: elapsed(small), Ratio: versus(large, small),
		Checked: fmt.Sprintf("the copy from all of `%s` matches %s later requests", name, matched),
	}, err
}

// halve writes the first half of a gzipped HAR file, and counts the whole's entries.
func halve(from, to string) (int, error) {
	file, err := os.Open(from)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var har struct {
		Log struct {
			Version string            `json:"version"`
			Entries []json.RawMessage `json:"entries"`
		} `json:"log"`
	}
	text, err := gzip.NewReader(file)
	if err == nil {
		err = json.NewDecoder(text).Decode(&har)
	}
	if err != nil {
		return 0, err
	}
	all := len(har.Log.Entries)
	har.Log.Entries = har.Log.Entries[:all/2]
	data, err := json.Marshal(har)
	return all, errors.Join(err, os.WriteFile(to, data, 0o644))
}
