package layout

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/rows"
	"holdout/internal/secret"
	"holdout/schemas"
)

// Only so many columns are tried as the key, the time or the actor.
const maxCandidates = 300

// sample is the start of a file, from which the columns' roles are guessed.
type sample struct {
	layout   *Layout
	rows     []rows.Row
	gaps     int // malformed rows among them
	firstBad error
}

func (s *sample) names() []string {
	return s.layout.profile.names[:min(maxCandidates, s.layout.profile.Width())]
}

func (s *sample) stats(name string) *stats { return s.layout.profile.columns[name] }

// texts gives a column's cells, with "" for those that are surely null.
func (s *sample) texts(name string) []string {
	texts, at := make([]string, len(s.rows)), -1
	nulls := s.layout.markers.inText(s.stats(name), 0)
	for i, row := range s.rows {
		if at < 0 || at >= len(row.Names) || row.Names[at] != name {
			at = slices.Index(row.Names, name)
		}
		if at < 0 {
			continue
		}
		if text := strings.TrimSpace(row.Cells[at].String()); s.layout.json || s.layout.markers.find(text)&nulls == 0 {
			texts[i] = text
		}
	}
	return texts
}

func (s *sample) rowIDs() []schemas.EventID {
	hasher := eventid.NewRows("", "", rows.UnnamedFirst)
	ids := make([]schemas.EventID, len(s.rows))
	for i, row := range s.rows {
		ids[i] = hasher.Row(row.Names, row.Cells, false)
	}
	return ids
}

func (s *sample) digest() string {
	var sum schemas.EventID
	for _, id := range s.rowIDs() {
		for i := range sum {
			sum[i] += id[i]
		}
	}
	if personal := s.layout.key.Personal(); personal.Active() {
		sum = personal.Seal(sum)
	}
	return sum.String()
}

// numbersRows reports whether a column counts up by one, from the start unless its name says what it is.
func (s *sample) numbersRows(name string) bool {
	byName, jumps, last := rowNumber.fits(name), 0, 0
	for i, text := range s.texts(name) {
		n, err := strconv.Atoi(text)
		if err != nil || i == 0 && !byName && (n < 0 || n > 1) {
			return false
		}
		if i > 0 && n != last+1 {
			jumps++
		}
		last = n
	}
	return jumps <= s.gaps && (byName || len(s.rows) >= 3)
}

// couldBeKey allows whole numbers, codes and short texts.
func (s *sample) couldBeKey(name string, texts []string) bool {
	st := s.stats(name)
	return st.counts[classNested]+st.counts[classBool] == 0 && 2*st.counts[classDate] < st.values() && !secret.Telling(name) &&
		(s.layout.treatment(name) != secret.Drop || idScore(name, s.layout.Source.Entity) >= conventionalID) &&
		(st.counts[classStyled] == 0 && !st.saw(sawPointFraction) && (st.counts[classDecimal] == 0 || !s.layout.json) || anyID.fits(name)) && (!rowNumber.fits(name) || !s.numbersRows(name) && name != rows.UnnamedFirst || st.counts[classInt] == 0) &&
		!slices.ContainsFunc(texts, func(text string) bool { return len(text) > 200 })
}

// isFirst reports whether no column but a row number comes before this one.
func (s *sample) isFirst(name string) bool {
	names := s.names()
	return name == names[0] || rowNumber.fits(names[0]) && name == names[1]
}

type keyChoice struct {
	name  string
	score int
}

// exportKeys gives the columns that tell all records apart, the likeliest key first.
func (s *sample) exportKeys() (choices []keyChoice) {
	ids := s.rowIDs()
	for _, name := range s.names() {
		texts, score := s.texts(name), idScore(name, s.layout.Source.Entity)
		// A quantity may differ on every row by chance, and so may a sentence.
		plausible := score > 0 || s.isFirst(name) || s.stats(name).counts[classInt] == 0 && !slices.ContainsFunc(texts, hasSpace)
		if !plausible || !s.couldBeKey(name, texts) || !tellsApart(texts, ids, score >= conventionalID) {
			continue
		}
		if score == 0 && s.isFirst(name) {
			score = 1
		}
		choices = append(choices, keyChoice{name, score})
	}
	slices.SortStableFunc(choices, func(a, b keyChoice) int { return cmp.Compare(b.score, a.score) })
	return choices
}

func hasSpace(text string) bool { return strings.Contains(text, " ") }

// tellsApart is lenient with a column that is named as the key: an export may hold a record twice, and a
// row without one is a bad row, not a reason to take another column.
func tellsApart(texts []string, ids []schemas.EventID, lenient bool) bool {
	seen, empty := make(map[string]schemas.EventID), 0
	for i, text := range texts {
		if text == "" {
			empty++
		} else if id, again := seen[text]; again && (!lenient || id != ids[i]) {
			return false
		}
		seen[text] = ids[i]
	}
	return empty == 0 || lenient && 2*empty < len(texts)
}

// previous gives for each row the one before it with the same key, or -1, and counts the distinct keys.
func (s *sample) previous(key []string) (previous []int, distinct int) {
	joined := make([]string, len(s.rows))
	for _, name := range key {
		for i, text := range s.texts(name) {
			joined[i] += text + "\x00"
		}
	}
	last := map[string]int{}
	for i, text := range joined {
		previous, last[text] = append(previous, last[text]-1), i+1
	}
	return previous, len(last)
}

// guessHistory gives the roles that the columns would have if the file were a history.
func (s *sample) guessHistory() roles {
	source := s.layout.Source
	r := roles{source.Key, source.Time, source.Actor}
	if source.Kind == schemas.SourceExport || s.layout.MadeKey {
		return r
	}
	if r.key == nil {
		r.key = s.historyKey()
	}
	previous, _ := s.previous(r.key)
	if r.time == "" {
		r.time = best(s.names(), func(name string) float64 { return s.timeScore(name, previous) })
	}
	if s.layout.options.Actor == nil {
		r.actor = best(s.names(), func(name string) float64 { return s.actorScore(name, r.key, previous) })
	}
	return r
}

// best gives the first name with the highest score, if that is above 0.
func best(names []string, score func(string) float64) (found string) {
	highest := 0.0
	for _, name := range names {
		if points := score(name); points > highest {
			found, highest = name, points
		}
	}
	return found
}

func points(condition bool, n float64) float64 {
	if condition {
		return n
	}
	return 0
}

func (s *sample) historyKey() []string {
	entity := historyFile.ReplaceAllString(s.layout.Source.Entity, "")
	if s.layout.table.Says.KeyByName {
		return s.keyByName(entity)
	}
	distinct, mostRepeating := map[string]int{}, 1
	for _, name := range s.names() {
		if idScore(name, entity) == 0 && !s.isFirst(name) || changeActor.fits(name) || eventID.fits(name) || name == s.layout.Source.Actor {
			continue
		}
		if texts := s.texts(name); s.couldBeKey(name, texts) && mostly(texts, func(text string) bool { return text != "" }) {
			if _, distinct[name] = s.previous([]string{name}); distinct[name] < len(s.rows) {
				mostRepeating = max(mostRepeating, distinct[name])
			}
		}
	}
	name := best(s.names(), func(name string) float64 {
		if distinct[name] == 0 {
			return 0
		}
		score := float64(min(idScore(name, entity), 4)) + points(s.isFirst(name), 1) - points(anyActor.fits(name), 2)
		if distinct[name] == len(s.rows) { // it may number the rows, not the records
			return score / 2
		}
		return score + 2*float64(distinct[name])/float64(mostRepeating)
	})
	if name == "" {
		return nil
	}
	return []string{name}
}

// keyByName takes a column that is named like the entity's own key, or else a first one that is named like any.
func (s *sample) keyByName(entity string) []string {
	name := best(s.names(), func(name string) float64 {
		score := idScore(name, entity)
		return points(score >= conventionalID || score > 0 && s.isFirst(name) && !eventID.fits(name), float64(score))
	})
	if name == "" {
		return nil
	}
	return []string{name}
}

// mostly allows for a few bad rows, which are to be reported as such.
func mostly(texts []string, good func(string) bool) bool {
	bad := 0
	for _, text := range texts {
		if !good(text) {
			bad++
		}
	}
	return bad*10 <= len(texts) || bad == 1 && len(texts) > 2
}

func (s *sample) timeScore(name string, previous []int) float64 {
	st, byName := s.stats(name), anyTime.fits(name) || changeTime.fits(name)
	if st.counts[classDate] == 0 && !byName {
		return 0
	}
	times, order := make([]int64, 0, len(s.rows)), cmp.Or(st.order(), s.layout.givenOrder())
	if !mostly(s.texts(name), func(text string) bool {
		date, ok := dates.Parse(text)
		micros, _ := date.Micros(order, time.UTC)
		if !ok && byName {
			micros, ok = dates.FromNumber(text, time.UTC)
		}
		times = append(times, micros)
		return ok
	}) {
		return 0
	}
	var steps, up, down float64
	for i, before := range previous {
		if before >= 0 {
			steps, up, down = steps+1, up+points(times[i] > times[before], 1), down+points(times[i] < times[before], 1)
		}
	}
	return 4 + points(changeTime.fits(name), 2) - points(otherTime.fits(name) || loadTime.fits(name), 3) - points(startTime.fits(name), 0.5) +
		points(up+down > 0, 2) + 2*max(up-down, down-up)/max(steps, 1)
}

func (s *sample) actorScore(name string, key []string, previous []int) float64 {
	if st := s.stats(name); slices.Contains(key, name) || st.values() == 0 || st.counts[classNested] > 0 {
		return 0
	}
	if !anyActor.fits(name) {
		return points(changeActor.fits(name), 2)
	}
	texts := s.texts(name)
	for i, before := range previous {
		if before >= 0 && texts[i] != texts[before] { // one that never changes is the record's owner
			return 1
		}
	}
	return 0
}

// unreadableTime names the column that would make the file a history, if only its times could be read.
func (s *sample) unreadableTime(r roles) string {
	if r.key == nil || r.time != "" && changeTime.fits(r.time) {
		return ""
	}
	for _, name := range s.names() {
		if r.time = name; changeTime.fits(name) && !changeActor.fits(name) && s.stats(name).values() > 0 && s.isHistory(r) && s.mostlyDigits(name) {
			return name
		}
	}
	return ""
}

func (s *sample) mostlyDigits(name string) bool {
	return mostly(s.texts(name), func(text string) bool { return text == "" || len(text) >= 5 && strings.ContainsAny(text, "0123456789") })
}

// isHistory tells a history from an export with a date and a reference to other records in it.
func (s *sample) isHistory(r roles) bool {
	if r.key == nil || r.time == "" || s.layout.MadeKey {
		return false
	}
	entity := s.layout.Source.Entity
	namedSo := historyFile.MatchString(s.layout.stem()) || s.layout.Source.Actor != "" || slices.ContainsFunc(s.names(), eventID.fits)
	previous, _ := s.previous(r.key)
	ids, changes := s.rowIDs(), false
	for i, before := range previous {
		changes = changes || before >= 0 && ids[i] != ids[before]
	}
	switch {
	case !changes || namedSo:
		return namedSo
	case s.layout.Source.Key != nil:
		return true
	}
	if keys := s.exportKeys(); len(keys) > 0 && keys[0].score >= conventionalID && idScore(r.key[0], entity) < 4 {
		return false
	}
	return idScore(r.key[0], entity) >= conventionalID || changeTime.fits(r.time) || r.actor != ""
}
