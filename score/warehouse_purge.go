package score

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"holdout/schemas/value"
	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
	"holdout/score/internal/store"
)

// Purged counts the rows that a purge changed, and the files that it rewrote.
type Purged struct {
	Rows  int `json:"rows"`
	Files int `json:"files"`
}

// Purge takes records out of this system's rows, and deletes the files that held them. Counts and scores stay.
// values are texts that identify the records, such as names and addresses; they go wherever they stand.
// Clients that have the warehouse open must open it again.
func (w *Warehouse) Purge(ctx context.Context, entity string, keys, values []string) (Purged, error) {
	at, err := w.locate()
	if err != nil || !at.store.Exists() || len(keys) == 0 {
		return Purged{}, err
	}
	db, err := duck.Open(ctx)
	if err != nil {
		return Purged{}, err
	}
	defer db.Close()
	p := newPurge(entity, keys, values)
	edits := map[string]store.Edit{}
	for _, table := range warehouse.Tables() {
		if set := p.edits(table); len(set) > 0 {
			edits[table.Name] = store.Edit{Where: "system = " + duck.Text(at.system), Set: set}
		}
	}
	done, err := at.store.Rewrite(ctx, db, edits, true)
	if err != nil {
		return Purged{}, fmt.Errorf("purge the warehouse %s: %w", at.store.Dir, err)
	}
	return Purged(done), nil
}

// purge holds pieces of SQL.
type purge struct {
	entity, keys string
	// mention and trace are patterns for a key as a word, and for one of the values. trace may be empty.
	mention, trace string
	// salt makes the name that a key gets, the same in every row and of no use for finding the key.
	salt string
}

// shortestTrace keeps a value such as "No" from blotting out every other record's too.
const shortestTrace = 4

func newPurge(entity string, keys, values []string) *purge {
	var quoted, traces []string
	for _, key := range keys {
		quoted = append(quoted, duck.Text(key))
	}
	for _, text := range values {
		if len(strings.TrimSpace(text)) >= shortestTrace {
			traces = append(traces, text)
		}
	}
	p := &purge{
		entity: duck.Text(entity), keys: "(" + strings.Join(quoted, ", ") + ")", salt: duck.Text(rand.Text()),
		mention: duck.Text(`(?:^|[^[:alnum:]]|\\[nrt])` + anyOf(keys) + `(?:$|[^[:alnum:]])`),
	}
	if len(traces) > 0 {
		p.trace = duck.Text("(?i)" + anyOf(traces))
	}
	return p
}

// anyOf matches the texts as they are, and as JSON and URLs spell them.
func anyOf(texts []string) string {
	var forms []string
	for _, text := range texts {
		exact := string(value.Text(text).AppendJSON(nil))
		exact = exact[1 : len(exact)-1]
		forms = append(forms, text, exact, strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(exact), url.PathEscape(text), url.QueryEscape(text))
	}
	// The longest goes first, so that none leaves the rest of another behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	forms = slices.Compact(forms)
	for i, form := range forms {
		forms[i] = regexp.QuoteMeta(form)
	}
	return "(?:" + strings.Join(forms, "|") + ")"
}

// edits gives the new value of each column that isn't known to be free of records' contents.
func (p *purge) edits(table warehouse.Table) map[string]string {
	if table.Name == "batches" {
		return nil
	}
	has := func(name string) bool {
		return slices.ContainsFunc(table.Columns, func(c warehouse.Column) bool { return c.Name == name })
	}
	ofEntity := "true"
	if has("entity") {
		ofEntity = "coalesce(entity = " + p.entity + ", true)"
	}
	set := map[string]string{}
	for _, column := range table.Columns {
		name := duck.Name(column.Name)
		gone := "regexp_matches(CAST(" + name + " AS VARCHAR), " + p.mention + ")"
		switch {
		case column.Shareable:
			continue
		case column.Key:
			set[column.Name] = fmt.Sprintf("CASE WHEN %s AND %s IN %s THEN 'purged-' || sha256(%s || %[2]s)[:12] ELSE %[2]s END", ofEntity, name, p.keys, p.salt)
			continue
		case table.Name == "actions" && column.Name == "changes":
			set[column.Name] = fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", p.changesRecord(), p.blot(p.otherChanges(), "JSON"), p.blot(name, "JSON"))
			continue
		case table.Name == "actions" && slices.Contains([]string{"path", "query", "body"}, column.Name):
			gone += " OR regexp_matches(path, " + p.mention + ") OR " + p.changesRecord()
		case has("key") && column.Type == "JSON":
			// In another record's values, a number or a word that equals the key is that record's own.
			gone = "false"
		case column.Type != "VARCHAR" && column.Type != "JSON" && column.Name != "answers":
			gone = "false"
		}
		if has("key") {
			gone += " OR " + ofEntity + " AND key IN " + p.keys
		}
		set[column.Name] = fmt.Sprintf("CASE WHEN %s THEN NULL ELSE %s END", gone, p.blot(name, column.Type))
	}
	return set
}

func (p *purge) isRecord() string {
	return fmt.Sprintf("(c->>'entity') = %s AND ((c->>'key') IN %s OR coalesce((c->>'merged_into') IN %[2]s, false))", p.entity, p.keys)
}

func (p *purge) changesRecord() string {
	return "len([1 FOR c IN json_extract(changes, '$[*]') IF " + p.isRecord() + "]) > 0"
}

func (p *purge) otherChanges() string {
	return "to_json([c FOR c IN json_extract(changes, '$[*]') IF NOT (" + p.isRecord() + ")])"
}

// blot replaces the values within a cell. One that is no longer of its type then is lost whole.
func (p *purge) blot(cell, kind string) string {
	switch {
	case p.trace == "":
		return cell
	case kind == "VARCHAR[]":
		return fmt.Sprintf("[regexp_replace(item, %s, '[purged]', 'g') FOR item IN %s]", p.trace, cell)
	case kind == "JSON" || kind == "VARCHAR":
		return fmt.Sprintf("TRY_CAST(regexp_replace(CAST(%s AS VARCHAR), %s, '[purged]', 'g') AS %s)", cell, p.trace, kind)
	}
	return cell
}
