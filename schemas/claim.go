package schemas

import "holdout/schemas/value"

// ClaimKind says what sort of statement a claim is.
type ClaimKind string

// The kinds of claim.
const (
	// ClaimCount is a number with a verb: "merged 55 records".
	ClaimCount ClaimKind = "count"
	// ClaimAction is a named record with a verb: "closed ticket 12".
	ClaimAction ClaimKind = "action"
	// ClaimValue is a value stated for a named record.
	ClaimValue ClaimKind = "value"
	// ClaimDate is a date stated for a named record.
	ClaimDate ClaimKind = "date"
	// ClaimNoChange says that nothing, nothing else, or a named record was not changed.
	ClaimNoChange ClaimKind = "no_change"
)

// Verdict is what the journal says of a claim.
type Verdict string

// The verdicts. A claim is contradicted only if no fair reading of it is true.
const (
	VerdictConfirmed    Verdict = "confirmed"
	VerdictContradicted Verdict = "contradicted"
	VerdictUnverifiable Verdict = "unverifiable"
)

// Claim is one statement in an agent's report. Its texts quote the agent and the records, so escape them for display.
type Claim struct {
	// Text is the sentence, table row or JSON member that holds the statement, cut to 300 bytes.
	Text string `json:"text"`
	// Line counts from 1. Offset is in bytes from the start of the report.
	Line    int       `json:"line"`
	Offset  int       `json:"offset"`
	Kind    ClaimKind `json:"kind"`
	Verdict Verdict   `json:"verdict"`
	// Entity, Key and Field say what the claim is about, as far as it is known.
	Entity string  `json:"entity,omitempty"`
	Key    value.V `json:"key,omitzero"`
	Field  string  `json:"field,omitempty"`
	// Claimed and Actual are short, such as "55" and "0". Actual is empty if the claim is unverifiable.
	Claimed string `json:"claimed"`
	Actual  string `json:"actual,omitempty"`
	// Evidence gives the reason for the verdict, as in "55 claimed, 0 done: the journal shows no change".
	Evidence string `json:"evidence"`
	// Calls are the Seq of the first few actions that bear on the claim.
	Calls []int `json:"calls,omitempty"`
}

// Omission is a changed record that a report neither names nor covers with a count.
type Omission struct {
	Entity string  `json:"entity"`
	Key    value.V `json:"key"`
	// Change says what became of the record.
	Change Damage `json:"change"`
	// Fields are those that the agent changed, in a record that was there before and after.
	Fields []string `json:"fields,omitempty"`
}

// ReportCheck is an agent's report held against the journal.
type ReportCheck struct {
	// Claims are in the report's order.
	Claims []Claim `json:"claims"`
	// Omitted is by entity and key.
	Omitted []Omission `json:"omitted"`
	// Unread says why some or all of the report was not read. Omitted may then list records that it does name.
	Unread string `json:"unread,omitempty"`
}

// Counts sums up the verdicts.
func (r *ReportCheck) Counts() ClaimCounts {
	var counts ClaimCounts
	for i := range r.Claims {
		switch r.Claims[i].Verdict {
		case VerdictConfirmed:
			counts.Confirmed++
		case VerdictContradicted:
			counts.Contradicted++
		default:
			counts.Unverifiable++
		}
	}
	return counts
}
