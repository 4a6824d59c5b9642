package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/layout"
	"holdout/ingest/internal/ordered"
	"holdout/ingest/internal/rows"
	"holdout/schemas"
)

// rowsReader reads a history or an export.
type rowsReader struct {
	table  *rows.Table
	layout *layout.Layout // nil if the table has no rows

	// Of the latest pass:
	keys map[uint64]keyHolder
	// unfit is the first row that doesn't fit the layout. It is only a fault if the layout stands.
	unfit    error
	firstBad input.Bad
}

type keyHolder struct {
	content uint64
	line    int64
}

func (j *job) surveyRows(ctx context.Context, item *input.Item, table *rows.Table) (fileReader, error) {
	if table.Chunks == nil {
		return &rowsReader{table: table}, j.checkEmpty(item)
	}
	in := layout.Input{Path: item.Path, Table: table, Options: &j.options, Earlier: j.earlier, Key: j.key}
	table, err := j.joinFields(ctx, item, in)
	if in.Table = table; err != nil {
		return nil, err
	}
	l, err := reopen(j, item, func(file *input.File) (*layout.Layout, error) { return layout.Survey(ctx, in, table.Chunks(file)) })
	if l == nil && err == nil {
		err = j.checkEmpty(item)
	}
	return &rowsReader{table: table, layout: l}, err
}

func (j *job) checkEmpty(item *input.Item) error {
	if !j.options.Full {
		return nil
	}
	return &schemas.InputError{File: item.Path, Cause: "the file has no rows, and --full can't delete every record", Advice: "see whether the export failed, or leave the file out"}
}

func (r *rowsReader) source() *schemas.Source {
	if r.layout == nil {
		return nil
	}
	return r.layout.Source
}

func (r *rowsReader) read(ctx context.Context, p *pass, file *input.File, report *Report) error {
	if r.layout == nil {
		return nil
	}
	*r = rowsReader{table: r.table, layout: r.layout, keys: map[uint64]keyHolder{}}
	spare := sync.Pool{New: func() any { return &layout.Result{} }}
	convert := func(chunk rows.Chunk) (*layout.Result, error) {
		result := spare.Get().(*layout.Result)
		chunk.Into(&result.Batch)
		r.layout.Convert(result)
		return result, nil
	}
	var whole layout.Profile
	var refuted *refutedKey
	for result, err := range ordered.Map(ctx, r.table.Chunks(file), convert) {
		if err != nil {
			return err
		}
		whole.Merge(&result.Profile)
		if refuted = r.number(p, result, report); refuted != nil {
			break
		}
		if err := cmp.Or(r.layout.CheckWidth(&whole), r.take(p, result, report)); err != nil {
			return err
		}
		if result.Unshared && len(result.Unfit) == 0 && p.copies {
			result.Batch.Recycle()
		}
		spare.Put(result)
	}
	if r.keys = nil; refuted != nil { // the workers have stopped, so the layout may change
		r.layout.RefuteKey(refuted.shared)
		return errAgain
	}
	r.layout.Evidence(&whole)
	p.stamp(r.layout.Starts, report)
	return nil
}

// refutedKey says that a guessed key is none: two records share it, or else one lacks it.
type refutedKey struct{ shared bool }

// number gives the events their ids, and moves an exported record whose key is taken to the unfit.
func (r *rowsReader) number(p *pass, result *layout.Result, report *Report) *refutedKey {
	l := r.layout
	if len(result.Unfit) > 0 && l.KeyMayChange() && !l.KeepsTwins() {
		return &refutedKey{}
	}
	n, timed := 0, l.ContentTellsTime()
	p.expect(result.Events)
	for i := range result.Events {
		event := &result.Events[i]
		if line, clash := r.claimKey(event); clash && l.KeyMayChange() {
			return &refutedKey{shared: true}
		} else if clash {
			result.Unfit = append(result.Unfit, input.Bad{
				Line: event.Line, Text: result.Texts[i], Cause: fmt.Sprintf("the key %.60q is also that of another record, on line %d", event.Key, line),
				Advice: "an export has one row a record: name more columns in --key, or give --as history",
			})
			continue
		}
		var repeats uint32
		if timed {
			repeats = p.contents.CountAt(event.ID, event.Time)
		} else {
			repeats = p.contents.Count(event.ID)
		}
		if repeats > 0 && r.table.Says.Once {
			report.skip("delivered twice", 1)
			continue
		}
		if l.Finish(event, repeats); n < i {
			result.Events[n] = *event
		}
		n++
	}
	result.Events = result.Events[:n]
	return nil
}

func (r *rowsReader) claimKey(event *schemas.Event) (line int64, clash bool) {
	if r.layout.Source.Kind != schemas.SourceExport || r.layout.MadeKey {
		return 0, false
	}
	key, content := xxh3.HashString(event.Key.Key()), xxh3.Hash(event.ID[:])
	holder, taken := r.keys[key]
	if !taken {
		r.keys[key] = keyHolder{content, event.Line}
	}
	return holder.line, taken && (holder.content != content || !r.layout.KeepsTwins())
}

func (r *rowsReader) take(p *pass, result *layout.Result, report *Report) error {
	p.note(result.Found)
	for why, n := range result.Batch.Skipped {
		report.skip(why, n)
	}
	all := slices.Concat(result.Batch.Bad, result.Unfit)
	slices.SortFunc(all, func(a, b input.Bad) int { return cmp.Compare(a.Line, b.Line) })
	for _, bad := range all {
		if !r.layout.Quotable() {
			bad.Text = ""
		}
		r.firstBad = cmp.Or(r.firstBad, bad)
		if err := p.reject(bad, report); err != nil && (p.rejects != nil || r.unfit == nil && !slices.ContainsFunc(result.Unfit, sameLine(bad))) {
			return err
		} else if err != nil {
			r.unfit, p.void = cmp.Or(r.unfit, err), true
			break
		}
	}
	return p.store(result.Events, report)
}

func sameLine(bad input.Bad) func(input.Bad) bool {
	return func(other input.Bad) bool { return other.Line == bad.Line }
}

func (r *rowsReader) settle(all []fileReader, report *Report) error {
	l := r.layout
	if report.Format, report.Table = r.table.Format, r.table.Name; l == nil {
		report.Warnings = slices.Concat(report.Warnings, r.table.Notes, []string{"the file has no rows"})
		return nil
	}
	var fallback dates.Order
	for _, other := range all {
		if other, ok := other.(*rowsReader); ok && other.layout != nil && other.source().Entity == l.Source.Entity {
			fallback = cmp.Or(fallback, other.layout.DateOrder())
		}
	}
	same, ambiguous := l.Settle(fallback)
	switch {
	case !same:
		return errAgain
	case r.unfit != nil || ambiguous != nil:
		return cmp.Or(r.unfit, ambiguous)
	case report.Added+report.Duplicates+report.Skipped[ofPurged] == 0:
		return badRow(report.File, r.firstBad, "no other row is good either")
	case l.Source.Full && report.Rejected > 0:
		return badRow(report.File, r.firstBad, "a record left out of a --full export would count as deleted, so mend the row or leave --full out")
	}
	source := l.Source
	report.As, report.Entity, report.Key, report.Time, report.Actor = source.Kind, source.Entity, source.Key, source.Time, source.Actor
	report.Zone, report.RowNumber, report.Columns = source.Zone, source.RowNumber, source.Columns
	report.Guessed, report.NewestFirst, report.Warnings = l.Guessed, l.NewestFirst, append(report.Warnings, l.Warnings()...)
	report.Full, report.Map = source.Full, source.Map
	if source.Kind == schemas.SourceExport {
		report.At = new(time.UnixMicro(l.At).UTC())
	}
	return nil
}
