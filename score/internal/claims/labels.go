package claims

import (
	"slices"

	"holdout/schemas"
)

// readLabel reads "Records merged: 55" and "Tickets closed: A, B" around the colon at i.
func (s *sentence) readLabel(i int) {
	start := s.clauseStart(i)
	for j := i - 1; j > start; j-- {
		// In "closed=12 skipped=3" a label starts after the last value.
		if s.is(j-1, tokenAmount) && (s.word(j-2) == "=" || s.word(j-2) == ":") || s.word(j-2) == "=" {
			start = j
			break
		}
	}
	value := s.at(i + 1)
	if start == i || value.kind != tokenAmount && value.kind != tokenRecords || s.moods[i-1] == moodUnreal && s.moods[start] == moodUnreal {
		return
	}
	base, a, ok := s.label(start, i)
	if !ok {
		return
	}
	m := max(s.moods[start], moodOf(s.tokens[start:i]))
	if m == moodUnreal {
		return
	}
	base.tentative = base.tentative || m > moodPlain
	if value.kind == tokenRecords {
		if a.unit == unitComment {
			base.verb = verbs["commented"]
		}
		s.readBracketedCount(start, i, base)
		for at := i + 1; at >= 0 && s.is(at, tokenRecords); {
			at = s.nextObject(at, s.readRecords(s.at(at).records, at+1, base))
		}
		return
	}
	value.amount.read = true
	counted := *value.amount
	if counted.unit == unitNone {
		counted.unit, counted.entity, counted.deed, counted.field = a.unit, a.entity, a.deed, a.field
	}
	counted.total, counted.partial = a.total, counted.partial || a.partial
	counted.narrowing = slices.Concat(counted.narrowing, a.narrowing)
	if s.word(i) == "=" || s.word(i+3) == ":" {
		base.kind, base.amount = schemas.ClaimCount, &counted
		s.add(base)
		return
	}
	s.readCount(&counted, i+2, base)
}

// label reads the words before a colon: one verb, with nouns. Any other word makes it doubtful.
func (s *sentence) label(start, colon int) (statement, amount, bool) {
	base := statement{source: s.src, kind: schemas.ClaimAction, weak: true}
	var a amount
	at, nouns := -1, 0
	for j := start; j < colon; j++ {
		t := s.at(j)
		switch {
		case t.kind == tokenRecords || t.kind == tokenAmount || selves[t.word] && t.word != "run" || s.used[j]:
			return base, a, false
		case countWords[t.word] || idWords[t.word] || auxiliaries[t.word] || t.kind == tokenMark || t.word == "this" || t.word == "run":
			a.total = a.total || t.word == "total"
		case t.verb != nil:
			if base.verb != nil {
				a.narrow([]string{base.verb.word})
			}
			base.verb, at = t.verb, j
			if p, ok := s.targetAt(j+1, t.verb); ok {
				base.aimAt(p.text, p.quoted)
				j, a.partial = p.end-1, a.partial || base.value != ""
			}
		case t.kind == tokenGroup && len(t.inner) == 1 && t.inner[0].kind == tokenNumber:
		case s.takeNoun(s.tokens, j, &a):
			nouns++
		case t.kind == tokenGroup:
			a.narrow(nameWords(s.text[t.at:t.end]))
		default:
			a.narrow([]string{t.word})
			base.tentative = base.tentative || base.verb != nil && !targetVerbs[base.verb.word] || prepositions[t.word] && t.word != "to"
		}
	}
	switch {
	case base.verb == nil && a.unit == unitDeed:
		base.verb = a.deed
	case base.verb == nil && nouns == 0 && !a.partial && s.frame.lead != nil:
		base.verb = s.frame.lead
	case base.verb != nil && a.unit == unitComment && base.verb.deed == deedCreate:
		base.verb = verbs["commented"]
	}
	if base.verb != nil {
		for j := start; j < colon; j++ {
			s.used[j] = j == at || lightVerbs[s.word(j)] || s.at(j).verb != nil
		}
	}
	return base, a, base.verb != nil
}

// readBracketedCount reads a label such as "Closed tickets (5)", which stands from start to end.
func (s *sentence) readBracketedCount(start, end int, base statement) bool {
	const longest = 6
	inner := tokens(s.at(end - 1).inner)
	if end-start > longest || len(inner) != 1 || !inner.is(0, tokenNumber) {
		return false
	}
	for j := start; j < end; j++ {
		s.used[j] = false
	}
	label, a, ok := s.label(start, end)
	if a.n = inner[0].n; ok {
		label.kind, label.amount = schemas.ClaimCount, &a
		label.tentative = label.tentative || base.tentative || moodOf(s.tokens[start:end]) > moodPlain
		a.partial = a.partial || s.frame.partial
		s.add(label)
	}
	return ok
}

var pointers = setOf("list below here are is were as follows details what")

// readLead notes the verb of a sentence that may head a list, as "I closed these tickets:" does.
func (s *sentence) readLead(i int, v voice) {
	s.leads = frame{}
	words, value := s.tokens[:min(len(s.tokens), reach)], ""
	target := s.skip(i+1, determiners)
	if s.is(target, tokenAmount) || s.isNoun(s.word(target)) {
		target++
	}
	if p, ok := s.targetAt(target, s.at(i).verb); ok && s.skip(p.end, breakMarks) == len(s.tokens) {
		words, value = words[:min(len(words), target)], p.text
	}
	for j, t := range words {
		word := t.word
		plain := t.kind == tokenAmount || t.kind == tokenMark || t.kind == tokenGroup || s.isNoun(word) || idWords[word] || word == "pairs" || word == "into" ||
			groupNouns[singular(word)] || inAny(word, []wordSet{determiners, auxiliaries, adverbs, selves, pointers, ownWork, countWords, particles})
		if t.kind == tokenRecords || j != i && !plain && (j > i && !v.own && !s.is(i+1, tokenAmount) || j < i && j >= s.clauseStart(i)) {
			return
		}
	}
	if object := s.at(s.skip(i+1, determiners, particles)); value == "" && object.kind == tokenWord && !s.isNoun(object.word) && !s.isNoun(s.word(i+3)) && v.own && object.word != "as" ||
		object.amount != nil && object.amount.unit == unitField {
		return
	}
	verb := s.at(i).verb
	if a := s.at(i + 1).amount; a != nil && a.unit == unitComment {
		verb = verbs["commented"]
	}
	s.leads = frame{lead: verb, leadValue: value, leadWeak: !v.own && !s.is(i+1, tokenAmount)}
}

// readItem gives the heading's verb to an item that starts with records.
func (s *sentence) readItem() {
	f := s.frame
	if f.lead == nil || f.mood == moodUnreal || !s.is(0, tokenRecords) {
		return
	}
	for i := range s.tokens {
		// The item says for itself what was done.
		v := s.at(i).verb
		if v != nil && (v.deed != deedState || i <= 2 || v.stem == f.lead.stem) && !s.datedAt(i) && !pasts[s.word(i-1)] && !s.tokens[i:s.clauseEnd(i)].has(pasts) {
			return
		}
	}
	base := statement{source: s.src, kind: schemas.ClaimAction, verb: f.lead, weak: f.leadWeak}
	base.tentative = f.mood == moodAside || excuses(s.tokens) || s.has(modals, setOf("kept"))
	base.aimAt(f.leadValue, false)
	s.readRecords(s.at(0).records, 1, base)
}
