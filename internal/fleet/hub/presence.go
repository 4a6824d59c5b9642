package hub

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"time"

	"holdout/internal/fleet/roster"
	"holdout/internal/workspace"
)

const presenceFile = "presence.json"

// Presence is when a hub last heard each node. It is a note for people, and the hub itself doesn't go by it.
type Presence struct {
	Silence time.Duration        `json:"silence_ns"`
	Heard   map[string]time.Time `json:"heard"`
}

// ReadPresence gives what the hub of a folder last noted, if anything.
func ReadPresence(dir string) Presence {
	p := Presence{Heard: map[string]time.Time{}}
	if data, err := os.ReadFile(filepath.Join(dir, presenceFile)); err == nil {
		_ = json.Unmarshal(data, &p) // without it, no node has been heard
	}
	return p
}

// silent holds nothing against a node for the time before the hub started. The caller has the lock.
func (h *Hub) silent(m *roster.Member) bool {
	return min(time.Since(h.started), time.Since(m.Added), time.Since(h.heard[m.Name])) > h.Silence
}

func (h *Hub) watchNodes(ctx context.Context) {
	told := map[string]bool{}
	note := ReadPresence(h.Dir)
	var noted time.Time
	h.every(ctx, nil, func() error {
		list, err := h.roster.Current()
		if err != nil {
			return err
		}
		for i := range list.Members {
			if err := h.tell(ctx, &list.Members[i], told); err != nil {
				return err
			}
		}
		if time.Since(noted) < h.Silence/8 {
			return nil
		}
		h.mu.Lock()
		maps.Copy(note.Heard, h.heard)
		h.mu.Unlock()
		noted, note.Silence = time.Now(), h.Silence
		return workspace.WriteJSON(filepath.Join(h.Dir, presenceFile), note)
	})
}

// tell passes on a change in a node's silence. One that this hub hasn't heard yet is not called alive.
func (h *Hub) tell(ctx context.Context, m *roster.Member, told map[string]bool) error {
	h.mu.Lock()
	silent, heard := m.IsNode() && h.silent(m), !h.heard[m.Name].IsZero()
	h.mu.Unlock()
	if was, known := told[m.Name]; m.Operator || known && was == silent || m.IsNode() && !silent && !heard {
		return nil
	}
	if err := h.Backend.Presence(ctx, m, silent); err != nil {
		return err
	}
	told[m.Name] = silent
	return nil
}
