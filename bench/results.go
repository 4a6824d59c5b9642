//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// row is one line of the table of figures.
type row struct {
	Work   string `json:"work"`
	Ours   string `json:"holdout"`
	Peer   string `json:"peer,omitempty"`
	Theirs string `json:"peers_figure,omitempty"`
	// Ratio has its direction in words, such as "2.4 times faster".
	Ratio string `json:"ratio,omitempty"`
	// Reach is empty for a figure that only informs.
	Reach string `json:"reach,omitempty"`
	Holds bool   `json:"holds,omitempty"`
	// Checked says what was compared and found equal.
	Checked string `json:"checked,omitempty"`
	// Headline repeats the row in the README.
	Headline bool `json:"headline,omitempty"`
}

type result struct {
	Name    string `json:"name"`
	Machine string `json:"machine"`
	Rows    []row  `json:"rows"`
}

var english = message.NewPrinter(language.English)

func count[T int | int64 | float64](n T) string { return english.Sprintf("%.0f", float64(n)) }

func mebibytes(n int64) string { return count(n>>20) + " MiB" }

// digits writes about three significant figures.
func digits(n float64) string {
	switch {
	case n >= 100:
		return count(n)
	case n >= 10:
		return fmt.Sprintf("%.1f", n)
	}
	return fmt.Sprintf("%.2f", n)
}

func elapsed(d time.Duration) string {
	switch {
	case d >= time.Second:
		return digits(d.Seconds()) + " s"
	case d >= time.Millisecond:
		return digits(d.Seconds()*1e3) + " ms"
	case d >= time.Microsecond:
		return digits(d.Seconds()*1e6) + " µs"
	}
	return count(d.Nanoseconds()) + " ns"
}

// versus says how two times compare.
func versus(ours, theirs time.Duration) string {
	if ours > theirs {
		return digits(ours.Seconds()/theirs.Seconds()) + " times its time"
	}
	return digits(theirs.Seconds()/ours.Seconds()) + " times faster"
}

func figures(results []result) string {
	text := "| Work | Holdout | Peer | Its figure | Ratio | Aim |\n| --- | --- | --- | --- | --- | --- |\n"
	for _, one := range results {
		for _, r := range one.Rows {
			aim := ""
			switch {
			case r.Reach != "" && r.Holds:
				aim = "Met: " + r.Reach
			case r.Reach != "":
				aim = "**Missed**: " + r.Reach
			}
			text += "| " + strings.Join([]string{r.Work, r.Ours, r.Peer, r.Theirs, r.Ratio, aim}, " | ") + " |\n"
		}
	}
	return text
}

func checks(results []result) string {
	text := ""
	for _, one := range results {
		for _, r := range one.Rows {
			if r.Checked != "" {
				text += fmt.Sprintf("%s: %s\n", one.Name, r.Checked)
			}
		}
	}
	return text
}

func machine() string {
	cpu := runtime.GOARCH
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		if name := regexp.MustCompile(`(?m)^model name\s*: (.+)$`).FindSubmatch(info); name != nil {
			cpu = string(name[1])
		}
	}
	var system syscall.Sysinfo_t
	_ = syscall.Sysinfo(&system)
	return fmt.Sprintf("%d cores of %s, %.0f GiB of memory, Linux, %s", runtime.NumCPU(), cpu, float64(system.Totalram)/(1<<30), runtime.Version())
}
