package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"holdout/internal/disguise"
	"holdout/internal/secret"
	"holdout/internal/site"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

const (
	// shuffleFile holds the secret that decides under which keys an agent sees duplicates.
	shuffleFile = "shuffle.key"
	// keysDir, in a build, holds the rows that policies gave.
	keysDir = "keys"
)

// brief is a duty, checked against the copy that it is for.
type brief struct {
	*site.Built
	workspace *workspace.Workspace
	duty      *schemas.Duty
	caller    *schemas.Caller
	system    *score.System
	// fresh makes copies as of the duty's moment, with nothing hidden.
	fresh func() *twin.Copy
	// redactor is set for a key of reference calls.
	redactor *secret.Key
}

func (e Env) readDuty(ctx context.Context, file string) (*brief, error) {
	duty, err := score.ReadDuty(file)
	if err != nil {
		return nil, err
	}
	s := &brief{duty: duty}
	if s.workspace, _, err = e.Open(); err != nil {
		return nil, err
	}
	if s.Built, err = e.LoadBuilt(ctx); err != nil {
		return nil, err
	}
	s.caller, err = callerOf(duty, s.Model)
	if err := errors.Join(score.CheckDuty(duty, s.Model), e.checkMoment(duty, s.Built), err); err != nil {
		return nil, err
	}
	if duty.AnswerKey.Calls != nil {
		if s.redactor, err = secret.Load(s.workspace); err != nil {
			return nil, err
		}
	}
	s.fresh = s.Copies(duty.AsOf)
	build := s.Model.Learned.Build
	s.system = &score.System{
		Model: s.Model, State: s.fresh(), Later: s.later, End: s.End, Authored: s.Program.Authored(), Perform: s.performance,
		// Within the build, the cache goes when the tables do.
		CacheDir: s.workspace.Path(site.BuildsDir, build, keysDir), Identity: strings.Join([]string{build, s.DataHash, s.ModelHash}, " "),
	}
	return s, nil
}

func (s *brief) table(entity string) *table.Table {
	if at := slices.IndexFunc(s.Tables, func(t *table.Table) bool { return t.Entity() == entity }); at >= 0 {
		return s.Tables[at]
	}
	return nil
}

// later gives the versions after as_of of a record that is there then, until it is deleted.
func (s *brief) later(entity string, key value.V, until time.Time) (versions []value.V) {
	t := s.table(entity)
	record := t.Find(key)
	last := t.At(record, schemas.Through(until))
	for row := t.At(record, schemas.Through(s.duty.AsOf)) + 1; row <= last && !t.Deleted(row); row++ {
		at := t.Order(row).Time
		if row == last {
			at = until.UnixMicro()
		}
		versions = append(versions, s.Program.Mask(entity, t.Row(row), at))
	}
	return versions
}

// hiding gives the copy without the fields that a key hides.
func (s *brief) hiding(key *score.Key) (*site.Built, error) {
	if len(key.Hidden()) == 0 {
		return s.Built, nil
	}
	b := *s.Built
	for _, name := range key.Hidden() {
		b.Model = disguise.Hide(b.Model, name.Entity, name.Field)
	}
	var err error
	b.Program, err = twin.Compile(b.Model)
	return &b, err
}

// shuffle gives nil unless the duty is about duplicates.
func (s *brief) shuffle(ctx context.Context) (*disguise.Shuffle, error) {
	if s.duty.AnswerKey.Duplicates == nil {
		return nil, nil
	}
	seed, err := shuffleSeed(ctx, s.workspace)
	if err != nil {
		return nil, fmt.Errorf("get the secret that shuffles records: %w", err)
	}
	return disguise.NewShuffle(s.Model, s.duty.Entity, s.Tables, schemas.Through(s.duty.AsOf), seed), nil
}

// shuffleSeed is made on first use, and keeps a workspace's runs comparable from then on.
func shuffleSeed(ctx context.Context, w *workspace.Workspace) ([]byte, error) {
	path := w.Path(shuffleFile)
	seed, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return seed, err
	}
	unlock, err := w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if seed, err := os.ReadFile(path); err == nil {
		return seed, nil // another run was first
	}
	seed = []byte(rand.Text() + "\n")
	err = workspace.WritePrivate(path, func(out io.Writer) error {
		_, err := out.Write(seed)
		return err
	})
	return seed, err
}

// shuffled gives the copy as of as_of, under the keys that the agent sees.
func (s *brief) shuffled(b site.Built, shuffle *disguise.Shuffle) (_ *site.Built, err error) {
	b.Tables = shuffle.Tables(b.Tables, schemas.Through(s.duty.AsOf))
	if b.Model.CallerEntity == s.duty.Entity {
		model := *b.Model
		model.Callers = shuffle.Callers(b.Model)
		b.Model = &model
		b.Program, err = twin.Compile(b.Model)
	}
	return &b, err
}

// looseReferences warns of fields that look as if they held keys that are shuffled, since they won't follow.
func (s *brief) looseReferences() (warnings []string) {
	target := s.Model.Entity(s.duty.Entity)
	if s.duty.AnswerKey.Duplicates == nil || len(target.Key) > 1 {
		return nil
	}
	noun, key := strings.TrimSuffix(strings.ToLower(target.Name), "s"), strings.ToLower(target.Key[0])
	for _, entity := range s.Model.Entities {
		for _, f := range entity.Fields {
			name := strings.ToLower(f.Name)
			named := strings.HasPrefix(name, noun) && strings.HasSuffix(name, key) || name == key && !slices.Equal(entity.Key, []string{f.Name})
			if named && f.Ref == "" && f.Stored() && entity.Name != target.Name {
				warnings = append(warnings, fmt.Sprintf("%s.%s seems to hold keys of %s, which are shuffled; so that it follows, give it `ref: %s` in the overrides",
					entity.Name, f.Name, target.Name, target.Name))
			}
		}
	}
	return warnings
}

func hiddenNames(key *score.Key) (names []string) {
	for _, name := range key.Hidden() {
		names = append(names, name.String())
	}
	return names
}

// showKeys adds to an audit the keys that the agent saw.
func showKeys(audit *schemas.Audit, entity string, shuffle *disguise.Shuffle) {
	for i := range audit.Items {
		if item := &audit.Items[i]; shuffle != nil && item.Entity == entity {
			item.ShownKey = shuffle.Shown(entity, item.Key)
		}
	}
}

// checkMoment refuses a time at which nothing is known of the duty's entity.
func (e Env) checkMoment(duty *schemas.Duty, b *site.Built) error {
	earliest := b.Start
	for _, t := range b.Tables {
		if t.Entity() != duty.Entity || t.Len() == 0 {
			continue
		}
		first := t.Order(0).Time
		for record := 0; record < t.Records() && first > duty.AsOf.UnixMicro(); record++ {
			row, _ := t.Versions(record)
			first = min(first, t.Order(row).Time)
		}
		earliest = time.UnixMicro(first)
	}
	if duty.AsOf.Before(earliest) {
		return duty.Problem("as_of", fmt.Sprintf("as_of is before the earliest known state of %s, %s", duty.Entity, site.Stamp(earliest)),
			"choose a later time, or ingest older data")
	}
	if duty.AsOf.After(b.End) {
		e.Notef("The log ends at %s, before the duty's as_of; the records are as they were then.", site.Stamp(b.End))
	}
	return nil
}

// callerOf gives nil for a copy that knows no callers.
func callerOf(duty *schemas.Duty, model *schemas.Model) (*schemas.Caller, error) {
	caller, advice := site.FindCaller(model, duty.Caller)
	switch {
	case caller != nil:
		return caller, nil
	case duty.Caller != "":
		return nil, duty.Problem("caller", fmt.Sprintf("the copy has no caller %q", duty.Caller), advice)
	case len(model.Callers) > 1:
		return nil, duty.Problem("caller", "the duty must say as whom the agent works, with `caller`", advice)
	case len(model.Callers) == 1:
		return &model.Callers[0], nil
	}
	return nil, nil
}
