// Package roster keeps who may speak to a hub. It stores hashes of tokens, never a token.
package roster

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"holdout/internal/probe"
	"holdout/internal/suggest"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const format = 1

// Member is a node, or an operator, who starts rounds.
type Member struct {
	probe.Origin
	Operator bool `json:"operator,omitempty"`
	// Trust names the targets whose credentials a node is given. "*" stands for all.
	Trust   []string  `json:"trust,omitempty"`
	Added   time.Time `json:"added"`
	Revoked time.Time `json:"revoked,omitzero"`
	Hash    string    `json:"token_sha256,omitempty"`
}

// IsNode reports whether the member is a node in service.
func (m *Member) IsNode() bool { return !m.Operator && m.Revoked.IsZero() }

// MayAsk reports whether the node may have all that it takes to ask a target.
func (m *Member) MayAsk(t *probe.Target) bool {
	return len(t.Variables()) == 0 || slices.Contains(m.Trust, t.Name) || slices.Contains(m.Trust, "*")
}

// List is the roster at one moment. It must not be changed.
type List struct {
	Format  int      `json:"format"`
	Fleet   string   `json:"fleet"`
	Members []Member `json:"members"`

	byHash map[string]*Member
}

func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Holder gives whose token this is, or nil if it is nobody's or revoked.
func (l *List) Holder(token string) *Member { return l.byHash[hash(token)] }

// Roster is the file. Any number of processes may use it at once.
type Roster struct {
	path string

	mu   sync.Mutex
	read fs.FileInfo
	list *List
}

// Open reads nothing yet.
func Open(dir string) *Roster { return &Roster{path: filepath.Join(dir, "roster.json")} }

// Current gives the roster as the file has it now, so that a revocation holds from the next request on.
func (r *Roster) Current() (*List, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	info, err := os.Stat(r.path)
	if err == nil && r.read != nil && os.SameFile(info, r.read) && info.ModTime().Equal(r.read.ModTime()) && info.Size() == r.read.Size() {
		return r.list, nil
	}
	list, err := r.load()
	if err == nil {
		r.read, r.list = info, list
	}
	return list, err
}

func (r *Roster) load() (*List, error) {
	list := &List{Format: format, byHash: map[string]*Member{}}
	data, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return list, nil
	}
	if err == nil {
		err = json.Unmarshal(data, list)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", r.path, err)
	}
	if list.Format != format {
		return nil, &schemas.InputError{File: r.path, Cause: fmt.Sprintf("the roster has format %d, which this release doesn't read", list.Format), Advice: "upgrade Holdout"}
	}
	for i := range list.Members {
		if m := &list.Members[i]; m.Revoked.IsZero() {
			list.byHash[m.Hash] = m
		}
	}
	return list, nil
}

func (r *Roster) change(edit func(*List) error) error {
	release, err := workspace.Hold(context.Background(), r.path+".lock")
	if err != nil {
		return err
	}
	defer release()
	list, err := r.load()
	if err != nil {
		return err
	}
	if list.Fleet == "" {
		list.Fleet = strings.ToLower(rand.Text()[:10])
	}
	if err := edit(list); err != nil {
		return err
	}
	slices.SortFunc(list.Members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return workspace.WritePrivate(r.path, func(w io.Writer) error { return json.NewEncoder(w).Encode(list) })
}

// Check says what is wrong with a member's names and labels.
func (m *Member) Check() error {
	names := slices.DeleteFunc(append([]string{m.Region, m.Network}, m.Trust...), func(name string) bool { return name == "" || name == "*" })
	for _, name := range append(names, m.Name) {
		if !probe.IsName(name) {
			return &schemas.InputError{Cause: fmt.Sprintf("%q can't be a name or a label", name), Advice: probe.NameAdvice}
		}
	}
	switch {
	case m.Kind != "" && !slices.Contains(probe.NetworkKinds, m.Kind):
		return &schemas.InputError{Cause: fmt.Sprintf("%q is no kind of network", m.Kind), Advice: suggest.Advice(m.Kind, probe.NetworkKinds)}
	case m.Operator && (len(m.Trust) > 0 || m.Origin != probe.Origin{Name: m.Name}):
		return &schemas.InputError{Cause: "an operator has no labels, and is given no credentials"}
	}
	return nil
}

// Add enrols members, all or none, and gives their tokens. A revoked name can be enrolled again.
func (r *Roster) Add(members ...Member) (tokens []string, err error) {
	err = r.change(func(list *List) error {
		for _, m := range members {
			if err := m.Check(); err != nil {
				return err
			}
			list.Members = slices.DeleteFunc(list.Members, func(old Member) bool { return old.Name == m.Name && !old.Revoked.IsZero() })
			if slices.ContainsFunc(list.Members, func(old Member) bool { return old.Name == m.Name }) {
				return &schemas.InputError{Cause: fmt.Sprintf("%q is enrolled already", m.Name), Advice: "to change its token, labels or trust, revoke it and add it again"}
			}
			token := "holdout_" + rand.Text()
			m.Added, m.Hash = time.Now().UTC(), hash(token)
			list.Members, tokens = append(list.Members, m), append(tokens, token)
		}
		return nil
	})
	return tokens, err
}

// Revoke ends a member's token, and gives the member.
func (r *Roster) Revoke(name string) (revoked Member, err error) {
	if list, err := r.Current(); err == nil && list.Members == nil { // without making a file
		return revoked, &schemas.InputError{Cause: "nobody is enrolled in this workspace", Advice: "name the hub's with --dir"}
	}
	err = r.change(func(list *List) error {
		var names []string
		for i := range list.Members {
			m := &list.Members[i]
			if names = append(names, m.Name); m.Name == name {
				m.Revoked, m.Hash = time.Now().UTC(), ""
				revoked = *m
				return nil
			}
		}
		return &schemas.InputError{Cause: fmt.Sprintf("nobody named %q is enrolled", name), Advice: suggest.Advice(name, names)}
	})
	return revoked, err
}
