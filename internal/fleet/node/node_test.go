package node

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"holdout/internal/fleet"
)

func TestOnlyAHubsReceiptClearsTheBuffer(t *testing.T) {
	// A captive portal answers the first delivery, and a hub the second.
	answers := make(chan bool, 2)
	answers <- false
	answers <- true
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if <-answers {
			w.Header().Set(fleet.Header, "1")
		}
		_ = json.NewEncoder(w).Encode(fleet.Receipt{Refused: map[int]string{1: "no such task"}})
	}))
	defer server.Close()
	dir := t.TempDir()
	client, _ := fleet.Access{URL: server.URL}.WithToken("token")
	n := &node{Config: Config{Hub: client, Notef: t.Logf}}
	var err error
	if n.buffer, err = openBuffer(dir); err != nil {
		t.Fatal(err)
	}
	defer n.buffer.release()
	if _, err := openBuffer(dir); err == nil {
		t.Error("two processes share a node's buffer")
	}
	for task := range 2 {
		if err := n.buffer.put(&fleet.Report{Round: "r", Node: "n", Task: task}); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "damaged.json"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"false 2 1", "true 0 2"} {
		sent, err := n.deliverSome(t.Context())
		waiting, _ := n.buffer.names()
		aside, _ := filepath.Glob(filepath.Join(dir, "*.refused"))
		if got := fmt.Sprint(sent, len(waiting), len(aside)); got != want || fleet.Final(err) != nil {
			t.Errorf("sent, waiting and set aside: %s, want %s; %v", got, want, err)
		}
	}
}
