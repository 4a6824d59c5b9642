package ask_test

import (
	"compress/gzip"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/ask"
	"holdout/internal/probe/checks"
	"holdout/internal/probe/fares"
	"holdout/internal/probe/probefile"
)

const key = "s3cret/key+123"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// sight is an observation with its verdict.
type sight struct {
	probe.Observation
	verdict probe.Failure
}

// send takes the settings of a target and of its probe.
func send(t *testing.T, origin *ask.Origin, target, settings string) sight {
	t.Helper()
	suite, err := probefile.Parse("p", fmt.Appendf(nil, "targets: {a: {%s}}\nprobes: [{name: p, %s}]", target, settings))
	if err != nil {
		t.Fatal(err)
	}
	seen, err := origin.Ask(t.Context(), &suite.Probes[0].Question, probe.Secrets{"KEY": key})
	if err != nil {
		t.Fatal(err)
	}
	return sight{seen, checks.Assess(&suite.Probes[0], &seen)}
}

func fetch(t *testing.T, origin *ask.Origin, address string) sight {
	t.Helper()
	return send(t, origin, "kind: url, url: '"+address+"'", "")
}

func (s sight) want(t *testing.T, parts ...string) {
	t.Helper()
	got := fmt.Sprint(s.verdict.Outcome, " ", s.verdict.Reason, ": ", s.verdict.Detail)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("got %q, want %q in it", got, part)
		}
	}
}

func chatAt(address string) string {
	return "kind: openai, model: m, stream: true, url: '" + address + "'"
}

func mcpAt(address string) string {
	return "kind: mcp, tool: ask, arguments: {question: '{{prompt}}'}, url: '" + address + "'"
}

const fare = "ask: fare?, checks: [{number: 120}]"

func TestEachProtocolWithItsTimings(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(fares.New(fares.Faults{}, 1))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	origin := &ask.Origin{Roots: x509.NewCertPool(), Resolve: func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}}
	origin.Roots.AddCert(server.Certificate())
	base := strings.Replace(server.URL, "127.0.0.1", "example.com", 1) // the name in the test's certificate
	const talk = "conversation: [{ask: order 1042}, {ask: my refund?, checks: [{number: 35.5}]}]"
	for target, settings := range map[string]string{
		"kind: json, body: {message: '{{prompt}}'}, answer: $.reply, url: " + base + "/ask": fare,
		"kind: openai, model: m, url: " + base + "/v1/chat/completions":                     talk,
		chatAt(base + "/v1/"):                 talk,
		mcpAt(server.URL + "/mcp"):            "conversation: [{ask: hello}, {ask: fare?, checks: [{json: $.reply, number: 120}]}]",
		"kind: url, url: " + base + "/prices": "checks: [{json: $.lisbon-porto, equals: 120}]",
	} {
		s := send(t, origin, target, settings)
		s.want(t, "right")
		if took := s.Timings; (took.DNS > 0) != strings.Contains(target, base) || min(took.Connect, took.TLS) <= 0 || took.FirstToken < took.TLS || took.Total < took.FirstToken || s.Address != server.Listener.Addr().String() {
			t.Errorf("%s: %+v at %s", target, took, s.Address)
		}
	}
	fetch(t, &ask.Origin{}, server.URL).want(t, "unreachable tls")
	send(t, origin, strings.Replace(mcpAt(server.URL+"/mcp"), "ask", "nothing", 1), fare).want(t, "wrong error", "nothing")
}

func TestTheFirstTokenIsNotTheFirstByte(t *testing.T) {
	t.Parallel()
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		for _, event := range []string{`: hello` + "\r\n" + `data: {"choices":[{"delta":{"role":"assistant"}}]}`, `data:{"choices":[{"delta":` + "\ndata: " + `{"content":"120"}}]}`, "data: [DONE]"} {
			fmt.Fprint(w, event, "\r\n\r\n")
			w.(http.Flusher).Flush()
			time.Sleep(100 * time.Millisecond)
		}
	})
	s := send(t, &ask.Origin{}, chatAt(address), fare)
	if s.want(t, "right"); s.Timings.FirstToken < 100 || s.Timings.Total < 200 {
		t.Errorf("%+v", s.Timings)
	}
}

func TestAConversationKeepsItsState(t *testing.T) {
	t.Parallel()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		http.SetCookie(w, &http.Cookie{Name: "visit", Value: "7"})
		_ = json.NewEncoder(w).Encode(map[string]string{"id": "c1", "reply": fmt.Sprint(string(body), r.Header.Get("Cookie"), len(r.Header.Get("X-Session")))})
	})
	s := send(t, &ask.Origin{}, "kind: json, answer: $.reply, headers: {X-Session: '{{session}}'}, body: {m: 'Q: {{prompt}}', id: '{{previous.id}}'}, url: "+address,
		`conversation: [{ask: '"${KEY}" {{session}}'}, {ask: b, checks: [{says: b}]}]`)
	if got := s.Replies[0].Text + " " + s.Replies[1].Text; got != `{"m":"Q: \"${KEY}\" {{session}}"}26 {"m":"Q: b","id":"c1"}visit=726` {
		t.Error(got)
	}
}

func TestEndlessAndStalledAnswersAreCut(t *testing.T) {
	t.Parallel()
	agent := serve(t, fares.New(fares.Faults{}, 1).ServeHTTP) + "/v1"
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	dripping := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for ; r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			fmt.Fprint(w, " ")
			w.(http.Flusher).Flush()
		}
	})
	packed := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		_, _ = packer.Write(make([]byte, 2<<20))
		_ = packer.Close()
	})
	for name, c := range map[string][3]string{
		"endless":     {chatAt(agent), "ask: endless fare, checks: [{number: 120}], limits: {size: 20KiB}", "wrong too_long: cut at the size limit of 20480 bytes"},
		"stalled":     {chatAt(agent), "ask: stall fare, checks: [{number: 120}], limits: {silence: 3s}", "unreachable stalled: the answer stalled, and was cut at the silence limit of 3s"},
		"dripping":    {"kind: url, url: " + dripping, "limits: {time: 3s}", "wrong too_slow: the answer had not ended, and was cut at the time limit of 3s"},
		"silent":      {chatAt(silent), fare + ", limits: {time: 3s}", "unreachable timeout: no answer within the time limit of 3s"},
		"silent tool": {mcpAt(silent), fare + ", limits: {silence: 3s}", "unreachable timeout: no answer within the silence limit of 3s"},
		"large tool":  {mcpAt(strings.Replace(agent, "/v1", "/mcp", 1)), fare + ", limits: {size: 100}", "wrong too_long"},
		"compressed":  {"kind: url, url: " + packed, "", "wrong too_long: cut at the size limit of 1048576 bytes"},
	} {
		done := make(chan struct{}) // all at once, however few tests may run in parallel
		defer func() { <-done }()
		go func() {
			defer close(done)
			t.Run(name, func(t *testing.T) { send(t, &ask.Origin{}, c[0], c[1]).want(t, c[2]) })
		}()
	}
}

func TestBadAnswers(t *testing.T) {
	t.Parallel()
	const chunk = `data: {"choices":[{"delta":{"content":"120"}}]}` + "\n\n"
	for _, c := range []struct {
		status             int
		media, body, wants string
	}{
		{200, "text/html", "<h1>120</h1>", "wrong malformed"},
		{200, "application/json", `{"choices":[]}`, "wrong empty"},
		{200, "application/json", `{"choices":[{"message":{"content":[{"type":"text","text":"120"}]}}]}`, "right"},
		{200, "text/event-stream", chunk, "unreachable broken"},
		{200, "text/event-stream", chunk + `data: {"choices":[{"finish_reason":"stop"}]}`, "right"},
		{200, "text/event-stream", chunk + `data: {"error":{"message":"overloaded"}}` + "\n\n", "wrong error: the endpoint answers with an error: overloaded"},
		{200, "text/event-stream", chunk + `data: {"choices":[{"finish_reason":"content_filter"}]}` + "\n\n", "blocked filtered"},
		{403, "text/html", "120", "blocked status"},
		{502, "text/html", "120", "unreachable status"},
		{511, "text/html", "Log in to the hotel's network", "node_fault proxy"},
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.media)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if send(t, &ask.Origin{}, chatAt(address), fare).want(t, c.wants); c.status != http.StatusOK {
			send(t, &ask.Origin{}, mcpAt(address), fare).want(t, c.wants)
		}
	}
}

func TestCredentialsStayWithTheTarget(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host got %v", r.Header) })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		case "/moved":
			http.Redirect(w, r, "/?"+r.URL.RawQuery, http.StatusFound)
		case "/broken":
			conn, _, _ := w.(http.Hijacker).Hijack()
			_ = conn.Close()
		default:
			fmt.Fprint(w, r.Header.Get("X-Key"), " ", r.URL.RawQuery, " ", r.URL.Query().Get("k") == key)
		}
	})
	at := func(path, settings string) sight {
		s := send(t, &ask.Origin{}, "kind: url, headers: {X-Key: '${KEY}'}, url: '"+address+path+"?k=${KEY}'", settings)
		if all, _ := json.Marshal(s.Observation); strings.Contains(string(all), "s3cret") {
			t.Errorf("the key is in %s", all)
		}
		return s
	}
	at("/moved", "checks: [{equals: '[KEY] k=[KEY] true'}]").want(t, "right")
	at("/", "limits: {size: 9}").want(t, "too_long")
	at("/away", "").want(t, "unreachable redirect")
	at("/broken", "").want(t, "unreachable broken")
	send(t, &ask.Origin{}, "kind: url, url: '"+elsewhere+"?k=${OTHER}'", "").want(t, "node_fault credentials")
}

// pipe joins a client to the address that it asked a proxy for.
func pipe(client net.Conn, address string, reply func(reached bool)) {
	defer client.Close()
	target, err := net.Dial("tcp", address)
	if reply(err == nil); err == nil {
		defer target.Close()
		go func() { _, _ = io.Copy(client, target); _ = client.Close() }()
		_, _ = io.Copy(target, client)
	}
}

// socks serves SOCKS5 with no login, for IPv4 addresses.
func socks(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			request := make([]byte, 10)
			_, _ = io.ReadFull(conn, request[:3])
			_, _ = conn.Write([]byte{5, 0})
			_, _ = io.ReadFull(conn, request)
			address := netip.AddrPortFrom(netip.AddrFrom4([4]byte(request[4:8])), uint16(request[8])<<8|uint16(request[9]))
			go pipe(conn, address.String(), func(reached bool) {
				_, _ = conn.Write([]byte{5, map[bool]byte{false: 5}[reached], 0, 1, 0, 0, 0, 0, 0, 0})
			})
		}
	}()
	return "socks5://" + listener.Addr().String()
}

func TestProxies(t *testing.T) {
	t.Parallel()
	agent := httptest.NewTLSServer(fares.New(fares.Faults{}, 1))
	defer agent.Close()
	tunnel := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") == "":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Host == "down.test:443":
			w.WriteHeader(http.StatusBadGateway)
		case r.Host == agent.Listener.Addr().String():
			conn, _, _ := w.(http.Hijacker).Hijack()
			pipe(conn, r.Host, func(bool) { fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n") })
		}
	})
	through := func(proxy string) *ask.Origin {
		address, _ := url.Parse(proxy)
		origin := &ask.Origin{Proxy: http.ProxyURL(address), Roots: x509.NewCertPool()}
		origin.Roots.AddCert(agent.Certificate())
		return origin
	}
	withLogin := strings.Replace(tunnel, "//", "//ann:word@", 1)
	for _, proxy := range []string{withLogin, socks(t)} {
		s := send(t, through(proxy), chatAt(agent.URL+"/v1"), fare)
		if s.want(t, "right"); !strings.HasSuffix(proxy, s.Address) {
			t.Errorf("connected to %s, not %s", s.Address, proxy)
		}
	}
	fetch(t, through(withLogin), "https://down.test").want(t, "unreachable connect")
	fetch(t, through(tunnel), agent.URL).want(t, "node_fault proxy", "407")
	fetch(t, through(tunnel), "http://plain.test").want(t, "node_fault proxy", "407")
	cutOff := through(withLogin)
	cutOff.Control, _ = url.Parse("https://down.test")
	fetch(t, cutOff, "https://down.test").want(t, "node_fault offline")
}
