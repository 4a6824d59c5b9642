//go:build linux

// Bench measures Holdout beside what a user would otherwise use. Start it with bench/run, which installs the peers.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// A benchmark fails if its two sides give different results. Missing its reach is a result, not a failure.
type benchmark struct {
	name string
	run  func(context.Context, *lab) ([]row, error)
}

var benchmarks = []benchmark{
	{"ingest", benchIngest}, {"kafka", benchKafka}, {"reset", benchReset}, {"start", benchStart}, {"get", benchGet},
	{"page", benchPage}, {"audit", benchAudit}, {"infer", benchInfer}, {"parallel", benchParallel}, {"soak", benchSoak},
}

func order() (names []string) {
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	return names
}

func main() {
	var l lab
	flag.Float64Var(&l.scale, "scale", 1, "multiply every size by this; figures at another scale than 1 can't be written")
	flag.IntVar(&l.rounds, "rounds", 3, "how often each side is timed; the median counts")
	flag.DurationVar(&l.soak, "soak", 10*time.Minute, "how long the mixed load lasts")
	flag.StringVar(&l.holdout, "holdout", "", "measure this binary instead of building one")
	flag.StringVar(&l.dir, "keep", "", "keep data and workspaces in this folder, and use them again")
	write := flag.Bool("write", false, "store the figures in bench/results.json, docs/performance.md and README.md")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: bench/run [flags] [NAME...]\n\nNames: %v; by default all.\n\n", order())
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := measure(ctx, &l, flag.Args(), *write)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, l *lab, names []string, write bool) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if write && l.scale != 1 {
		return errors.New("--write needs the full sizes: leave --scale out")
	}
	done, err := l.open(ctx)
	if err != nil {
		return err
	}
	defer done()
	var results []result
	var failures []error
	for _, b := range chosen {
		note("== %s", b.name)
		rows, err := b.run(ctx, l)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", b.name, err))
			continue
		}
		one := result{Name: b.name, Machine: machine(), Rows: rows}
		results = append(results, one)
		if write {
			failures = append(failures, store(one))
		}
	}
	fmt.Print(figures(results), "\n", checks(results), "\n", machine(), "\n")
	return errors.Join(failures...)
}

func choose(names []string) ([]benchmark, error) {
	if len(names) == 0 {
		return benchmarks, nil
	}
	var chosen []benchmark
	for _, name := range names {
		at := slices.Index(order(), name)
		if at < 0 {
			return nil, fmt.Errorf("no benchmark is called %q; the names are %v, and flags go before them", name, order())
		}
		chosen = append(chosen, benchmarks[at])
	}
	return chosen, nil
}

func note(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
