package runner

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"holdout/internal/agent"
	"holdout/internal/authority"
	"holdout/internal/front"
	"holdout/internal/proxy"
)

// admit opens a local agent's ways to a stage. stop closes them all, and is for when there was no error.
func (t *Trials) admit(s *stage) (access agent.Access, stop func(), err error) {
	var opened []func()
	closeAll := func() {
		for _, undo := range slices.Backward(opened) {
			undo()
		}
	}
	defer func() {
		if err != nil {
			closeAll()
		}
	}()
	dir, err := os.MkdirTemp("", "") // the agent sees its name
	if err != nil {
		return access, nil, err
	}
	opened = append(opened, func() { _ = os.RemoveAll(dir) }) // what stays is of no use once the ports are closed
	listener, err := front.Open(":0")
	if err != nil {
		return access, nil, err
	}
	origin := "http://" + listener.Addr().String()
	handler := s.handler(origin, s.front)
	opened = append(opened, front.Serve(listener, handler, nil).Close)
	access = agent.Access{BaseURL: origin, Token: s.token, Now: s.now, MCPURL: origin + s.side + MCPPath, MCPCommand: filepath.Join(dir, "mcp-server")}
	if err := writeBridge(access.MCPCommand, access.MCPURL); err != nil || t.rules == nil {
		return access, closeAll, err
	}
	p, err := t.startProxy(origin, handler)
	if err != nil {
		return access, nil, err
	}
	opened = append(opened, p.Close)
	access.Proxy, err = p.Environment(dir)
	return access, closeAll, err
}

// writeBridge writes a command that needs no argument and no variable, since MCP clients pass few on.
func writeBridge(path, address string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	// A process that another trial forks meanwhile would hold the file open for writing, and then it can't be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte("#!/bin/sh\nexec "+quote(self)+" mcp "+quote(address)+"\n"), 0o700)
}

func (t *Trials) startProxy(origin string, handler http.Handler) (*proxy.Proxy, error) {
	signer, err := authority.New(t.duty.TimeLimit)
	if err != nil {
		return nil, err
	}
	return proxy.Start(proxy.Options{
		Rules: t.rules, Copy: handler, CopyURL: origin, Authority: signer,
		Refused: func(address string) { t.Notef("The proxy refused %q; --allow-host lets a host through.", address) },
	})
}
