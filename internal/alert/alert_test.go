package alert

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// receiver answers with its statuses in turn, then with 200, and notes what it took.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	statuses []int
	attempts int
	bodies   []string
}

func receive(t *testing.T, statuses ...int) *receiver {
	r := &receiver{statuses: statuses}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		body, _ := io.ReadAll(request.Body)
		if r.attempts++; len(r.statuses) == 0 {
			r.bodies = append(r.bodies, string(body))
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(r.statuses[0])
		r.statuses = r.statuses[1:]
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) took() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []string
	for _, body := range r.bodies {
		var a Alert
		_ = json.Unmarshal([]byte(body), &a)
		all = append(all, a.Incident+" "+string(a.State))
	}
	return strings.Join(all, ", ")
}

func boxOf(t *testing.T, urls ...string) *Box {
	b := &Box{Dir: filepath.Join(t.TempDir(), "alerts"), Pause: time.Millisecond}
	for _, url := range urls {
		b.Hooks = append(b.Hooks, Hook{URL: url})
	}
	return b
}

// do takes steps such as "+a" to raise, "!a" to worsen and "-a" to recover, and then delivers.
func do(t *testing.T, b *Box, steps string) error {
	t.Helper()
	for _, step := range strings.Fields(steps) {
		change := b.Raise
		switch step[0] {
		case '!':
			change = b.Worsen
		case '-':
			change = b.Recover
		}
		if _, err := change(t.Context(), Alert{Incident: step[1:], Title: step}); err != nil {
			t.Error(err)
		}
	}
	_, err := b.Deliver(t.Context())
	return err
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnceAnIncidentAndAgainOnRecovery(t *testing.T) {
	r := receive(t, 503, 429)
	b := boxOf(t, r.URL)
	for _, steps := range []string{"-a !a +a +a", "+a +b !a", "-a -a", "+a"} {
		if err := do(t, b, steps); err != nil {
			t.Fatal(err)
		}
	}
	want(t, r.took(), "a firing, b firing, a worsened, a recovered, a firing")
	open, _ := b.Open()
	unsent, _ := b.Unsent()
	want(t, fmt.Sprint(len(open), len(unsent)), "2 0")
}

func TestWhatCannotBeSentIsKeptInOrderAndHoldsNoSecret(t *testing.T) {
	up, down := receive(t), receive(t, 500, 500, 500, 500, 302, 404)
	b := boxOf(t, up.URL, down.URL+"/s3cret")
	for i, steps := range []string{"+a", "-a", ""} {
		err := do(t, b, steps)
		stored, _ := os.ReadFile(filepath.Join(b.Dir, boxFile))
		if err == nil || strings.Contains(err.Error()+string(stored), "s3cret") || down.attempts != 4+i {
			t.Fatalf("after %d attempts: %v\n%s", down.attempts, err, stored)
		}
	}
	if err := do(t, &Box{Dir: b.Dir, Hooks: b.Hooks}, ""); err != nil {
		t.Fatal(err)
	}
	want(t, up.took(), "a firing, a recovered")
	want(t, down.took(), "a firing, a recovered")

	down.Close()
	if err := do(t, b, "+b"); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("with no receiver: %v", err)
	}
}

func TestARefusedAlertHoldsUpOnlyItsOwnIncident(t *testing.T) {
	r := receive(t, 400)
	b := boxOf(t, r.URL)
	if do(t, b, "+a -a +b") == nil {
		t.Error("the refusal is not reported")
	}
	_ = do(t, b, "")
	want(t, r.took(), "b firing, a firing, a recovered")
}

func TestAHookThatComesLaterHearsOfWhatIsStillOpen(t *testing.T) {
	r, b := receive(t), boxOf(t)
	_ = do(t, b, "+a !a +b -a")
	b.Hooks = []Hook{{Variable: "HOLDOUT_TEST_HOOK"}}
	if err := do(t, b, ""); err == nil || !strings.Contains(err.Error(), "HOLDOUT_TEST_HOOK is not set") {
		t.Errorf("with no variable: %v", err)
	}
	t.Setenv("HOLDOUT_TEST_HOOK", r.URL+"\n")
	_ = do(t, b, "")
	want(t, r.took(), "b firing")
}

func TestManyWritersSendAnIncidentOnce(t *testing.T) {
	r := receive(t)
	shared := boxOf(t, r.URL)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { _ = do(t, &Box{Dir: shared.Dir, Hooks: shared.Hooks}, "+a +b") })
	}
	group.Wait()
	want(t, r.took(), "a firing, b firing")
}

func TestSlackGetsPlainTextWithinItsLimits(t *testing.T) {
	a := Alert{State: Firing, Title: "<!channel> & <http://x.test|click>\x1b[2J"}
	for range 500 {
		a.Lines = append(a.Lines, strings.Repeat("&", 5000), "")
	}
	m := slackMessageOf(a)
	want(t, m.Blocks[0].Text.Text, `Alert: &lt;!channel&gt; &amp; &lt;http://x.test|click&gt;\x1b[2J`)
	if m.Markup || len(m.Blocks) > 50 || len(m.Text) > 40_000 || !strings.HasSuffix(m.Text, "more lines") {
		t.Errorf("%d blocks and %d bytes", len(m.Blocks), len(m.Text))
	}
	for _, block := range m.Blocks {
		if n := len([]rune(block.Text.Text)); block.Text.Type != "plain_text" || n == 0 || n > 3000 {
			t.Errorf("a block of %s with %d characters", block.Text.Type, n)
		}
	}
}
