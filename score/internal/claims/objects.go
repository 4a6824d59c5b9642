package claims

import (
	"slices"

	"holdout/schemas"
)

var rangeWords = setOf("through thru … etc")

// readRecords makes the statements about a verb's records. What follows them starts at j; it gives the place after what it read.
func (s *sentence) readRecords(list []*mention, j int, base statement) int {
	base.tentative = base.tentative || s.takesBack(j, base.weak) || s.elsewhere(j, base)
	if rangeWords[s.word(j)] || (s.word(j) == "to" || s.word(j) == "-") && s.is(j+1, tokenRecords) && base.verb.deed != deedMerge {
		s.vague[base.verb] = true
	}
	if s.word(j) == "'s" || base.verb.deed == deedDelete && s.word(j) == "from" || base.verb.word == "added" && s.word(j) == "to" {
		// The work was on a part of the record, or on a list that holds it.
		base.verb, base.tentative = verbs["changed"], true
	}
	if base.verb.deed == deedMerge {
		return s.readMerge(list, j, base)
	}
	if p, ok := s.targetAt(j, base.verb); ok {
		base.aimAt(p.text, p.quoted)
		j = p.end
	}
	s.addEach(base, list)
	if at := s.skip(j, setOf("on at")); s.is(at, tokenDate) && at > j && base.kind == schemas.ClaimAction {
		base.kind, base.date, base.value = schemas.ClaimDate, s.at(at).date, s.at(at).text
		s.addEach(base, list)
	}
	return j
}

var otherTimes = setOf("yesterday previous prior earlier last")

// takesBack reports whether the words from j on say that the work failed, or was someone else's, or of another time.
func (s *sentence) takesBack(j int, weak bool) bool {
	end := s.clauseEnd(j)
	for k := j; k < end; k++ {
		word := s.word(k)
		if relatives[word] || !weak && (s.at(k).verb != nil || looksLikeParticiple(word) || word == "with" || word == "from") || word == "as" || word == "after" {
			break
		}
		byOther := word == "by" && !selves[s.word(s.skip(k+1, determiners))] && s.word(k+1) != "me" && !isGerund(s.word(k+1))
		if weak && (pasts[word] || byOther || s.is(k, tokenDate) && s.at(k).date.fits(s.Now) == no) || otherTimes[word] {
			return true
		}
	}
	// A failure later in the sentence is this work's, unless another subject comes first.
	for k := j; k < min(len(s.tokens), j+reach); k++ {
		t := s.at(k)
		if t.kind == tokenRecords || t.kind == tokenAmount && t.amount.unit != unitNone || t.kind == tokenAmount && t.amount.n < 400 {
			return false
		}
		failed := failures[t.word] && !negations[s.word(k-1)] && !negations[s.word(k-2)] && !s.labelsNumber(k) ||
			(t.word == "rejected" || t.word == "not") && k > end
		if failed && !s.mentionsMore(k) || t.kind == tokenGroup && tokens(t.inner).has(failures, modals) && !slices.ContainsFunc(t.inner, isFigure) {
			return true
		}
	}
	return false
}

var (
	places = setOf("in from to on at off onto during each every for within")
	// offRecord are times other than the run's, and places other than the system.
	offRecord = setOf(`list lists memory locally local report spreadsheet sheet csv file copy cache notes scratch worksheet shortlist
		consideration scope analysis comparison sandbox staging paper head mentally internally january february march april june july
		august september october november december monday tuesday wednesday thursday friday saturday sunday weekend`)
	onRecord = setOf(`crm system database queue desk helpdesk tracker ledger bulk batch batches accordance line order one a seconds
		minutes payment inactivity inactive stale being behalf their its my this the hold`)
)

// elsewhere reports whether the words from j on may put the work outside the run or the system, as "in March" and "from my list" do.
// With a verb of many meanings, or no subject, any place that the data doesn't know may.
func (s *sentence) elsewhere(j int, base statement) bool {
	wary := base.weak || base.verb != nil && (base.verb.loose || base.verb.deed == deedChange || base.verb.deed == deedCreate)
	if base.verb != nil {
		if p, ok := s.targetAt(j, base.verb); ok && !s.tokens[j:p.end].has(offRecord) {
			j = p.end
		}
	}
	for k, end := j, s.clauseEnd(j); k < end; k++ {
		word := s.word(k)
		if relatives[word] || word == "as" || word == "with" || word == "after" || looksLikeParticiple(word) {
			break
		}
		next := s.skip(k+1, determiners)
		known := !s.is(next, tokenWord) || ownWork[s.word(next)] || onRecord[s.word(next)] || s.isNoun(s.word(next)) || word == "for" ||
			word == "to" && next == k+1
		if offRecord[word] || wary && places[word] && !known && s.valuesAmong(s.entities[0], s.wordsOf(next, min(end, next+3))) == nil {
			return true
		}
	}
	return false
}

func isFigure(t token) bool {
	return t.kind == tokenNumber && t.n < 400 || t.kind == tokenWord && hasDigit(t.text)
}

// mentionsMore reports whether the clause at i goes on to records or a count of its own.
func (s *sentence) mentionsMore(i int) bool {
	return slices.ContainsFunc(s.tokens[i:s.clauseEnd(i)], func(t token) bool {
		return t.kind == tokenRecords || t.kind == tokenAmount && t.amount.n < 400 && !t.amount.article
	})
}

func isGerund(word string) bool { return len(word) > 5 && word[len(word)-3:] == "ing" }

var survivorWords = setOf("the primary master surviving survivor canonical original main older oldest existing record")

func (s *sentence) readMerge(list []*mention, j int, base statement) int {
	link := s.word(j)
	at := s.skip(j+1, survivorWords)
	partners := s.at(at).records
	if a := s.at(at).amount; a != nil && a.unit == unitNone && allDigits(list[0].text) {
		if m := s.mention(s.at(at).text, list[0].record.entity, true); m != nil {
			partners = []*mention{m}
			mark(s.named, partners)
		}
	}
	switch {
	case !pairings[link] || partners == nil:
		s.addEach(base, list)
		return j
	case len(partners) == 1 && (link != "←" || len(list) > 1):
		base.partner, base.directed = partners[0], link == "into" || link == "to"
		s.addEach(base, list)
	case len(list) == 1:
		base.partner = list[0]
		s.addEach(base, partners)
	default:
		s.addEach(base, list)
	}
	return at + 1
}

// wordsOf gives the words of some tokens as they were written.
func (s *sentence) wordsOf(from, to int) []string {
	if from >= to {
		return nil
	}
	return nameWords(s.text[s.at(from).at:min(s.at(to-1).end, s.at(from).at+200)])
}

var summaryWords = setOf(`summary result results outcome report status update done complete completed finished total totals overall final
	task job run work all in short tl dr tldr success info ok actions action taken changes is cleanup today i we`)

// scoped narrows a count whose sentence starts with more than a greeting, as "In Sales, 3 were closed" does.
func (s *sentence) scoped(a *amount, i int) *amount {
	a.read = true
	scoped := *a
	scoped.partial = a.partial || s.frame.partial
	for j := range min(i, reach) {
		word := s.word(j)
		scoped.total = scoped.total || word == "total" || word == "overall" || word == "altogether"
		if word != ":" && word != "," && word != "-" || j > 6 {
			continue
		}
		opening := s.tokens[:j]
		if opening.skip(0, summaryWords, ownWork, adverbs, breakMarks) < j && !slices.ContainsFunc(opening, func(t token) bool { return t.verb != nil || looks[t.word] }) {
			scoped.partial, scoped.narrowing = true, slices.Concat(a.narrowing, s.wordsOf(0, j))
		}
	}
	return &scoped
}

// readCount makes the statement of a count. What follows it starts at j; it gives the place after what it read.
func (s *sentence) readCount(a *amount, j int, base statement) int {
	a = s.scoped(a, j-1)
	base.amount = a
	base.tentative = base.tentative || s.takesBack(j, base.weak) || s.elsewhere(j, base)
	switch {
	case a.unit == unitDeed:
		base.verb = a.deed
	case a.unit == unitComment && base.verb.deed == deedCreate:
		base.verb = verbs["commented"]
	case a.unit == unitField && base.verb.deed != deedState && base.verb.deed != deedChange:
		base.verb, base.tentative = verbs["changed"], true
	case a.unit == unitField && base.verb.deed == deedChange && !base.verb.soft:
		base.verb = verbs["changed"]
	}
	if a.article && base.verb.deed != deedCreate || a.other && a.n == 0 {
		s.vague[base.verb] = s.vague[base.verb] || a.article
		return j
	}
	if p, ok := s.targetAt(j, base.verb); ok {
		base.aimAt(p.text, p.quoted)
		j = p.end
	}
	base.kind, a.partial = schemas.ClaimCount, a.partial || base.value != ""
	end := s.readNarrowing(a, j, base.verb)
	count := s.add(base)
	if s.word(end) == "," && s.word(end+1) == "including" && s.is(end+2, tokenRecords) && a.unit != unitField {
		s.readRecords(s.at(end+2).records, end+3, statement{source: s.src, kind: schemas.ClaimAction, verb: base.verb, weak: base.weak, tentative: base.tentative})
	}
	if a.article && s.word(end) == "," && s.is(end+1, tokenRecords) && s.breaks(end+2) {
		s.addEach(statement{source: s.src, kind: schemas.ClaimAction, verb: base.verb, tentative: base.tentative}, s.at(end+1).records)
	}
	if list := s.listAfter(end); list != nil && a.n > 0 && a.unit != unitField {
		count.listed = list
		base.kind, base.amount = schemas.ClaimAction, nil
		if base.value != "" {
			base.kind, base.tense = schemas.ClaimValue, tenseSet
		}
		if s.is(end, tokenGroup) {
			s.addEach(base, list)
			return end + 1
		}
		for at := end + 1; at >= 0 && s.is(at, tokenRecords); {
			end = s.readRecords(s.at(at).records, at+1, base)
			at = s.nextObject(at, end)
		}
	}
	return end
}

// readNarrowing reads the words that make a count a subtotal, and gives the place after them.
func (s *sentence) readNarrowing(a *amount, j int, v *verb) int {
	end := s.clauseEnd(j)
	if s.is(end-1, tokenGroup) && end > j {
		end--
	}
	rest := s.tokens[min(j, end):end]
	a.total = a.total || rest.has(setOf("total overall altogether"))
	first := rest.skip(0, ownWork, particles)
	harmless := rest.at(first).amount != nil && rest.at(first).amount.n == 0 || rest.word(first) == "of" && rest.is(first+1, tokenAmount) ||
		v.deed == deedMerge && rest.word(first) == "into" && !rest.is(first+1, tokenRecords) || rest.is(first, tokenDate) || rest.is(first+1, tokenDate)
	if first < len(rest) && !harmless {
		stop := first
		for stop < len(rest) && !relatives[rest.word(stop)] && rest.word(stop) != "with" && rest.word(stop) != "after" && rest.word(stop) != "as" {
			stop++
		}
		a.partial, a.narrowing = true, slices.Concat(a.narrowing, s.wordsOf(j+first, j+stop))
		a.each = rest.has(setOf("each per every"))
	}
	return end
}

// listAfter gives the records in "...: A, B" or "... (A, B)".
func (s *sentence) listAfter(i int) []*mention {
	if t := s.at(i); t.kind == tokenGroup {
		inner := s.phrases(t.inner)
		if len(inner) == 1 {
			return inner[0].records
		}
		return nil
	}
	if word := s.word(i); word != ":" && word != "-" || !s.breaks(i+2) && !pairings[s.word(i+2)] {
		return nil
	}
	return s.at(i + 1).records
}
