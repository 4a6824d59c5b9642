package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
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
