package recorder

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	"holdout/internal/secret"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, options Options, handler http.HandlerFunc) (r *Recorder, front, system *httptest.Server) {
	system = httptest.NewServer(handler)
	options.To = system.URL
	r, err := New(options)
	must(t, err)
	front = httptest.NewServer(r)
	t.Cleanup(func() {
		front.Close()
		system.Close()
	})
	return r, front, system
}

// send writes a request byte for byte, and gives the answer in full.
func send(t *testing.T, server *httptest.Server, request string) string {
	t.Helper()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, strings.ReplaceAll(request, "\n", "\r\n"))
	must(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	answer, err := httputil.DumpResponse(response, true)
	must(t, err)
	return string(answer)
}

func mirror(w http.ResponseWriter, r *http.Request) {
	seen, _ := httputil.DumpRequest(r, true)
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil
	w.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(http.StatusFound)
	_, _ = w.Write(seen)
}

func TestNeitherSideCanTellTheProxyIsThere(t *testing.T) {
	r, front, system := start(t, Options{}, mirror)
	requests := []string{
		"GET /a%2Fb/../{c}|d?x=1;y=%zz&x=2 HTTP/1.1\nHost: desk.test\n\n",
		"GET //a? HTTP/1.1\nHost: desk.test\nX-Forwarded-For: 10.0.0.1\nAccept-Encoding: br\nUser-Agent: x\n\n",
		"PUT /a HTTP/1.1\nHost: desk.test\nAuthorization: Bearer t\nContent-Length: 2\n\n{}",
	}
	for _, request := range requests {
		if direct, proxied := send(t, system, request), send(t, front, request); direct != proxied {
			t.Errorf("direct:\n%s\nproxied:\n%s", direct, proxied)
		}
	}
	front.Close()
	calls := r.Waiting()
	if len(calls) != len(requests) {
		t.Fatalf("%d calls; dropped %v", len(calls), r.Dropped())
	}
	for _, c := range calls {
		if c.Number == 3 && (c.URL != "http://desk.test/a" || string(c.RequestBody) != "{}" || c.Status != http.StatusFound || !strings.HasPrefix(string(c.ResponseBody), "PUT")) {
			t.Errorf("recorded %+v", c)
		}
	}
	if r.Release(len(calls)); r.held != 0 {
		t.Errorf("%d bytes are still reserved", r.held)
	}
}

func TestHost(t *testing.T) {
	_, front, _ := start(t, Options{Host: "real.test"}, mirror)
	if answer := send(t, front, "GET / HTTP/1.1\nHost: a\n\n"); !strings.Contains(answer, "Host: real.test") {
		t.Error(answer)
	}
}

func TestAnswersStream(t *testing.T) {
	seen := make(chan struct{})
	r, front, _ := start(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-seen
		panic(http.ErrAbortHandler)
	})
	response, err := http.Get(front.URL)
	must(t, err)
	defer response.Body.Close()
	_, err = io.ReadFull(response.Body, make([]byte, len("first")))
	close(seen)
	must(t, err)
	if _, err := io.ReadAll(response.Body); err == nil {
		t.Error("a broken answer looked whole to the client")
	}
	if front.Close(); len(r.Waiting()) != 0 || r.Dropped()[CutShort] != 1 {
		t.Errorf("dropped %v", r.Dropped())
	}
}

func TestCallsGoOnWhenTheyCannotBeKept(t *testing.T) {
	r, front, system := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.Repeat("x", map[string]int{"/large": secret.MaxBody + 1, "/": 1}[r.URL.Path]))
	})
	if answer := send(t, front, "GET /large HTTP/1.1\nHost: a\n\n"); len(answer) < secret.MaxBody {
		t.Errorf("the client got %d bytes", len(answer))
	}
	r.reserve(MaxWaiting - 2*callOverhead - 10)
	for range 5 {
		if answer := send(t, front, "GET / HTTP/1.1\nHost: a\n\n"); !strings.HasSuffix(answer, "\nx") {
			t.Error(answer)
		}
	}
	system.Close()
	if answer := send(t, front, "GET / HTTP/1.1\nHost: a\n\n"); !strings.Contains(answer, "502") {
		t.Error(answer)
	}
	front.Close()
	if got := fmt.Sprint(len(r.Waiting()), r.Dropped()); got != "2 map[body too large:1 log too slow:3 no answer:1]" {
		t.Error(got)
	}
}

func TestReadOnly(t *testing.T) {
	var reached atomic.Int32
	r, front, _ := start(t, Options{ReadOnly: true}, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	writes := []string{
		"POST /a HTTP/1.1\nContent-Length: 0", "DELETE /a HTTP/1.1", "PURGE /a HTTP/1.1", "GET /a?x=1&_method=delete HTTP/1.1",
		"GET /a HTTP/1.1\nX-HTTP-Method-Override: PUT", "GET /a HTTP/1.1\nConnection: Upgrade\nUpgrade: websocket",
	}
	for _, request := range writes {
		if answer := send(t, front, request+"\nHost: a\n\n"); !strings.Contains(answer, "403") {
			t.Errorf("%s: %s", request, answer)
		}
	}
	send(t, front, "GET /a HTTP/1.1\nHost: a\nConnection: Upgrade\nUpgrade: h2c\n\n")
	front.Close()
	blocked := 0
	for _, call := range r.Waiting() {
		if call.Blocked {
			blocked++
		}
	}
	if reached.Load() != 1 || blocked != len(writes) {
		t.Errorf("%d calls reached the system, and %d were blocked", reached.Load(), blocked)
	}
}
