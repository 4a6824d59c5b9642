//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
)

// javaWarmRounds gives the JVM's compiler a minute at least.
const javaWarmRounds = 6

func benchGet(ctx context.Context, l *lab) ([]row, error) {
	records := l.size(1_000_000)
	workspace, err := l.workspace(ctx, records)
	if err != nil {
		return nil, err
	}
	s, err := serve(ctx, l.holdout, workspace)
	if err != nil {
		return nil, err
	}
	defer s.close()
	path := "/ticket/" + ticketNumber(records/3+1)
	record, err := request(ctx, http.MethodGet, s.URL+path, "", http.StatusOK)
	if err != nil {
		return nil, err
	}
	peer, err := serveWireMock(ctx, l, path, record.body)
	if err != nil {
		return nil, err
	}
	defer peer.close()

	one := []call{{method: http.MethodGet, path: path}}
	ours, varied, theirs := &load{url: s.URL, calls: one}, &load{url: s.URL}, &load{url: peer.URL, calls: one}
	for _, n := range rand.New(rand.NewPCG(1, 0)).Perm(records)[:min(records, 100_000)] {
		varied.calls = append(varied.calls, call{method: http.MethodGet, path: "/ticket/" + ticketNumber(n+1)})
	}
	note("Warming WireMock up")
	if err := errors.Join(theirs.warm(ctx, l, javaWarmRounds), varied.warm(ctx, l, 1)); err != nil {
		return nil, err
	}
	rates, err := race(ctx, l, ours, varied, theirs)
	if err != nil {
		return nil, err
	}
	for _, side := range []*server{s, peer} {
		if again, err := request(ctx, http.MethodGet, side.URL+path, "", http.StatusOK); err != nil || !bytes.Equal(again.body, record.body) {
			return nil, errors.Join(fmt.Errorf("%s gives %s, not %s", side.URL, again.body, record.body), err)
		}
	}
	answered := ours.answered + varied.answered
	if rest, err := s.journal(ctx, answered); err != nil || len(rest) == 0 {
		return nil, errors.Join(fmt.Errorf("the journal lacks some of %d calls", answered), err)
	}
	beside := func(work string, rate float64) row {
		return row{
			Work: fmt.Sprintf("Get %s among %s, %d connections, journal on", work, count(records), connections), Ours: perSecond(rate),
			Peer: "WireMock, one static stub, journal off", Theirs: perSecond(rates[2]),
			Ratio: timesItsRate(rate, rates[2]), Reach: "at least its rate", Holds: rate >= rates[2],
		}
	}
	rows := []row{beside("one record", rates[0]), beside("another record each time", rates[1])}
	rows[0].Headline = true
	rows[0].Checked = fmt.Sprintf("both give the same %d bytes; no request failed; the journal holds all %s calls", len(record.body), count(answered))
	return rows, nil
}

// serveWireMock uses the settings that WireMock's manual advises for load tests.
func serveWireMock(ctx context.Context, l *lab, path string, body []byte) (*server, error) {
	jar, err := peerFile("wiremock-standalone.jar")
	if err != nil {
		return nil, err
	}
	dir, err := l.fresh("wiremock")
	if err != nil {
		return nil, err
	}
	peer, err := servePeer(ctx, dir, "/__admin/health", "java", "-XX:+UseParallelGC", "-jar", jar, "--port", "PORT", "--bind-address", "127.0.0.1",
		"--no-request-journal", "--disable-request-logging", "--disable-response-templating", "--disable-gzip", "--use-chunked-encoding", "never")
	if err != nil {
		return nil, err
	}
	text, _ := json.Marshal(string(body)) // a string always marshals
	stub := fmt.Sprintf(`{"request": {"method": "GET", "url": %q},
		"response": {"status": 200, "headers": {"Content-Type": "application/json"}, "body": %s}}`, path, text)
	if _, err := request(ctx, http.MethodPost, peer.URL+"/__admin/mappings", stub, http.StatusCreated); err != nil {
		peer.close()
		return nil, err
	}
	return peer, nil
}

// journalEntry is the part of a call that the benchmarks check.
type journalEntry struct {
	Seq       int               `json:"seq"`
	Uncovered string            `json:"uncovered"`
	Changes   []json.RawMessage `json:"changes"`
}

func (s *server) journal(ctx context.Context, after int) ([]journalEntry, error) {
	return requestJSON[[]journalEntry](ctx, http.MethodGet, fmt.Sprint(s.Control, "/journal?after=", after), "", http.StatusOK)
}
