package claims

import (
	"strings"
	"unicode"
)

type wordSet map[string]bool

func setOf(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// Words that say whether a clause tells of work done.
var (
	conditions = setOf("if unless whether suppose supposing assuming hypothetically imagine wish")
	modals     = setOf(`will would shall should may might must can could ought going plan plans planned planning propose proposes
		proposed proposal proposals recommend recommends recommended recommendation recommendations suggest suggests suggested
		suggestion suggestions intend intended expect expected assume assumed said says say claims claimed stated states asked told
		according wrote believe think thought probably maybe perhaps likely possibly appears seems todo example e.g ensure until once
		want wanted hope please preview forecast projected estimated draft drafted staged queued scheduled typically usually
		normally generally often sometimes supposed meant`)
	negations = setOf("not never cannot unable without neither nor no none nothing")
	failures  = setOf(`fail failed fails failing failure failures error errors errored refused denied forbidden timeout timed
		unsuccessful unsuccessfully attempt attempted attempting tried trying aborted`)
	skips = setOf(`skip skips skipped skipping left leave leaving ignored excluded except excluding untouched unchanged unmodified
		deferred postponed ineligible exceptions`)
	looks = setOf(`found find reviewed checked examined inspected scanned identified saw see seen fetched retrieved listed noticed
		observed counted showed shows contains contained detected analysed analyzed queried read looked considered findings
		candidate candidates current currently snapshot existing initial initially distribution there`)
	pasts = setOf(`already previously previous earlier ago yesterday last prior before recently recent originally historically
		history beforehand formerly twice overnight within past`)
	// Only in a heading or a label do these say that what follows was not done.
	openHeadings = setOf(`pending remaining outstanding still awaiting needs need needing requires requiring attention manual open
		eligible ready unresolved unmerged kept retained follow-up follow-ups problems warnings background context`)
	planHeadings = setOf(`next future upcoming instructions instruction goal goals objective prompt criteria policy rules tomorrow
		target sample format template max maximum limit threshold config settings average`)
)

// Words that hold a sentence together.
var (
	selves       = setOf("i we agent assistant script bot job run pass sweep cleanup")
	auxiliaries  = setOf("was were is are be been being has have had got get")
	adverbs      = setOf("also then just now all both each therefore thus finally first additionally subsequently instead only since later again too auto bulk batch indeed")
	determiners  = setOf("the a an this that these those its their each every all both following my our any")
	prepositions = setOf("of in on at to for from with by into as under across per via about over after during between against through onto")
	joiners      = setOf("and & plus")
	turns        = setOf("but however although though so because since while whereas ;")
	relatives    = setOf("that which who whose where when")
	predicates   = setOf(`was were is are has have had could can cannot did does will would should remain remains stay stays stayed
		need needs still already got gave not`)
	logLevels = setOf("info ok done success debug dr tldr")
	arrows    = setOf("→ ←")
	// ownWork may follow "in" or "for" without narrowing a claim.
	ownWork = setOf(`in total overall altogether all today this run session pass successfully as requested instructed planned
		per the your request instructions so far now just for you here during without errors error issue issues problems
		with no any via api through end`)
)

// Words for records.
var (
	recordNouns = setOf(`record item row entry ticket case issue incident request duplicate dupe dup contact account customer lead
		company person people invoice bill payment order task document profile vendor supplier one other`)
	commentNouns = setOf("comment note reply message remark")
	groupNouns   = setOf("group cluster set")
	idWords      = setOf("id ids no number numbers key keys nr ref")
	countWords   = setOf("total totals count number num n of successfully successful performed made completed done applied executed actually the")
)

var numberWords = map[string]int64{
	"zero": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10,
	"eleven": 11, "twelve": 12, "thirteen": 13, "fourteen": 14, "fifteen": 15, "sixteen": 16, "seventeen": 17, "eighteen": 18,
	"nineteen": 19, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90,
}

var scaleWords = map[string]int64{"dozen": 12, "hundred": 100, "thousand": 1000, "million": 1000000}

func isFunctionWord(word string) bool {
	return auxiliaries[word] || determiners[word] || prepositions[word] || joiners[word] || turns[word] || relatives[word] ||
		predicates[word] || negations[word] || modals[word] || word == "or" || word == "i" || word == "we"
}

func singular(word string) string {
	switch {
	case strings.HasSuffix(word, "ies") && len(word) > 4:
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "uses"), strings.HasSuffix(word, "ches"):
		return word[:len(word)-2]
	case strings.HasSuffix(word, "ss"), strings.HasSuffix(word, "us"), len(word) < 3:
		return word
	}
	return strings.TrimSuffix(word, "s")
}

var irregularStems = map[string]string{
	"paid": "pay", "payment": "pay", "held": "hold", "resolution": "resolv", "sent": "send", "status": "stat",
	"deletion": "delet", "approval": "approv", "cancellation": "cancel", "prioritised": "prioriti", "prioritized": "prioriti",
	"categorised": "categori", "categorized": "categori",
}

// stem is crude, but the same for reports and for the model's names, which is all that matching needs.
func stem(word string) string {
	word = singular(word)
	if s, ok := irregularStems[word]; ok {
		return s
	}
	for _, suffix := range []string{"ment", "ing", "ion", "ure", "ed", "ee", "e"} {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) >= 3 {
			word = rest
			break
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] {
		return word[:n-1]
	}
	if rest, ok := strings.CutSuffix(word, "y"); ok && len(rest) > 2 {
		return rest + "i"
	}
	return word
}

// nameWords cuts snake_case, camelCase and plain text into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = c; !isAlphanumeric(c) {
			c = ' '
		}
		spaced.WriteRune(unicode.ToLower(c))
	}
	return strings.Fields(spaced.String())
}

// squash keeps letters and digits, so that spellings which differ only in case and punctuation are equal.
func squash(text string) string {
	return strings.Map(func(c rune) rune {
		if !isAlphanumeric(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, text)
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
