package commands

import (
	"context"
	"time"

	"holdout/internal/fleet/hub"
	"holdout/internal/fleet/roster"
	"holdout/internal/workspace"
)

// Enrol adds a node or an operator to the workspace's hub, running or not, and gives its token.
func (e Env) Enrol(ctx context.Context, member roster.Member) (string, error) {
	if err := member.Check(); err != nil {
		return "", err
	}
	w, err := e.makeWorkspace(ctx, hubDir)
	if err != nil {
		return "", err
	}
	tokens, err := roster.Open(w.Path(hubDir)).Add(member)
	if err != nil {
		return "", err
	}
	return tokens[0], nil
}

// Revoke ends a member's token, and gives the targets whose credentials it was trusted with.
func (e Env) Revoke(name string) ([]string, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	member, err := roster.Open(w.Path(hubDir)).Revoke(name)
	return member.Trust, err
}

// FleetMember is a line of the roster, without its token's hash.
type FleetMember struct {
	roster.Member
	// State is alive, silent, never_heard, revoked or operator.
	State string    `json:"state"`
	Heard time.Time `json:"heard,omitzero"`
}

// Fleet lists the hub's members.
func (e Env) Fleet() ([]FleetMember, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	list, err := roster.Open(w.Path(hubDir)).Current()
	if err != nil {
		return nil, err
	}
	presence, members := hub.ReadPresence(w.Path(hubDir)), make([]FleetMember, len(list.Members))
	for i, member := range list.Members {
		m := FleetMember{Member: member, State: "alive", Heard: presence.Heard[member.Name].UTC()}
		switch m.Hash = ""; {
		case !m.Revoked.IsZero():
			m.State = "revoked"
		case m.Operator:
			m.State = "operator"
		case m.Heard.IsZero():
			m.State = "never_heard"
		case time.Since(m.Heard) > presence.Silence:
			m.State = "silent"
		}
		members[i] = m
	}
	return members, nil
}
