// Package release says which release this is, and which stored formats it reads.
package release

import (
	"runtime"
	"runtime/debug"
)

// Version is this release's. scripts/release.sh names the archive after it.
const Version = "1.0.0"

// Formats gives, for each stored format, the newest version that this release reads, which is the one that it
// writes. docs/workspace.md says which files each stands for, and a test holds each against its reader.
func Formats() map[string]int {
	return map[string]int{
		"workspace": 1, "log": 1, "kafka_link": 1, "kafka_log": 1, "warehouse": 1, "warehouse_link": 1, "backfill": 1,
		"follow": 1, "dead_letters": 1, "watch": 1, "alerts": 1, "probe_results": 1, "hub_roster": 1, "hub_round": 1,
		"config": 1, "pinned_baseline": 1, "export": 1,
	}
}

// HubProtocol is the number in the hub's routes. A node's buffer holds messages of that protocol.
const HubProtocol = 1

// Build describes the running program.
type Build struct {
	Program string `json:"program"`
	Version string `json:"version"`
	// Commit is empty if the program was built outside a git checkout.
	Commit      string         `json:"commit,omitempty"`
	Modified    bool           `json:"modified,omitempty"`
	Go          string         `json:"go"`
	Platform    string         `json:"platform"`
	HubProtocol int            `json:"hub_protocol"`
	Formats     map[string]int `json:"formats"`
}

// Describe reads what Go stamped into the program.
func Describe(program string, formats map[string]int) Build {
	b := Build{Program: program, Version: Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, HubProtocol: HubProtocol, Formats: formats}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				b.Commit = setting.Value
			case "vcs.modified":
				b.Modified = setting.Value == "true"
			}
		}
	}
	return b
}

// String is the line that --version prints.
func (b Build) String() string {
	from := ""
	if b.Commit != "" {
		from = "commit " + b.Commit[:min(12, len(b.Commit))]
		if b.Modified {
			from += " with changes"
		}
		from += ", "
	}
	return b.Program + " " + b.Version + " (" + from + b.Go + ", " + b.Platform + ")"
}
