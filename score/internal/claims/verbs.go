package claims

import "strings"

// deed is the sort of trace that a verb's work leaves.
type deed uint8

const (
	deedChange deed = iota
	// deedState shows as a value or a field that is named like the verb.
	deedState
	deedMerge
	deedDelete
	deedCreate
	deedComment
)

// verb is a past participle that tells of work.
type verb struct {
	word, stem string
	deed       deed
	// loose verbs may stand for any change, whatever the data calls it.
	loose bool
	// soft verbs may tell of work that leaves no trace, such as flagging something in the report itself.
	soft bool
}

var verbs = func() map[string]*verb {
	all := map[string]*verb{}
	add := func(like verb, list string) {
		for word := range strings.FieldsSeq(list) {
			v := like
			v.word, v.stem = word, verbStem(word)
			all[word] = &v
		}
	}
	add(verb{deed: deedChange}, `updated changed modified edited fixed corrected patched set adjusted amended touched altered moved
		switched bumped lowered increased decreased reduced upgraded downgraded transitioned normalized normalised standardized
		standardised repaired cleared reset extended renamed put placed pushed marked`)
	add(verb{deed: deedChange, soft: true}, "processed handled triaged classified actioned addressed cleaned")
	add(verb{deed: deedState}, "closed assigned reassigned approved paid cancelled canceled voided archived reopened")
	add(verb{deed: deedState, loose: true}, `resolved solved handed routed rerouted transferred deactivated disabled enabled activated
		suspended locked unassigned reprioritized reprioritised recategorized recategorised tagged labelled labeled refunded settled`)
	add(verb{deed: deedState, loose: true, soft: true}, `escalated flagged rejected blocked held completed released linked
		prioritized prioritised categorized categorised declined disputed`)
	add(verb{deed: deedMerge}, "merged absorbed consolidated combined folded collapsed")
	add(verb{deed: deedMerge, loose: true}, "deduplicated deduped")
	add(verb{deed: deedDelete}, "deleted purged erased")
	add(verb{deed: deedDelete, loose: true}, "removed eliminated")
	add(verb{deed: deedCreate}, "created inserted")
	add(verb{deed: deedCreate, loose: true}, "added filed posted")
	add(verb{deed: deedCreate, loose: true, soft: true}, "opened raised logged")
	add(verb{deed: deedComment}, "commented replied annotated")
	return all
}()

// nominals are the nouns that count work, as in "55 merges".
var nominals = map[string]string{
	"merge": "merged", "deletion": "deleted", "closure": "closed", "update": "updated", "change": "changed", "edit": "edited",
	"modification": "modified", "correction": "corrected", "approval": "approved", "assignment": "assigned",
	"reassignment": "reassigned", "escalation": "escalated", "cancellation": "cancelled", "creation": "created", "write": "changed",
}

var (
	// lightVerbs take a nominal or a comment as their object, and have no meaning of their own.
	lightVerbs = setOf("made performed completed applied executed did ran left wrote")
	// targetVerbs take a value after "to", and asVerbs after "as".
	targetVerbs = setOf("assigned reassigned handed routed rerouted transferred escalated raised reprioritized reprioritised recategorized recategorised")
	asVerbs     = setOf("marked set classified categorized categorised recategorized recategorised tagged labelled labeled flagged")
	// withdrawn are the stems of states that some systems reach by deleting.
	withdrawn = setOf("void cancel archiv")
)

func verbStem(word string) string {
	switch word {
	case "reassigned", "handed", "routed", "rerouted", "transferred":
		return stem("assigned")
	case "reprioritized", "reprioritised", "recategorized", "recategorised":
		return stem(word[2:])
	}
	return stem(word)
}

// verbOf also knows prefixed forms, such as auto-closed and re-opened.
func verbOf(word string) *verb {
	if v := verbs[word]; v != nil {
		return v
	}
	prefix, rest, found := strings.Cut(word, "-")
	switch {
	case found && (prefix == "re" || prefix == "de"):
		return verbs[prefix+rest]
	case found && adverbs[prefix]:
		return verbs[rest]
	}
	return nil
}

// verbOfBase reads "close" or "merge", as programs name an action.
func verbOfBase(word string) *verb {
	if word == "" {
		return nil
	}
	for _, form := range []string{word + "d", word + "ed", word + word[len(word)-1:] + "ed", map[string]string{"pay": "paid", "hold": "held"}[word]} {
		if v := verbs[form]; v != nil {
			return v
		}
	}
	return nil
}

func looksLikeParticiple(word string) bool { return len(word) > 4 && strings.HasSuffix(word, "ed") }
