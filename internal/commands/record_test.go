package commands

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"holdout/internal/site"
	"holdout/internal/testenv/proving"
)

const recordedToken = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"

// startRecording stands in front of a system that answers in gzip. stop ends it as a signal would.
func startRecording(t *testing.T, env Env, readOnly bool) (call func(method, path string) int, stop func() string) {
	system := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		fmt.Fprintf(packer, `{"echo":%q}`, recordedToken)
		_ = packer.Close()
	}))
	t.Cleanup(system.Close)
	ctx, cancel := context.WithCancel(t.Context())
	ready, result := make(chan string, 1), make(chan string, 1)
	go func() {
		report, err := env.Record(ctx, RecordOptions{To: system.URL, Listen: ":0", ReadOnly: readOnly, Ready: func(url string) { ready <- url }})
		close(ready)
		result <- fmt.Sprint(report, err)
	}()
	base := <-ready
	if !strings.HasPrefix(base, "http://127.0.0.1:") {
		t.Fatalf("an address with no host must be on loopback, and is %q", base)
	}
	call = func(method, path string) int {
		request, _ := http.NewRequestWithContext(t.Context(), method, base+path, strings.NewReader(`{"password":"hunter2"}`))
		request.Header.Set("Authorization", "Bearer "+recordedToken)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode == http.StatusOK && !strings.Contains(string(body), recordedToken) {
			t.Errorf("the client got %q", body)
		}
		return response.StatusCode
	}
	return call, func() string {
		cancel()
		return <-result
	}
}

func TestRecordingOutlastsALockedLog(t *testing.T) {
	env := Env{site.Env{Dir: filepath.Join(t.TempDir(), "w")}}
	w, log, _ := env.Open()
	unlock, err := w.Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	call, stop := startRecording(t, env, false)
	for range 20 {
		call(http.MethodPut, "/tickets/1")
	}
	call(http.MethodGet, "/logo.png")
	unlock()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		if n, _ := site.LoggedEvents(t.Context(), log); n == 20 {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("only %d calls reached the log while the recorder ran", n)
		}
	}
	call(http.MethodGet, "/last")
	if got := stop(); got != "&{21 0 map[static asset:1] map[]} <nil>" {
		t.Error(got)
	}
	text, calls := proving.StoredText(t, env.Env)
	if last := calls[len(calls)-1]; len(calls) != 21 || last.Response.Body.Get("echo").String() != last.Request.Credentials[0] {
		t.Errorf("%d calls, the last %+v", len(calls), last)
	}
	if strings.Contains(text, recordedToken) || strings.Contains(text, "hunter2") {
		t.Error("a credential is stored")
	}
}

func TestBlockedWritesStayOutOfTheLog(t *testing.T) {
	env := Env{site.Env{Dir: t.TempDir()}}
	call, stop := startRecording(t, env, true)
	if got := fmt.Sprint(call(http.MethodDelete, "/tickets/7"), call(http.MethodGet, "/tickets"), stop()); got != "403 200&{1 1 map[] map[]} <nil>" {
		t.Error(got)
	}
	text, calls := proving.StoredText(t, env.Env)
	if len(calls) != 1 || calls[0].Request.Method != http.MethodGet || !strings.Contains(text, `"method":"DELETE","path":"/tickets/7"`) {
		t.Errorf("%d calls in %s", len(calls), text)
	}
	if strings.Contains(text, recordedToken) || strings.Contains(text, "hunter2") {
		t.Error("a credential is stored")
	}
}
