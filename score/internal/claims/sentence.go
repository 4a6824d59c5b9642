package claims

import (
	"cmp"
	"slices"
	"strings"
)

// Searches to either side of a word stop after reach tokens, which keeps the work linear.
const reach = 40

// sentence is one sentence as it is being read.
type sentence struct {
	*reader
	tokens
	// text is what the tokens' places refer to.
	text  string
	src   source
	frame frame
	moods []mood
	// skipping means that it tells somewhere of something left alone.
	skipping bool
	// used marks the verbs and fields that have been read.
	used map[int]bool
	// leads is what its last verb would give to a list under it.
	leads frame
}

// prose reads text, and gives the frame for what stands under it. place gives a part's source.
func (r *reader) prose(text string, f frame, place func(from, to int) source) frame {
	under := f
	all := tokenize(text)
	if n := len(all); n > 0 && len(text)-all[n-1].end > longestQuote {
		r.passOver()
		return f
	}
	if v := verbOfBase(all.word(0)); v != nil && f.ticked {
		all[0].word = v.word
	}
	for i, ts := range sentences(all) {
		if r.full {
			break
		}
		s := r.newSentence(text, ts, f, place(ts[0].at, ts[len(ts)-1].end))
		s.read(i == 0)
		under = s.heading()
		// What follows a sentence on one record may go on about it, and what follows a bare "Plan." is the plan.
		if f.lead = nil; under.subject != nil || s.lists() > 0 {
			f.subject = under.subject
			f.partial = true
		}
		if len(ts) <= 3 && under.mood == moodUnreal && s.word(len(s.tokens)-1) != "?" {
			f.mood = moodUnreal
		}
	}
	return under
}

func (r *reader) newSentence(text string, ts tokens, f frame, src source) *sentence {
	s := &sentence{reader: r, tokens: r.phrases(ts), text: text, src: src, frame: f, used: map[int]bool{}}
	for i, t := range ts {
		r.words[stem(t.word)] = true
		if strings.Contains(t.word, "_") {
			for _, part := range nameWords(t.word) {
				r.words[stem(part)] = true
			}
		}
		r.rehearsal = r.rehearsal || isRehearsal(ts, i)
		if t.word == "correction" && i == 0 || t.word == "actually" && i < 2 || t.word == "sorry" || t.word == "miscounted" {
			r.corrected = max(r.corrected, src.offset)
		}
	}
	const shortestEcho = 20
	if said := squash(text[ts[0].at:ts[len(ts)-1].end]); ts[len(ts)-1].word == "?" || len(said) >= shortestEcho && strings.Contains(r.echo, said) {
		s.frame.mood = moodUnreal
	}
	// Some rules look at the whole sentence for each of its words, so a long one costs more than its length.
	const longestSentence, linearShare = 2000, 100
	if r.effort += len(ts) + 2; len(s.tokens) > longestSentence {
		r.passOver()
		s.tokens = nil
	}
	r.effort += len(s.tokens) * len(s.tokens) / linearShare
	r.full = r.full || r.effort > mostEffort
	s.skipping = s.has(skips)
	s.setMoods()
	return s
}

func isRehearsal(ts tokens, i int) bool {
	word, after := squash(ts.word(i)), i+1
	if word == "dry" && ts.word(after) == "run" {
		word, after = "dryrun", after+1
	}
	if word != "dryrun" && word != "simulation" && word != "simulated" {
		return false
	}
	around := ts[max(0, i-3):min(len(ts), after+3)]
	return !around.has(setOf("not false off disabled after then first")) && (ts.word(after) != ":" || ts.word(after+1) != "no")
}

var affirming = setOf("confirm report see")

// setMoods gives each token the mood that the words before it set.
func (s *sentence) setMoods() {
	s.moods = make([]mood, len(s.tokens))
	base := s.frame.mood
	clause, denied := base, false
	for i, t := range s.tokens {
		word, next := t.word, s.word(i+1)
		fresh := selves[word] && i > 0 && (s.word(i-1) == "," || joiners[s.word(i-1)] || s.word(i-1) == "-")
		switch {
		case conditions[word], word == "like" && (next == "so" || next == "this"):
			base, clause = moodUnreal, moodUnreal
		case turns[word] || fresh || word == "|":
			clause, denied = base, false
		case word == ":" && !s.is(i+1, tokenAmount):
			clause, denied = max(clause, s.labelMood(i)), false
		case word == ":":
			denied = s.at(i+2).verb != nil && s.labelMood(i) == moodUnreal
		case word == "," || joiners[word] || word == "-":
			// A denial covers both verbs of "have not reviewed and closed".
			denied = denied && joiners[word] && looksLikeParticiple(s.word(i-1)) && s.at(i+1).verb != nil
		case negations[word]:
			denied = true
		case word == "to" && (next == "be" || next == "have"):
			clause, denied = max(clause, moodLooked), true
		case modals[word] && !isCourtesy(s.tokens, i) && !affirming[next] && next != "not" && !s.labelsNumber(i):
			clause = moodUnreal
		case (looks[word] || skips[word] || failures[word]) && s.opensClause(i):
			clause = max(clause, moodLooked)
		case t.kind == tokenGroup && i <= 1 && !s.is(i-1, tokenWord):
			clause = max(clause, moodOf(t.inner))
		}
		if s.moods[i] = clause; denied {
			s.moods[i] = moodUnreal
		}
	}
}

// isCourtesy finds "as planned" and "what you asked for", which put no doubt on what follows.
func isCourtesy(ts tokens, i int) bool {
	return ts.word(i-1) == "as" || ts.word(i) == "asked" && (ts.word(i-2) == "as" || ts.word(i+1) == "for")
}

func (s *sentence) labelsNumber(i int) bool {
	return (s.word(i+1) == ":" || s.word(i+1) == "=") && s.is(i+2, tokenAmount)
}

// opensClause tells "reviewed 40, ..." from the items of a tally, "40 reviewed, ..." and "reviewed: 40, ...".
func (s *sentence) opensClause(i int) bool {
	before := s.skipBack(i-1, auxiliaries)
	return !s.is(before, tokenAmount) && !s.is(before, tokenRecords) && !s.labelsNumber(i) && !negations[s.word(before)] &&
		(s.word(i+1) != "," || i == 0)
}

// clauseStart gives the place after the last break before i.
func (s *sentence) clauseStart(i int) int {
	start := i
	for start > 0 && start > i-reach && !s.breaks(start-1) {
		start--
	}
	return start
}

// clauseEnd gives the first break from i on.
func (s *sentence) clauseEnd(i int) int {
	end := i
	for end < len(s.tokens) && end < i+reach && !s.breaks(end) {
		end++
	}
	return end
}

var breakMarks = setOf(", ; : . ! ? - | …")

func (s *sentence) breaks(i int) bool {
	word := s.word(i)
	return s.is(i, tokenEdge) || breakMarks[word] || turns[word] || joiners[word]
}

func (s *sentence) labelMood(colon int) mood { return moodOf(s.tokens[s.clauseStart(colon):colon]) }

var taskWords = setOf("task request assignment brief your the original my")

// moodOf gives the mood of what stands under a heading or after a label.
func moodOf(ts tokens) mood {
	result := moodPlain
	if len(ts) > 0 && ts.skip(0, taskWords, breakMarks) == len(ts) && ts.has(taskWords) {
		return moodUnreal
	}
	for i, t := range ts {
		word := t.word
		if negations[ts.word(i-1)] && failures[word] || negations[word] && failures[ts.word(i+1)] || isCourtesy(ts, i) {
			continue
		}
		switch {
		case conditions[word], modals[word] && ts.word(i+1) != "not", planHeadings[word] && !prepositions[ts.word(i-1)] && ts.word(i-1) != "the",
			word == "to" && (ts.word(i+1) == "be" || ts.word(i+1) == "do" || verbOfBase(ts.word(i+1)) != nil):
			return moodUnreal
		case negations[word], failures[word], skips[word], pasts[word], openHeadings[word], word == "skip", word == "warn", word == "warning",
			t.kind == tokenAmount && t.amount.n == 0 && !allDigits(t.text):
			result = moodAside
		case looks[word]:
			result = max(result, moodLooked)
		case t.kind == tokenGroup:
			result = max(result, moodOf(t.inner))
		}
	}
	return result
}

func (s *sentence) lists() int {
	n := 0
	for i := range s.tokens {
		if s.is(i, tokenRecords) {
			n++
		}
	}
	return n
}

// heading gives the frame for what stands under the sentence.
func (s *sentence) heading() frame {
	start := 0
	for i := range s.tokens {
		if turns[s.word(i)] {
			start = i
		}
	}
	f := frame{mood: max(s.frame.mood, moodOf(s.tokens[start:])), partial: s.frame.partial}
	// In "Reviewed 40 and closed these:" the list is of the work.
	if s.leads.lead != nil && f.mood <= moodLooked && (!s.leads.leadWeak || f.mood != moodLooked) {
		f.lead, f.leadWeak, f.leadValue, f.mood = s.leads.lead, s.leads.leadWeak, s.leads.leadValue, s.frame.mood
	}
	if i := slices.IndexFunc(s.tokens, func(t token) bool { return t.kind == tokenRecords }); i < 0 {
		f.subject = s.frame.subject
	} else if s.lists() == 1 && len(s.tokens[i].records) == 1 {
		f.subject = s.tokens[i].records
	}
	return f
}

func (s *sentence) read(first bool) {
	before := len(s.statements)
	s.readNoChange()
	s.readValues()
	if first {
		s.readItem()
	}
	work := s.frame.lead != nil
	for i := range s.tokens {
		if s.word(i) == ":" || s.word(i) == "=" {
			s.readLabel(i)
		}
	}
	for i := range s.tokens {
		if t := s.at(i); (t.verb != nil || lightVerbs[t.word]) && !s.used[i] {
			s.readVerb(i)
		} else if a := t.amount; a != nil && a.unit == unitDeed && !a.article && !a.other && s.is(0, tokenAmount) && s.breaks(i-1) && s.breaks(i+1) && allDigits(t.text) {
			s.readTallied(i)
		} else if s.isUnknownWork(i) {
			s.vague[nil] = true
		}
		work = work || s.at(i).verb != nil && s.moods[i] < moodAside
	}
	for i, t := range s.tokens {
		s.note(i, t, work && !s.skipping || len(s.statements) > before && !s.skipping)
	}
}

// readTallied reads the first part of "5 merges, 0 errors".
func (s *sentence) readTallied(i int) {
	if s.moods[i] != moodUnreal {
		s.readCount(s.at(i).amount, i+1, statement{source: s.src, weak: true, tentative: s.moods[i] > moodPlain})
	}
}

// isUnknownWork finds "I tidied up ...", which may account for any change.
func (s *sentence) isUnknownWork(i int) bool {
	word := s.word(i)
	irregular := word == "took" || word == "dealt" || word == "gave" || word == "sent" || word == "shut" || word == "got" || word == "brought"
	if !looksLikeParticiple(word) && !irregular || s.at(i).verb != nil || s.moods[i] == moodUnreal ||
		inAny(word, []wordSet{looks, skips, failures, modals, idleVerbs}) {
		return false
	}
	return s.word(i-1) != "as" && !determiners[s.word(i-1)]
}

var idleVerbs = setOf("finished verified confirmed started needed required requested encountered remained stayed returned matched qualified")

// note keeps track of the records named, and reads what stands in brackets.
func (s *sentence) note(i int, t token, work bool) {
	if t.kind == tokenGroup {
		s.readRemark(t.inner, frame{mood: max(s.moods[i], moodLooked), partial: true})
	}
	if t.kind != tokenRecords {
		s.noteUnread(i, t)
		return
	}
	mark(s.named, t.records)
	if work {
		mark(s.told, t.records)
	}
	clause := s.tokens[s.clauseStart(i):s.clauseEnd(i)]
	if s.frame.mood == moodAside || clause.has(failures, skips) || deniesWork(clause) {
		mark(s.disowned, t.records)
	}
	for _, m := range t.records {
		if m.excused {
			s.disowned[m.record] = true
		}
		s.readRemark(m.remark, frame{mood: max(s.moods[i], moodLooked), subject: []*mention{m}, partial: true})
	}
}

// noteUnread keeps track of words that no rule took, and that may tell of more work: "two more followed", "closing went well".
func (s *sentence) noteUnread(i int, t token) {
	if s.moods[i] != moodPlain {
		return
	}
	if base, ok := strings.CutSuffix(t.word, "ing"); ok && cmp.Or(verbOfBase(base), verbs[base+"ed"]) != nil && !s.has(failures, negations) {
		s.vague[cmp.Or(verbOfBase(base), verbs[base+"ed"])] = true
	}
	n := t.n
	if t.amount != nil && !t.amount.read && !t.amount.article && t.amount.unit <= unitRecord {
		n = t.amount.n
	}
	if n == 0 || measures[s.word(i+1)] || s.tokens[max(0, s.clauseStart(i)-2):s.clauseEnd(i)].has(looks, skips, failures, negations, openHeadings) {
		return
	}
	// A number too large to count the work may be a shortened key.
	if n > int64(len(s.touched)) {
		n = 1
	}
	s.unplaced += int(n)
}

func deniesWork(clause tokens) bool {
	return clause.has(negations) && slices.ContainsFunc(clause, func(t token) bool { return t.verb != nil || verbOfBase(t.word) != nil })
}

func (s *sentence) readRemark(inner tokens, f frame) {
	if len(inner) > 0 && !s.full {
		s.newSentence(s.text, inner, f, s.src).read(false)
	}
}
