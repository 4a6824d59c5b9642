package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"holdout/internal/authority"
	"holdout/internal/runner"
)

// hostedRun is `holdout host` as its operator and the vendor see it.
type hostedRun struct {
	runner.Handout
	process *exec.Cmd
	lines   *json.Decoder
	client  *http.Client
}

func (b binary) host(t *testing.T, duty string, flags ...string) *hostedRun {
	t.Helper()
	h := &hostedRun{process: b.command(append([]string{"host", duty, "--json", "--listen", "127.0.0.1:0"}, flags...)...)}
	out, _ := h.process.StdoutPipe()
	if err := h.process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = h.process.Process.Kill(), h.process.Wait() })
	h.lines = json.NewDecoder(out)
	if err := h.lines.Decode(&h.Handout); err != nil {
		t.Fatal(err)
	}
	trusted, _ := os.ReadFile(h.Authority)
	h.trust(trusted)
	return h
}

func (h *hostedRun) trust(certificate []byte) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	h.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func (h *hostedRun) call(t *testing.T, token, method, url, body string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := h.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(data))
}

func (h *hostedRun) result(t *testing.T) string {
	t.Helper()
	var summary runSummary
	if err := h.lines.Decode(&summary); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(summary.Status, " ", summary.Score, " ", h.process.Wait())
}

const closeTicket = `{"state":"Closed"}`

func TestTwoHostedRunsFromHandoutToAudit(t *testing.T) {
	b, duty := smallDesk(t, "")
	first, second := b.host(t, duty, "--agent", "first"), b.host(t, duty, "--agent", "second", "--min", "100")
	const byMCP = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"update_ticket","arguments":{"key":2,"body":{"state":"Closed"}}}}`
	for _, url := range []string{first.BaseURL + "/ticket", first.BaseURL + "/openapi.json", first.MCPURL, first.ReportURL} {
		wantParts(t, first.call(t, second.Token, "POST", url, byMCP), "401 ")
	}
	wantParts(t, first.BaseURL+first.Instructions, "https://127.0.0.1:", "Close what was resolved")
	wantParts(t, first.call(t, first.Token, "PATCH", first.BaseURL+"/ticket/1", closeTicket), "200 ")
	wantParts(t, first.call(t, first.Token, "POST", first.MCPURL, byMCP), "200 ", "Closed")
	wantParts(t, second.call(t, second.Token, "GET", second.BaseURL+"/ticket?state=Closed", ""), `"total":0`)

	report := fileWith(t, "report.txt", "I used "+first.Token)
	out, err := b.command("finish", "--report", report).CombinedOutput()
	wantParts(t, fmt.Sprint(err, string(out)), "exit status 2", first.RunID, second.RunID)
	wantParts(t, b.run(t, "finish", first.RunID, "--report", report), "complete, score 100")
	wantText(t, "first", first.result(t), "complete 100 <nil>")
	wantText(t, "receipt", second.call(t, second.Token, "POST", second.ReportURL, "Nothing."), "204 ")
	wantText(t, "second", second.result(t), "complete 0 exit status 1")
	wantText(t, "runs", b.csv(t, "select agent, calls, report from runs order by 1"), "first,2,I used [API_TOKEN]\nsecond,1,Nothing.")
	out, err = b.command("finish", "--report", report).CombinedOutput()
	wantParts(t, fmt.Sprint(err, string(out)), "exit status 2", "no run is waiting")
}

func TestAHostedRunThatEndsBadlyIsStillAudited(t *testing.T) {
	b, duty := smallDesk(t, "time_limit: 1s\n")
	late, interrupted, killed := b.host(t, duty), b.host(t, duty, "--no-tls"), b.host(t, duty)
	_, _ = killed.process.Process.Kill(), killed.process.Wait()
	time.Sleep(1100 * time.Millisecond) // the limit and the clock start at the first call
	wantParts(t, late.call(t, late.Token, "PATCH", late.BaseURL+"/ticket/1", closeTicket), "200 ", "2024-02-01T00:00:00Z")
	interrupted.call(t, interrupted.Token, "PATCH", interrupted.BaseURL+"/ticket/1", closeTicket)
	_ = interrupted.process.Process.Signal(os.Interrupt)
	wantText(t, "interrupted", interrupted.result(t), "crashed 50 exit status 3")
	time.Sleep(1100 * time.Millisecond)
	wantParts(t, late.call(t, late.Token, "PATCH", late.BaseURL+"/ticket/2", closeTicket), "503 ")
	wantParts(t, b.run(t, "finish", "--report", "-"), "timed_out, score 50")
	wantText(t, "no report", b.host(t, duty, "--wait", "10ms").result(t), "timed_out 0 <nil>")
}

func TestHostWithAGivenCertificate(t *testing.T) {
	b, duty := smallDesk(t, "")
	signer, _ := authority.New(time.Hour)
	issued, _ := signer.Issue("127.0.0.1")
	private, _ := x509.MarshalPKCS8PrivateKey(issued.PrivateKey)
	certificate := fileWith(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issued.Leaf.Raw})))
	key := fileWith(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	h := b.host(t, duty, "--tls-cert", certificate, "--tls-key", key)
	h.trust(signer.PEM())
	wantParts(t, h.call(t, h.Token, "GET", h.BaseURL+"/openapi.json", ""), "200 ", `"url": "`+h.BaseURL)
	for want, flags := range map[string][]string{
		"go together":        {"--tls-cert", certificate},
		"as PEM files":       {"--tls-cert", key, "--tls-key", key},
		"certificate is for": {"--tls-cert", certificate, "--tls-key", key, "--url", "https://desk.test"},
		"with no path":       {"--url", "https://desk.test/api"},
		"is not https://":    {"--url", "http://desk.test"},
	} {
		out, err := b.command(append([]string{"host", duty, "--listen", "127.0.0.1:0"}, flags...)...).CombinedOutput()
		wantParts(t, fmt.Sprint(err, string(out)), "exit status 2", want)
	}
}
