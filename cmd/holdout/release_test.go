package main

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"holdout/internal/release"
	"holdout/internal/testenv"
)

var pin = flag.Bool("pin", false, "write this release's workspaces and listing anew, as scripts/pin-release.sh does")

// releaseDir has write.txtar, what that script left under written/, open.txtar, and the promise*.txt.
var releaseDir = filepath.Join("testdata", "releases", release.Version)

// pastReleases gives the folder of each release, this one's included.
func pastReleases(t *testing.T) (dirs []string) {
	scripts, _ := filepath.Glob("testdata/releases/*/open.txtar")
	for _, script := range scripts {
		dirs = append(dirs, filepath.Dir(script))
	}
	if _, err := os.Stat(filepath.Join(releaseDir, "written")); err != nil {
		t.Fatalf("%v; run scripts/pin-release.sh", err)
	}
	return dirs
}

func copyWritten(from string) func(*testscript.Env) error {
	return func(env *testscript.Env) error {
		return os.CopyFS(env.WorkDir, os.DirFS(filepath.Join(from, "written")))
	}
}

// TestPinnedWorkspacesAreWritten runs first when pinning, and otherwise only looks for traces of the machine that did.
func TestPinnedWorkspacesAreWritten(t *testing.T) {
	written := filepath.Join(releaseDir, "written")
	if *pin {
		writeWorkspaces(t, written)
	}
	err := filepath.WalkDir(written, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		for _, trace := range []string{testenv.Repository(t, "cmd"), "/home/", "/root/", "/Users/", "testscript-main", "go-build"} {
			if bytes.Contains(data, []byte(trace)) {
				t.Errorf("%s holds %s", path, trace)
			}
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func writeWorkspaces(t *testing.T, to string) {
	// A warehouse remembers where it was written, so that place says nothing of the machine.
	const place = "/tmp/holdout-release"
	if err := os.Mkdir(place, 0o700); err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(place)
	params := releaseScript(filepath.Join(releaseDir, "write.txtar"), func(*testscript.Env) error { return nil })
	params.WorkdirRoot = place
	if !t.Run("write", func(t *testing.T) { testscript.Run(t, params) }) {
		t.FailNow()
	}
	work := filepath.Join(place, "script-write")
	if err := errors.Join(os.RemoveAll(filepath.Join(work, ".tmp")), os.RemoveAll(to), os.CopyFS(to, os.DirFS(work))); err != nil {
		t.Fatal(err)
	}
}

func TestPinnedWorkspacesOpenWhole(t *testing.T) {
	t.Parallel()
	for _, dir := range pastReleases(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			testscript.Run(t, releaseScript(filepath.Join(dir, "open.txtar"), copyWritten(dir)))
		})
	}
}

// The script raises each format past what `version --json` states, in this release's own files.
func TestPinnedFormatsRefuseANewerOne(t *testing.T) {
	t.Parallel()
	file := filepath.Join("testdata", "releases", "newer.txtar")
	script, _ := os.ReadFile(file)
	page, _ := os.ReadFile(testenv.Repository(t, "docs", "workspace.md"))
	for name, version := range release.Formats() {
		if !bytes.Contains(script, []byte("${next_"+name+"}")) || !strings.Contains(string(page), "| `"+name+"` | "+strconv.Itoa(version)+" |") {
			t.Errorf("%s or docs/workspace.md lacks the format %s %d", file, name, version)
		}
	}
	testscript.Run(t, releaseScript(file, func(env *testscript.Env) error {
		for name, version := range release.Formats() {
			env.Setenv("this_"+name, strconv.Itoa(version))
			env.Setenv("next_"+name, strconv.Itoa(version+1))
		}
		return copyWritten(releaseDir)(env)
	}))
}
