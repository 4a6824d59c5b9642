package schemas

// View is one way in which a record is shown.
type View struct {
	Name   string  `json:"name"`
	Entity string  `json:"entity"`
	Object Members `json:"object"`
}

// Template builds a value. It has one of Value, Object and List; in YAML a bare string is a Value.
type Template struct {
	// When gives way to Else, or with no Else leaves the value out, unless it holds.
	When Expr `json:"when,omitempty"`
	// Each, on an item of a List, repeats it for every `item` of a list.
	Each  Expr `json:"each,omitempty"`
	Value Expr `json:"value,omitempty"`
	// View shows Value, a record or a list of records, as objects.
	View string `json:"view,omitempty"`
	// By shows Value, a record or a list of records, by one of their fields.
	By string `json:"by,omitempty"`
	// Format writes a time in a Go layout, "unix" or "unix_ms", or a number as "float", "shortest" or "text".
	Format string `json:"format,omitempty"`
	// Empty is what stands for null or an empty list: "omit" or "null". By default they are shown as they are.
	Empty   string     `json:"empty,omitempty"`
	Object  Members    `json:"object,omitempty"`
	List    []Template `json:"list,omitempty"`
	Else    *Template  `json:"else,omitempty"`
	Support *Support   `json:"support,omitempty"`
}

// Member is a named template.
type Member struct {
	Name string
	Template
}

// Members are a YAML mapping that keeps its order.
type Members []Member

// Assignment names the value of an expression.
type Assignment struct {
	Name  string
	Value Expr
}

// Assignments are a YAML mapping that keeps its order.
type Assignments []Assignment
