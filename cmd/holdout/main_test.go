package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"holdout/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"holdout": main}) }

// TestScripts runs testdata/script. Besides testscript's own commands a script has:
//
//	exits CODE PROGRAM ARG...   exec, demanding that exit code
//	shared                      skip unless the public data sets are there; sets $SHARED
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "shared": shared},
		Setup: func(env *testscript.Env) error {
			env.Values[scriptTest{}] = env.T()
			return nil
		},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func shared(ts *testscript.TestScript, _ bool, _ []string) {
	dir := os.Getenv(testenv.SharedVariable)
	if dir == "" {
		ts.Value(scriptTest{}).(testscript.T).Skip("needs the public data sets: set " + testenv.SharedVariable)
	}
	ts.Setenv("SHARED", dir)
}

type scriptTest struct{}
