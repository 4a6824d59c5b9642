package kafkalog

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"holdout/internal/broker"
	"holdout/internal/logcore"
	"holdout/internal/purged"
	"holdout/schemas"
)

const format = 1

var errNewer = errors.New("it has a format from a newer release")

// entry is a message of the control topic.
type entry struct {
	Format int    `json:"format"`
	Type   string `json:"type"`

	Source *schemas.Source `json:"source,omitempty"`

	// A commit or a removal counts only if After is the revision of the log that it finds.
	ID    string `json:"id,omitempty"`
	After int64  `json:"after,omitempty"`
	// Sources are new or changed, and carry their serial as their number.
	Sources   []*schemas.Source `json:"sources,omitempty"`
	Offsets   []stretch         `json:"offsets,omitempty"`
	Withdrawn []int32           `json:"withdrawn,omitempty"`
	Purged    []purged.Mark     `json:"purged,omitempty"`

	// A piece holds the bytes from At on of an entry of Size bytes.
	At   int    `json:"at,omitempty"`
	Size int    `json:"size,omitempty"`
	Data []byte `json:"data,omitempty"`
}

// state is what the control topic says up to an offset. Once made, it doesn't change.
type state struct {
	prefix, id string
	next       int64
	// revision counts the entries that took effect, and rewritten is the last that changed earlier content.
	revision, rewritten int64
	// serials has each source ever added, or nil for a withdrawn one. Messages name their source by its
	// place here, from 1, which a withdrawal doesn't change.
	serials           []*schemas.Source
	committed, hidden offsets
	marks             []purged.Mark
	// recent has the ids of the last entries that took effect.
	recent []string
	pieces map[string][]byte
}

func (s *state) events() string  { return broker.EventsTopic(s.prefix) }
func (s *state) control() string { return broker.ControlTopic(s.prefix) }

func (s *state) generation() string {
	if s.id == "" {
		return ""
	}
	return fmt.Sprintf("%s-%d", s.id, s.rewritten)
}

func (s *state) sources() (sources []*schemas.Source) {
	for _, source := range s.serials {
		if source != nil {
			sources = append(sources, source)
		}
	}
	return sources
}

// serial gives that of the source with a number, or of one that is about to get it.
func (s *state) serial(number int32) int32 {
	for i, source := range s.serials {
		if source != nil {
			if number--; number == 0 {
				return int32(i + 1)
			}
		}
	}
	return int32(len(s.serials)) + number
}

func (s *state) openSources() map[string]*schemas.Source {
	open := map[string]*schemas.Source{}
	for _, source := range s.sources() {
		if source.Open {
			open[source.Name] = source
		}
	}
	return open
}

// after gives the state that follows from more messages. It calls ignored for each that makes no sense.
func (s *state) after(messages []broker.Message, next int64, ignored func(offset int64, err error)) (*state, error) {
	n := *s
	n.next, n.serials, n.pieces = next, slices.Clone(s.serials), map[string][]byte{}
	maps.Copy(n.pieces, s.pieces)
	for _, m := range messages {
		if n.id == "" {
			sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", m.Time.UnixMilli(), m.Value))
			n.id = hex.EncodeToString(sum[:8])
		}
		if err := n.apply(m.Value); errors.Is(err, errNewer) {
			return nil, &schemas.InputError{Cause: fmt.Sprintf("offset %d of the topic %s: %v", m.Offset, s.control(), err), Advice: "upgrade Holdout"}
		} else if err != nil {
			ignored(m.Offset, err)
		}
	}
	number := int32(0)
	for i, source := range n.serials {
		if source != nil {
			number++
			n.serials[i] = new(*source)
			n.serials[i].Number = number
		}
	}
	return &n, nil
}

func (s *state) apply(data []byte) error {
	var e entry
	switch err := json.Unmarshal(data, &e); {
	case e.Format > format:
		return errNewer
	case err != nil:
		return err
	case e.Format != format:
		return errors.New(`it lacks "format": 1`)
	}
	switch e.Type {
	case "source":
		return s.declare(e.Source)
	case "piece":
		return s.join(&e)
	case "commit", "removal":
		return s.change(&e)
	default:
		return fmt.Errorf("its type, %q, is unknown", e.Type)
	}
}

func (s *state) join(piece *entry) error {
	data := s.pieces[piece.ID]
	if piece.At != len(data) { // a repeat
		return nil
	}
	if data = slices.Concat(data, piece.Data); len(data) < piece.Size {
		s.pieces[piece.ID] = data
		return nil
	}
	delete(s.pieces, piece.ID)
	return s.apply(data)
}

func (s *state) change(e *entry) error {
	if e.After != s.revision { // a repeat, or the loser of a race
		return nil
	}
	serials := slices.Clone(s.serials)
	for _, source := range e.Sources {
		if source == nil || source.Number < 1 || int(source.Number) > len(serials)+1 {
			return errors.New("a source in it has a wrong number")
		}
		if int(source.Number) > len(serials) {
			serials = append(serials, nil)
		}
		serials[source.Number-1] = source
	}
	for _, serial := range e.Withdrawn {
		if serial < 1 || int(serial) > len(serials) {
			return errors.New("it withdraws a source that there isn't")
		}
		serials[serial-1] = nil
	}
	s.serials, s.revision, s.recent = serials, s.revision+1, append(slices.Clip(s.recent[max(0, len(s.recent)-1000):]), e.ID)
	if s.marks = slices.Concat(s.marks, e.Purged); e.Type == "commit" {
		s.committed = s.committed.with(e.Offsets)
	} else {
		s.hidden = s.hidden.with(e.Offsets)
	}
	// Readers of an open source may already have passed the offsets that a commit now brings to life.
	if e.Type == "removal" || slices.ContainsFunc(serials, func(source *schemas.Source) bool { return source != nil && source.Open }) {
		s.rewritten = s.revision
	}
	return nil
}

// stored gives copies of the sources as an entry holds them.
func (s *state) stored(sources []*schemas.Source) []*schemas.Source {
	sources = logcore.CloneSources(sources)
	for _, source := range sources {
		source.Number = s.serial(source.Number)
	}
	return sources
}
