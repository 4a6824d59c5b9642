//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// server is a process that a benchmark has started on loopback.
type server struct {
	URL     string `json:"url"`
	Control string `json:"control"`
	MCP     string `json:"mcp"`

	command *exec.Cmd
	stderr  bytes.Buffer
}

// serve starts a binary's copy of the constructed tickets, as of ticketsMoment and with its clock held there.
func serve(ctx context.Context, binary, workspace string) (*server, error) {
	s := &server{command: exec.CommandContext(ctx, binary, "--dir", workspace, "serve", "--json",
		"--listen", "0", "--control", "0", "--mcp", "0", "--at", ticketsMoment.Format(time.RFC3339))}
	s.command.Stderr = &s.stderr
	out, err := s.command.StdoutPipe()
	if err == nil {
		err = s.command.Start()
	}
	if err != nil {
		return nil, err
	}
	if err = json.NewDecoder(out).Decode(s); err == nil {
		err = s.holdClock(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func (s *server) holdClock(ctx context.Context) error {
	_, err := request(ctx, http.MethodPut, s.Control+"/clock", `{"now":"`+ticketsMoment.Format(time.RFC3339)+`"}`, http.StatusOK)
	return err
}

func (s *server) reset(ctx context.Context) error {
	_, err := request(ctx, http.MethodPost, s.Control+"/reset", "", http.StatusOK)
	return err
}

// servePeer starts a program, whose arguments name its port as PORT, and waits until a path answers.
func servePeer(ctx context.Context, dir, path, program string, args ...string) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	s := &server{URL: "http://127.0.0.1:" + port, command: exec.CommandContext(ctx, program)}
	for _, arg := range args {
		s.command.Args = append(s.command.Args, strings.ReplaceAll(arg, "PORT", port))
	}
	s.command.Dir, s.command.Stderr, s.command.Env = dir, &s.stderr, append(os.Environ(), "NODE_ENV=production")
	if err := errors.Join(listener.Close(), s.command.Start()); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if _, err = request(ctx, http.MethodGet, s.URL+path, "", http.StatusOK); err == nil {
			return s, nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, errors.Join(err, s.stop())
		}
	}
}

// stop gives an error unless the process ends well, which one that has met a data race doesn't.
func (s *server) stop() error {
	_ = s.command.Process.Signal(syscall.SIGTERM) // Wait tells if it had ended already
	if err := s.command.Wait(); err != nil {
		return fmt.Errorf("%s: %w\n%.4000s", s.command, err, s.stderr.Bytes())
	}
	return nil
}

// close is for when the manner of its end doesn't matter.
func (s *server) close() { _ = s.stop() }

var ownMemory = regexp.MustCompile(`RssAnon:\s*(\d+) kB`)

// memory is what the process holds, apart from mapped files.
func (s *server) memory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.command.Process.Pid))
	found := ownMemory.FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(errors.New("the server's memory can't be read"), err)
	}
	kibibytes, err := strconv.ParseInt(string(found[1]), 10, 64)
	return kibibytes << 10, err
}

var client = &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}

type reply struct {
	header http.Header
	body   []byte
}

// request fails on any status but the one given.
func request(ctx context.Context, method, url, body string, status int) (reply, error) {
	r, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	response, err := client.Do(r)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != status {
		err = fmt.Errorf("%s %s %s: status %d, not %d: %.300s", method, url, body, response.StatusCode, status, data)
	}
	return reply{response.Header, data}, err
}

func requestJSON[T any](ctx context.Context, method, url, body string, status int) (answer T, err error) {
	r, err := request(ctx, method, url, body, status)
	if err == nil {
		err = json.Unmarshal(r.body, &answer)
	}
	return answer, err
}
