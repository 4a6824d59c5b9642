package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"holdout/internal/authority"
	"holdout/internal/front"
	"holdout/internal/secret"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestRules(t *testing.T) {
	rules := must(NewRules([]string{"https://desk.corp.test", "http://127.0.0.1:3000", "*.crm.test"},
		[]string{"*.corp.test", "*.corp.test:8443", "https://model.test/v1", "one.test:8000", "localhost:11434"}))
	for address, want := range map[string]destination{
		"desk.corp.test:443": toCopy, "DESK.corp.test.:8443": toCopy, "eu.crm.test:80": toCopy, "localhost:3000": toCopy, "[::1]:03000": toCopy,
		"127.0.0.1:9": toCopy, "127.0.0.1:11434": onward, "wiki.corp.test:443": onward, "model.test:443": onward, "one.test:8000": onward,
		"one.test:443": refused, "corp.test:443": refused, "evilcorp.test:443": refused, "a.model.test:443": refused, "desk.corp.test.invalid:443": refused,
	} {
		if p, _ := parsePlace(address); rules.decide(p) != want {
			t.Errorf("%s: got %d, want %d", address, rules.decide(p), want)
		}
	}
	for _, allowed := range []string{"desk.test", "Desk.test.:443", "http://desk.test:80", "desk.test:3000", "*", "a b", "", "user@model.test"} {
		if _, err := NewRules([]string{"http://desk.test:3000"}, []string{allowed}); err == nil {
			t.Errorf("%q was allowed", allowed)
		}
	}
	if _, err := NewRules(nil, nil); err == nil {
		t.Error("there is no system")
	}
}

// network is a proxy whose dialer knows only a model provider, which the test serves.
type network struct {
	env []string

	mu               sync.Mutex
	dialled, refused []string
}

func (n *network) note(list *[]string, address string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	*list = append(*list, address)
}

func says(name string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(w, name, secret.NewExchange(r).URL, len(body))
	})
}

func startNetwork(t *testing.T) *network {
	t.Helper()
	// The provider's certificate comes from an authority that the machine trusts, and not from the run's.
	public, dir, n := must(authority.New(time.Hour)), t.TempDir(), &network{}
	t.Setenv("SSL_CERT_FILE", filepath.Join(dir, "public.pem"))
	if err := os.WriteFile(os.Getenv("SSL_CERT_FILE"), public.PEM(), 0o600); err != nil {
		t.Fatal(err)
	}
	provider := map[string]string{}
	for address, secure := range map[string]*tls.Config{"model.test:80": nil, "model.test:443": {Certificates: []tls.Certificate{*must(public.Issue("model.test"))}}} {
		listener := must(front.Open(":0"))
		t.Cleanup(front.Serve(listener, says("provider"), secure).Close)
		provider[address] = listener.Addr().String()
	}
	p := must(Start(Options{
		Rules: must(NewRules([]string{"https://desk.test"}, []string{"model.test"})), Copy: says("copy"), Authority: must(authority.New(time.Hour)),
		Refused: func(address string) { n.note(&n.refused, address) },
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			if n.note(&n.dialled, address); provider[address] == "" {
				return nil, errors.New("no such host")
			}
			return net.Dial("tcp", provider[address])
		},
	}))
	t.Cleanup(p.Close)
	n.env = []string{"PATH=" + os.Getenv("PATH")}
	for name, text := range must(p.Environment(dir)) {
		n.env = append(n.env, name+"="+text)
	}
	return n
}

// Each client posts five bytes to each of its arguments, and prints the answer or "failed".
var clients = map[string][]string{
	"curl": {"sh", "-c", `for url; do curl -sf -d hello "$url" || echo failed; done`, "sh"},
	"Python requests": {"python3", "-c", `
import sys, requests
for url in sys.argv[1:]:
    try:
        answer = requests.post(url, data="hello")
        answer.raise_for_status()
        print(answer.text, end="")
    except requests.RequestException:
        print("failed")`},
	"Node fetch": {"node", "--input-type=module", "-e", `
for (const url of process.argv.slice(1))
  process.stdout.write(await fetch(url, {method: "POST", body: "hello"}).then((r) => r.ok ? r.text() : "failed\n", () => "failed\n"));`},
	"Node http": {"node", "--input-type=module", "-e", `
import {text} from "node:stream/consumers";
for (const url of process.argv.slice(1)) {
  const {request} = await import(url.split(":")[0]);
  process.stdout.write(await new Promise((done) =>
    request(url, {method: "POST"}, (r) => done(text(r).then((body) => r.statusCode == 200 ? body : "failed\n"))).on("error", () => done("failed\n")).end("hello")));
}`},
}

var needs = map[string][]string{
	"curl": {"curl", "--version"}, "Python requests": {"python3", "-c", "import requests"}, "Node fetch": {"node", "-e", "fetch.name"}, "Node http": {"node", "-v"},
}

func TestCommonClientsReachTheCopyAndOnlyListedHosts(t *testing.T) {
	for name, command := range clients {
		t.Run(name, func(t *testing.T) {
			if err := exec.Command(needs[name][0], needs[name][1:]...).Run(); err != nil {
				t.Skipf("needs %s: %v", name, err)
			}
			n := startNetwork(t)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			client := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], strings.Fields(`https://desk.test/a?b=1 https://desk.test/again
				http://desk.test/a https://desk.test:8443/a https://model.test/v1 http://model.test/v1 https://other.invalid/ http://other.invalid/`))...)
			client.Env = n.env
			out, err := client.CombinedOutput()
			const want = "copy https://desk.test/a?b=1 5\ncopy https://desk.test/again 5\ncopy http://desk.test/a 5\ncopy https://desk.test:8443/a 5\n" +
				"provider https://model.test/v1 5\nprovider http://model.test/v1 5\nfailed\nfailed\n"
			if err != nil || string(out) != want {
				t.Errorf("%v\n%s", err, out)
			}
			n.mu.Lock()
			defer n.mu.Unlock()
			if got := fmt.Sprint(n.dialled, n.refused); got != "[model.test:443 model.test:80] [other.invalid:443 other.invalid:80]" {
				t.Error("dialled and refused:", got)
			}
		})
	}
}
