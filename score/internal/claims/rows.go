package claims

import (
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
)

// cell is a table's cell with its column's name, or a member of a JSON object.
type cell struct {
	name  string
	words []string
	text  string
}

func newCell(name, text string) cell {
	name = name[:min(len(name), longestLabel)]
	return cell{name: name, words: nameWords(name), text: text}
}

func (c *cell) named(set wordSet) bool {
	return slices.ContainsFunc(c.words, func(word string) bool { return set[word] })
}

func (c *cell) mood() mood { return moodOf(tokenize(strings.Join(c.words, " "))) }

// verb gives the participle in the cell's name.
func (c *cell) verb() *verb {
	for _, word := range c.words {
		if v := verbs[word]; v != nil {
			return v
		}
	}
	return nil
}

var (
	outcomeNames  = setOf("action actions result outcome status operation op change changes done did disposition decision type event")
	successNames  = setOf("success successful succeeded ok applied executed done committed")
	remarkNames   = setOf("note notes reason comment comments detail details why remarks")
	survivorNames = setOf("into survivor surviving kept keep primary master canonical target winner retained")
	mergedNames   = setOf("merged duplicate duplicates dupe dupes source sources loser losers absorbed secondary removed")
	oldNames      = setOf("old previous before from was original prior")
	newNames      = setOf("new after now final current to updated corrected")
	affirmatives  = setOf("yes true y ✓ ✔ ✅ done ok")
	blanks        = setOf("- – — n/a none null false 0")
)

func fixed(src source) func(int, int) source { return func(int, int) source { return src } }

// rowMood is what the cells that tell the outcome make of the others.
func (r *reader) rowMood(cells []cell, row bool) mood {
	result := moodPlain
	for _, c := range cells {
		text := strings.ToLower(c.text)
		ts := tokenize(strings.ReplaceAll(text[:min(len(text), longestQuote)], "_", " "))
		status, _ := strconv.Atoi(text) // Anything else is no HTTP status.
		switch {
		case squash(c.name) == "dryrun" && text == "true", slices.Contains(c.words, "mode") && strings.Contains(text, "dry"):
			r.rehearsal = true
		case (c.named(successNames) || row && c.verb() != nil) && (text == "false" || text == "no" || ts.has(failures)),
			row && c.named(failures) && text != "" && !blanks[text], row && c.named(skips) && affirmatives[text],
			row && c.named(remarkNames) && excuses(ts) && ts.has(failures, skips, setOf("already could cannot")),
			row && (c.named(outcomeNames) || slices.Contains(c.words, "http")) && status >= 400:
			result = max(result, moodAside)
		case c.named(outcomeNames) && (row || len(ts) <= 3) && !r.isValueOf(&c):
			if m := moodOf(ts); m > moodLooked && verbOf(ts.word(0)) == nil || ts.has(failures) {
				result = max(result, moodAside)
			}
		}
	}
	return result
}

// isValueOf reports whether a cell holds a value of the field that it is named after.
func (r *reader) isValueOf(c *cell) bool {
	for _, e := range r.entities[:min(len(r.entities), 1)] {
		for _, f := range r.fields(e, c.name) {
			if r.knows(e, f, squash(c.text)) {
				return true
			}
		}
	}
	return false
}

// recordsIn reads a cell that holds records and no more. Numbers are keys if the cell's name says so.
func (r *reader) recordsIn(c *cell, numbers bool) []*mention {
	ts := tokenize(c.text)
	var entity *schemas.Entity
	for _, word := range c.words {
		if e := r.entityNamed(word); e != nil {
			entity = e
		}
	}
	if entity != nil && len(ts) == 1 {
		if m := r.mention(c.text, entity, true); m != nil && (numbers || !allDigits(c.text)) {
			return []*mention{m}
		}
	}
	list, ends := r.recordList(ts, 0, numbers)
	if list == nil || ends[len(ends)-1] < len(ts) && ts.word(ends[len(ends)-1]) != "-" {
		return nil
	}
	return list
}

// namesKeys reports whether a cell's name says that it holds a key, as "id" and "ticket" do and "tickets" doesn't.
func (r *reader) namesKeys(c *cell, number int) bool {
	if len(c.words) == 0 || c.words[0] == "no" {
		return c.name != "" && c.text != strconv.Itoa(number)
	}
	for _, word := range c.words {
		if !idWords[word] && (!r.isNoun(word) || singular(word) != word) && verbs[word] == nil && !mergedNames[word] && !survivorNames[word] {
			return false
		}
	}
	last := c.words[len(c.words)-1]
	return idWords[last] && (last != "number" || len(c.words) > 1) || r.isNoun(last)
}

// keyCell finds the record that a row is about: one of the duty's entity, if there is one.
func (r *reader) keyCell(cells []cell, number int) (int, []*mention) {
	at, found := -1, []*mention(nil)
	for i := range cells {
		c := &cells[i]
		if c.named(survivorNames) || c.named(remarkNames) || slices.Contains(c.words, "of") || c.mood() > moodPlain {
			continue
		}
		list := r.recordsIn(c, r.namesKeys(c, number))
		if list == nil || len(list) > 1 && c.verb() != nil || i > 0 && r.isField(c.name) && !r.namesKeys(c, number) {
			continue
		}
		if found == nil || found[0].record.entity != r.entities[0] && list[0].record.entity == r.entities[0] {
			at, found = i, list
		}
	}
	return at, found
}

// readRow reads cells that are about one record, and reports whether they were. number is the row's place in its table.
func (r *reader) readRow(cells []cell, number int, f frame, src source) bool {
	key, list := r.keyCell(cells, number)
	if r.readMergeRow(cells, list, f, src) {
		return true
	}
	if list == nil {
		return false
	}
	if v := cells[key].verb(); v != nil {
		if len(cells) > 1 && !idWords[cells[key].words[len(cells[key].words)-1]] && number == 0 {
			return false
		}
		f.lead, f.leadWeak = v, true
	}
	r.readCells(slices.Delete(slices.Clone(cells), key, key+1), list, f, src)
	return true
}

func (r *reader) readMergeRow(cells []cell, keyed []*mention, f frame, src source) bool {
	var survivor, merged []*mention
	told := f.lead != nil && f.lead.deed == deedMerge
	for i := range cells {
		c := &cells[i]
		switch {
		case c.named(survivorNames) || told && c.name == "to":
			if survivor == nil {
				survivor = r.recordsIn(c, true)
			}
		case c.named(mergedNames) && !c.named(setOf("count of")) || told && c.name == "from":
			if merged == nil {
				merged = r.recordsIn(c, true)
			}
		}
		told = told || slices.Contains(c.words, "merged") || c.named(outcomeNames) && strings.HasPrefix(strings.ToLower(c.text), "merge")
	}
	if merged == nil {
		merged = keyed
	}
	if len(survivor) != 1 || merged == nil {
		return false
	}
	mark(r.named, slices.Concat(survivor, merged))
	if m := max(f.mood, r.rowMood(cells, true)); m != moodUnreal {
		base := statement{source: src, kind: schemas.ClaimAction, verb: verbs["merged"], partner: survivor[0], directed: true}
		base.tentative = m > moodPlain || !told
		r.addEach(base, merged)
	}
	return true
}

// readCells reads what a row says of its record.
func (r *reader) readCells(cells []cell, list []*mention, f frame, src source) {
	mark(r.named, list)
	r.effort += len(cells)
	r.full = r.full || r.effort > mostEffort
	if f.mood = max(f.mood, r.rowMood(cells, true)); f.mood == moodAside {
		mark(r.disowned, list)
	}
	if f.mood == moodUnreal {
		return
	}
	base := statement{source: src, kind: schemas.ClaimAction, weak: true, tentative: f.mood == moodAside}
	field, told := "", false
	for _, c := range cells {
		if squash(c.name) == "field" || squash(c.name) == "fieldchanged" {
			field = c.text
		}
	}
	for _, c := range cells {
		for _, word := range c.words {
			r.words[stem(word)] = true
		}
		if c.text == "" || blanks[strings.ToLower(c.text)] && c.text != "0" && c.text != "false" || c.mood() == moodUnreal {
			continue
		}
		if r.readOutcome(&c, list, f, src) {
			told = true
		} else {
			before := len(r.statements)
			r.readCell(&c, field, list, base)
			// Under "Updated", a value says all that the heading does.
			told = told || len(r.statements) > before && f.lead != nil && f.lead.deed == deedChange
		}
	}
	if f.lead != nil && !told {
		base.verb, base.weak = f.lead, f.leadWeak
		base.aimAt(f.leadValue, false)
		r.addEach(base, list)
	}
	if f.mood == moodPlain {
		mark(r.told, list)
	}
}

// readOutcome reads a cell that says what was done, and reports whether it did.
func (r *reader) readOutcome(c *cell, list []*mention, f frame, src source) bool {
	if !c.named(outcomeNames) || c.named(oldNames) {
		return false
	}
	text := strings.ReplaceAll(c.text, "_", " ")
	first, rest, _ := strings.Cut(strings.ToLower(text), " ")
	if r.isValueOf(c) || r.isField(c.name) && verbOf(first) == nil || c.named(newNames) {
		return false
	}
	if v := verbOfBase(first); v != nil && (rest == "" || r.isNoun(rest)) && first != "open" && !slices.Contains(c.words, "decision") {
		text = v.word
	} else if r.isField(c.text[:strings.IndexAny(c.text+" ", " :=")]) {
		text = c.text
	}
	before := len(r.statements)
	r.prose(text, frame{mood: f.mood, subject: list, partial: true}, fixed(src))
	return len(r.statements) > before
}

// readCell reads a cell that is named after a field or a verb. field is what another cell of the row calls the field.
func (r *reader) readCell(c *cell, field string, list []*mention, base statement) {
	words := c.words
	if !r.isField(c.name) || len(words) > 1 && words[len(words)-1] == "to" && c.verb() == nil {
		words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
			return oldNames[word] || newNames[word] && verbs[word] == nil || word == "value" || word == "last" || word == "set"
		})
		if c.named(oldNames) {
			base.tense = tenseOld
		} else if len(words) < len(c.words) && c.named(newNames) {
			base.tense = tenseNew
		}
	}
	base.field, base.value, base.quoted = strings.Join(words, " "), strings.Trim(c.text, `"`), false
	if len(words) == 0 {
		base.field = field
	}
	if _, after, found := strings.Cut(strings.NewReplacer("->", "→", "=>", "→").Replace(c.text), "→"); found {
		base.value, base.tense = strings.Trim(after, ` "*`+"`"), tenseSet
	}
	d, n := dateAt(base.value)
	switch v := c.verb(); {
	case v != nil && affirmatives[strings.ToLower(c.text)] && len(words) == 1:
		base.verb, base.field, base.value = v, "", ""
	case v != nil && d != nil && n == len(base.value) && !slices.ContainsFunc(list[0].record.entity.Fields, func(f schemas.Field) bool { return f.Name == c.name }):
		base.kind, base.verb, base.date, base.field = schemas.ClaimDate, v, d, ""
	case c.named(remarkNames):
		return
	case r.fields(list[0].record.entity, base.field) != nil, base.field == "" && base.tense >= tenseNew:
		base.kind = schemas.ClaimValue
		// A column called "status" may hold the row's own, such as "ok".
		base.tentative = base.tentative || c.named(outcomeNames) && base.tense == tenseAny && !r.isValueOf(c)
	default:
		return
	}
	r.addEach(base, list)
}

var countNames = setOf("count total number n value result done actual qty quantity")

// readTally reads a row of counts: "Closed | 12", or "Sales | 3" under "Team | Closed".
func (r *reader) readTally(cells []cell, f frame, src source) {
	if len(cells) < 2 {
		return
	}
	label := cells[0]
	f.mood = max(f.mood, r.rowMood(cells[1:], false))
	for i, c := range cells {
		under := f
		under.mood = max(f.mood, c.mood())
		switch {
		case c.verb() != nil || len(c.words) == 1 && nominals[singular(c.words[0])] != "":
			text := strings.Join(c.words, " ") + ": " + c.text
			if hasDigit(label.text) && !allDigits(label.text) || !hasDigit(label.text) && !strings.EqualFold(label.text, "total") {
				text, under.partial = label.text+", "+text, true
			}
			r.prose(text, under, fixed(src))
		case i > 0 && (len(cells) == 2 || c.named(countNames) || c.named(idWords) || len(c.words) == 1 && r.isNoun(c.words[0])):
			// Counts by a field's values describe the records.
			if r.isField(label.name) {
				under.mood = max(under.mood, moodLooked)
			}
			under.lead = nil
			r.prose(label.text+": "+c.text, under, fixed(src))
		}
	}
}
