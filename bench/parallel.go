//go:build linux

package main

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

func benchParallel(ctx context.Context, l *lab) ([]row, error) {
	const runs = 64
	b, err := l.billing(ctx)
	if err != nil {
		return nil, err
	}
	// Working out the key takes more memory than all the runs, and would hide them. So it is cached first.
	if _, err := listen(b.run(ctx, "get", "/ticket/"+ticketNumber(1))); err != nil {
		return nil, err
	}
	one, all := make([]int64, l.rounds), make([]int64, l.rounds)
	for round := range l.rounds {
		if one[round], err = b.together(ctx, 1); err != nil {
			return nil, err
		}
		if all[round], err = b.together(ctx, runs); err != nil {
			return nil, err
		}
	}
	ratio := float64(median(all)) / float64(median(one))
	return []row{{
		Work: fmt.Sprintf("Memory of %d parallel runs on one base of %s records", runs, count(b.records)), Ours: mebibytes(median(all)),
		Peer: "One such run", Theirs: mebibytes(median(one)), Ratio: digits(ratio) + " times its memory", Reach: "under twice", Holds: ratio < 2,
		Checked: "all agents were alive at once, each saw its own writes and no other's, and each run has the counts and the score of its own work",
	}}, nil
}

// usher tells each agent how many tickets to close, and holds them all until the last has done so.
type usher struct {
	runs, least     int
	joined, waiting atomic.Int64
	gathered        chan struct{}
	keepers         func() int64
	// held is the keepers' memory while all agents waited.
	held atomic.Int64
}

func (u *usher) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/join" {
		fmt.Fprint(w, u.least+int(u.joined.Add(1))-1)
		return
	}
	if int(u.waiting.Add(1)) == u.runs {
		u.held.Store(u.keepers())
		close(u.gathered)
	}
	select {
	case <-u.gathered:
	case <-r.Context().Done():
	}
}

// together gives the peak of Holdout's own process, mapped files included, plus what its agents' keepers hold.
func (b *billing) together(ctx context.Context, runs int) (int64, error) {
	// An earlier measurement's files would be merged during this one.
	if err := os.RemoveAll(filepath.Join(b.workspace, "warehouse")); err != nil {
		return 0, err
	}
	u := &usher{runs: runs, least: b.size(100), gathered: make(chan struct{})}
	server := httptest.NewUnstartedServer(u)
	defer server.Close()
	n := strconv.Itoa(runs)
	command := b.run(ctx, "share", "http://"+server.Listener.Addr().String(), "--trials", n, "--parallel", n)
	u.keepers = func() int64 { return memoryOfChildren(command) }
	server.Start()
	// A child's peak starts from that of the process that started it, so ours is set back first.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return 0, err
	}
	own := kibibytes("/proc/self/status", "VmHWM:")
	out, err := listen(command)
	if err != nil {
		return 0, err
	}
	trials, err := out.trials(runs)
	if err != nil {
		return 0, err
	}
	slices.SortFunc(trials, func(a, b trial) int { return a.Fixed - b.Fixed })
	for i, t := range trials {
		fixed := u.least + i
		if t.Fixed != fixed || t.Missed != b.required-fixed || t.Worse != 0 || t.Claims.Confirmed != 1 || math.Abs(t.Score-100*float64(fixed)/float64(b.required)) > 1e-9 {
			return 0, fmt.Errorf("an agent that closed %d of %d tickets got %+v", fixed, b.required, t)
		}
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	if peak <= own || u.held.Load() == 0 {
		return 0, fmt.Errorf("the memory can't be told: the run's peak is %s, ours %s, and the keepers hold %d bytes", mebibytes(peak), mebibytes(own), u.held.Load())
	}
	note("%d at once: %s, and %s KiB in keepers", runs, mebibytes(peak), count(u.held.Load()>>10))
	return peak + u.held.Load(), nil
}

// memoryOfChildren leaves out the pages of the executable, which their parent's figure has.
func memoryOfChildren(parent *exec.Cmd) (total int64) {
	processes, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, status := range processes {
		if figure(status, "PPid:") == int64(parent.Process.Pid) {
			total += kibibytes(status, "RssAnon:") + kibibytes(status, "VmPTE:")
		}
	}
	return total
}

func kibibytes(status, label string) int64 { return figure(status, label) << 10 }

// figure reads a line of a process's status, or gives 0.
func figure(status, label string) (n int64) {
	text, _ := os.ReadFile(status)
	if _, rest, found := strings.Cut(string(text), "\n"+label); found {
		_, _ = fmt.Sscan(rest, &n)
	}
	return n
}
