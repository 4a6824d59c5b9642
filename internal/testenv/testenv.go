// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// SharedVariable names the folder that holds data/ and traffic/.
const SharedVariable = "HOLDOUT_SHARED"

// Shared gives the folder of public test data, or a path in it. It skips the test if none is set.
func Shared(t testing.TB, parts ...string) string {
	t.Helper()
	dir := os.Getenv(SharedVariable)
	if dir == "" {
		t.Skipf("needs the public data sets: set %s to the folder that holds data/ and traffic/", SharedVariable)
	}
	path := filepath.Join(append([]string{dir}, parts...)...)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s must be the absolute path of the data sets: %v", SharedVariable, err)
	}
	return path
}

// Repository gives a path in the checkout.
func Repository(t testing.TB, parts ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(append([]string{dir}, parts...)...)
		}
	}
	t.Fatal("the test runs outside the checkout")
	return ""
}

// Thorough reports whether HOLDOUT_TEST_THOROUGH asks for the long form of the tests that have one.
func Thorough() bool { return os.Getenv("HOLDOUT_TEST_THOROUGH") != "" }
