package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"holdout/internal/cli"
	"holdout/internal/release"
)

// Building for three systems takes minutes on a cold cache, so by default this only asks Go whether it could.
func TestItBuildsWithoutCgo(t *testing.T) {
	for _, system := range []string{"linux/amd64", "darwin/arm64", "windows/amd64"} {
		name, architecture, _ := strings.Cut(system, "/")
		run := func(args ...string) string {
			command := exec.Command("go", args...)
			command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+name, "GOARCH="+architecture)
			out, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v\n%s", system, err, out)
			}
			return string(out)
		}
		packages := run("list", "-deps", ".")
		for _, heavy := range []string{"duckdb", "kafka", "holdout/pipelines", "holdout/score", "runtime/cgo"} {
			if strings.Contains(packages, heavy) {
				t.Errorf("%s: the node imports %s", system, heavy)
			}
		}
		if os.Getenv("HOLDOUT_TEST_CROSS") != "" {
			run("build", "-o", filepath.Join(t.TempDir(), "node"), ".")
		}
	}
}

func TestItsCommandLine(t *testing.T) {
	for line, want := range map[string]string{
		"--version":            "0 holdout-node " + release.Version + " (",
		"version --json":       `"hub_protocol":1`,
		"completion bash":      "__start_holdout-node",
		"__complete --allow-h": "--allow-host\t",
		"--help":               "Examples:\n  holdout-node --hub",
		"--no-such-flag":       "2 holdout-node: unknown flag",
		"--rate 0":             "2 holdout-node: --rate and --parallel must be above 0",
	} {
		var out strings.Builder
		code := cli.Execute(t.Context(), strings.Fields(line), &out, &out, rootCommand)
		if got := fmt.Sprint(code, " ", out.String()); !strings.Contains(got, want) {
			t.Errorf("holdout-node %s: %s", line, got)
		}
	}
}
