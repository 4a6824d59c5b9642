// Package tools infers a model from the calls of tools and from exports of the records that they work on.
package tools

import "holdout/schemas"

// Input is what may be learned from, in order.
type Input struct {
	// Rows are all the rows of the log. Of those after both Through and Exported, only the columns count.
	Rows []*schemas.Event
	// Calls are those of the conversations that began by Through. Later ones count only if those are episodes.
	Calls             []*schemas.Event
	Through, Exported schemas.Order
}

// Warning is something about the model that a person should know.
type Warning struct{ About, Says string }

// Learn gives a model with an operation for each tool.
func Learn(Input) (*schemas.Model, []Warning, error) {
	return nil, nil, &schemas.InputError{Cause: "tool calls can't be learned from"}
}
