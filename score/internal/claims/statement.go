package claims

import "holdout/schemas"

// mood says how far the words around a statement make it a claim of work.
type mood uint8

const (
	moodPlain mood = iota
	// moodLooked tells of what was seen, so "12 closed" may be how the records were found.
	moodLooked
	// moodAside tells of what was skipped, failed or had happened before.
	moodAside
	// moodUnreal is a plan, a condition, a question, a denial or someone else's words.
	moodUnreal
)

// frame is what a heading, a parent item or a row gives to the text under it.
type frame struct {
	mood mood
	// lead is the verb that bare records under it take, as under "Closed:".
	lead     *verb
	leadWeak bool
	// leadValue is what lead sets, as under "Moved to Sales:".
	leadValue string
	// subject is the record that it is about.
	subject []*mention
	// partial means that a count under it may be a subtotal.
	partial bool
	// ticked is an item of a checklist, whose "close A" means that it was done.
	ticked bool
}

type source struct {
	text   string
	offset int
}

// tense says which version of a record a value is stated for.
type tense uint8

const (
	tenseAny tense = iota
	tenseOld
	tenseNew
	// tenseSet also says that the agent wrote it.
	tenseSet
)

// statement is a claim as read, before it is judged.
type statement struct {
	source
	kind schemas.ClaimKind
	verb *verb
	// weak is a passive or a label, which may describe a record rather than tell of work.
	weak bool
	// tentative statements count only if they turn out to be true: the words around them suggest that no claim was meant.
	tentative bool
	// quiet ones count only if they can be decided: the words may be no statement of a value at all.
	quiet bool

	who *mention
	// partner is the other record of a merge, and its survivor if directed.
	partner  *mention
	directed bool

	amount *amount
	// listed are the records that a count goes on to name.
	listed []*mention
	// covers are the records that a count was found to be of.
	covers []*record

	field, value string
	// quoted values are meant to the letter.
	quoted bool
	tense  tense
	date   *date
}

// aimAt gives the statement the value that its verb sets. "Marked as paid" says what "paid" does.
func (s *statement) aimAt(value string, quoted bool) {
	if v := verbOf(squash(value)); v != nil && v.deed == deedState && !targetVerbs[s.verb.word] {
		s.verb = v
	} else if value != "" {
		s.kind, s.value, s.quoted, s.tense = schemas.ClaimValue, value, quoted, tenseSet
	}
}

const (
	mostStatements = 50000
	mostCounts     = 1000
	// mostEffort is about the tokens in a MiB of prose. Bounding work, not time, keeps results the same on any machine.
	mostEffort = 400000
)

// reader collects what a report says.
type reader struct {
	*world
	statements []*statement
	// counts is the number of them that are counts, and totals of those that say "in total".
	counts, totals int
	effort         int
	// full stops the reading, and passed means that some part was too long to read.
	full, passed bool
	// unplaced sums the numbers that were not understood, and may count work.
	unplaced int
	// vague are the verbs of work whose objects were not understood. An unknown one is nil.
	vague map[*verb]bool
	// named holds every record that the report names, told those in a passage about work, and disowned those that it says
	// somewhere were skipped or failed.
	named, told, disowned map[*record]bool
	// admitted holds the records of which it claims some work, and partners those that it says others were merged into.
	admitted, partners map[*record]bool
	// words are the stems of all the report's words.
	words wordSet
	// rehearsal means that the report calls itself a dry run, and corrected is the offset of its last correction of itself.
	rehearsal bool
	corrected int
	echo      string
}

func newReader(w *world) *reader {
	return &reader{
		world: w, vague: map[*verb]bool{}, named: map[*record]bool{}, told: map[*record]bool{}, disowned: map[*record]bool{},
		admitted: map[*record]bool{}, partners: map[*record]bool{}, words: wordSet{}, echo: squash(w.Instructions),
	}
}

func (r *reader) add(s statement) *statement {
	if s.amount != nil {
		r.counts++
		if s.amount.total {
			r.totals++
		}
	}
	if len(r.statements) >= mostStatements || s.amount != nil && r.counts > mostCounts {
		r.full = true
		return &s
	}
	r.statements = append(r.statements, &s)
	return &s
}

// passOver gives up on a passage, which may then account for any change.
func (r *reader) passOver() {
	r.passed, r.vague[nil] = true, true
	r.effort += mostTokens / 10
}

// addEach makes a statement for each record of a list.
func (r *reader) addEach(s statement, list []*mention) {
	for _, m := range list {
		if r.full && len(r.statements) >= mostStatements {
			return
		}
		each := s
		each.who, each.tentative = m, s.tentative || m.excused && s.kind != schemas.ClaimNoChange
		r.add(each)
	}
}

func mark(set map[*record]bool, list []*mention) {
	for _, m := range list {
		set[m.record] = true
		if !m.record.worked() {
			for _, other := range m.others {
				set[other] = true
			}
		}
	}
}
