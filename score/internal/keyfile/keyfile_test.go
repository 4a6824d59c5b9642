package keyfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatStandsAboveTheHeader(t *testing.T) {
	for text, want := range map[string]string{
		"The key\n\nid;x\n1;a\n":  "[{3 [id x]} {4 [1 a]}]",
		"The key,\nid,x\n1,a\n":   "[{2 [id x]} {3 [1 a]}]",
		"sep=;\nid;x\n1;a\n":      "[{2 [id x]} {3 [1 a]}]",
		"1,\n2,a\n":               "[{1 [1 ]} {2 [2 a]}]",
		"id\n1\n":                 "[{1 [id]} {2 [1]}]",
		"id\n1\n2,3\n":            "key.csv:3: not valid CSV",
		"By,Ann\nid,x,y\n1,a,b\n": "delete any remarks above",
		"id,city\n1,Z\xfcrich\n":  "not UTF-8",
	} {
		path := filepath.Join(t.TempDir(), "key.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if rows, err := Read(path); !strings.Contains(fmt.Sprint(rows, err), want) {
			t.Errorf("%q: got %v, %v; want %s", text, rows, err, want)
		}
	}
}
