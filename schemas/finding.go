package schemas

// Finding is what inference has to tell: a rule or a hidden column in plain words, or a warning.
type Finding struct {
	Entity string `json:"entity"`
	Field  string `json:"field"`
	// Kind is a rule's kind, "leak" or "warning".
	Kind    string   `json:"kind"`
	Role    Role     `json:"role,omitempty"`
	Says    string   `json:"says"`
	Support *Support `json:"support,omitempty"`
}

// The kinds of finding that are not rules.
const (
	FindingLeak    = "leak"
	FindingWarning = "warning"
)

// EntitySummary sums up one table.
type EntitySummary struct {
	Name     string `json:"name"`
	Records  int    `json:"records"`
	Versions int    `json:"versions"`
	Fields   int    `json:"fields"`
}
