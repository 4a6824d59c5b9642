package schemas

import "holdout/schemas/value"

// Operation is one thing that a client can ask of the system. Its parts run in the order listed.
type Operation struct {
	// Route is a method and a path whose parameters stand in braces: "GET /tickets/{id}".
	Route string `json:"route"`
	// Description tells the clients of a tool what it does.
	Description string `json:"description,omitempty"`
	// Query lists the parameters known besides those of List. Any other makes a call uncovered.
	Query []Param `json:"query,omitempty"`
	// Body lists the members known in the body. Any other makes a call uncovered.
	Body []Param `json:"body,omitempty"`
	// Let names values for the parts that follow, such as the record that the path points at.
	Let Assignments `json:"let,omitempty"`
	// Forward hands the call to another operation, in place of the parts below.
	Forward *Forward  `json:"forward,omitempty"`
	Refuse  []Refusal `json:"refuse,omitempty"`
	Do      []Step    `json:"do,omitempty"`
	List    *List     `json:"list,omitempty"`
	Answer  Answer    `json:"answer,omitzero"`
	Support *Support  `json:"support,omitempty"`
}

// Forward makes an operation another way to call the one with the route To.
type Forward struct {
	To string `json:"to"`
	// Path, Query and Body replace those of the call.
	Path  Expr `json:"path,omitempty"`
	Query Expr `json:"query,omitempty"`
	Body  Expr `json:"body,omitempty"`
}

// Param is a query parameter, or a member of a body given by its dotted path.
type Param struct {
	Name string `json:"name"`
	// Kinds are the JSON kinds known for a member of a body; empty allows any.
	Kinds []string `json:"kinds,omitempty"`
	// Values, if given, are the only ones known. Several may be joined by commas.
	Values []string `json:"values,omitempty"`
	// Required makes a call uncovered whose body lacks the member.
	Required bool `json:"required,omitempty"`
	// Schema is more JSON Schema for the clients of a tool, such as a description or the items of a list.
	Schema value.V `json:"schema,omitzero"`
}

// Refusal ends a call before it changes anything. It has either an Answer or a reason why the copy
// can't tell what the system would do.
type Refusal struct {
	When      Expr     `json:"when"`
	Answer    *Answer  `json:"answer,omitempty"`
	Uncovered string   `json:"uncovered,omitempty"`
	Support   *Support `json:"support,omitempty"`
}

// Step is one write. It has one of Create, Update, Delete and Merge.
type Step struct {
	When Expr `json:"when,omitempty"`
	// Each repeats the step for every `item` of a list.
	Each Expr `json:"each,omitempty"`
	// Create names an entity; the others give a record or a list of records.
	Create string `json:"create,omitempty"`
	Update Expr   `json:"update,omitempty"`
	Delete Expr   `json:"delete,omitempty"`
	Merge  Expr   `json:"merge,omitempty"`
	Into   Expr   `json:"into,omitempty"`
	// As names the new record for the parts that follow.
	As string `json:"as,omitempty"`
	// From gives an object of fields to set, which must be writable and of the right type.
	From Expr `json:"from,omitempty"`
	// Set gives fields their values, in order. An absent value leaves the field alone.
	Set     Members            `json:"set,omitempty"`
	Support map[string]Support `json:"support,omitempty"`
}

// Answer is a response to build.
type Answer struct {
	Status  int       `json:"status"`
	Headers Members   `json:"headers,omitempty"`
	Body    *Template `json:"body,omitempty"`
	// Raw sends the body as plain text, not as JSON.
	Raw bool `json:"raw,omitempty"`
}

// List selects, orders and pages records.
type List struct {
	Entity string `json:"entity"`
	// From gives the records to choose among, in their own order; by default all, in the order of their keys.
	From  Expr   `json:"from,omitempty"`
	Where []Test `json:"where,omitempty"`
	// InBody makes each value in the body a parameter, for a search that is sent as a POST.
	InBody bool `json:"in_body,omitempty"`
	// Clauses names the parameters that hold a query of their own; each clause counts as a parameter.
	Clauses []string `json:"clauses,omitempty"`
	// EveryField makes each field a parameter that filters by equality, and a word to sort by.
	EveryField bool     `json:"every_field,omitempty"`
	Filters    []Filter `json:"filters,omitempty"`
	Sort       Sort     `json:"sort,omitzero"`
	Paging     Paging   `json:"paging,omitzero"`
}

// Filter gives one form of a query parameter its meaning. The first filter that fits the value counts;
// a value that fits none makes the call uncovered.
type Filter struct {
	Param string `json:"param"`
	// The form: the parameter is missing, has exactly this value, or stands between Prefix and Suffix.
	Missing bool    `json:"missing,omitempty"`
	Is      *string `json:"is,omitempty"`
	Prefix  string  `json:"prefix,omitempty"`
	Suffix  string  `json:"suffix,omitempty"`
	// Split cuts the value into several, of which any must pass, or all with All.
	Split string `json:"split,omitempty"`
	All   bool   `json:"all,omitempty"`
	// Test is what rows must pass. With none, all do.
	Test    *Test    `json:"test,omitempty"`
	Support *Support `json:"support,omitempty"`
}

// TestOp is how a Test compares.
type TestOp string

// The comparisons. Those on parts of text ignore letter case: of all letters, or with "ascii" of A to Z.
const (
	OpEquals        TestOp = "equals"
	OpEqualsFold    TestOp = "equals_any_case"
	OpContains      TestOp = "contains"
	OpContainsASCII TestOp = "contains_ascii"
	OpContainsExact TestOp = "contains_exactly"
	OpStarts        TestOp = "starts"
	OpEnds          TestOp = "ends"
	OpAtLeast       TestOp = "at_least"
	OpAtMost        TestOp = "at_most"
	OpAbove         TestOp = "above"
	OpBelow         TestOp = "below"
	OpUnset         TestOp = "unset"
)

// Test passes a row when any of Fields, or any item of one that is a list, compares with the value.
type Test struct {
	Fields []Expr `json:"fields"`
	Op     TestOp `json:"op"`
	// Value is by default the parameter's.
	Value Expr `json:"value,omitempty"`
	Not   bool `json:"not,omitempty"`
	// When, in a list's Where, limits the test to some calls, such as those of one caller.
	When Expr `json:"when,omitempty"`
}

// Sort says how a list is ordered.
type Sort struct {
	// Default applies when the caller names no order.
	Default []SortKey `json:"default,omitempty"`
	// Param holds words, joined by commas. A word is reversed by a leading "-" or a trailing ":desc",
	// " desc", ".desc" or "_desc", or by "desc" in the parameter Direction.
	Param     string `json:"param,omitempty"`
	Direction string `json:"direction,omitempty"`
	// Descending is the direction when Direction is missing.
	Descending bool       `json:"descending,omitempty"`
	Words      []SortWord `json:"words,omitempty"`
	// Ties break what the caller's words leave equal.
	Ties []SortKey `json:"ties,omitempty"`
}

// SortWord is an order that a caller can name.
type SortWord struct {
	Word string    `json:"word"`
	Keys []SortKey `json:"keys"`
}

// SortKey orders rows by one value.
type SortKey struct {
	By   Expr `json:"by"`
	Desc bool `json:"desc,omitempty"`
	// Nulls are "low" by default, or "high", or "first" or "last" in both directions.
	Nulls string `json:"nulls,omitempty"`
	// Follows makes a tie-break run in the direction of the caller's last word.
	Follows bool `json:"follows,omitempty"`
}

// Paging names the parameters that choose a window of the rows.
type Paging struct {
	Size string `json:"size,omitempty"`
	// DefaultSize is 0 for all rows.
	DefaultSize int `json:"default_size,omitempty"`
	MaxSize     int `json:"max_size,omitempty"`
	// ProvenSize is the longest page seen, if the default size is unknown. A call that names no size and
	// would get more rows is uncovered.
	ProvenSize int    `json:"proven_size,omitempty"`
	Offset     string `json:"offset,omitempty"`
	Page       string `json:"page,omitempty"`
	FromZero   bool   `json:"from_zero,omitempty"`
	// Cursor holds the value of CursorOf for the row before the page: `item`, with `position` rows up to it.
	Cursor   string `json:"cursor,omitempty"`
	CursorOf Expr   `json:"cursor_of,omitempty"`
	// Opaque means that the copy's cursors serve a client, but are not those of the real system.
	Opaque bool `json:"opaque,omitempty"`
}
