package plainrules

import (
	"slices"
	"testing"

	"holdout/schemas"
	"holdout/schemas/value"
)

func TestExpressionsKeepTheirMeaningInWords(t *testing.T) {
	for expression, want := range map[schemas.Expr]string{
		`changed("state") && record.state == "Done"`:  "state changes and state is “Done”",
		`old["a b"] not in [1, 2] || !exists(ticket)`: "the earlier a b is not 1 or 2 or the ticket does not exist",
		`created && (record.a > 1 || record.b < 2)`:   "the record is created and (a is above 1 or b is below 2)",
		`record.a - (record.b - 1)`:                   "a minus (b minus 1)",
		`!(record.a == 1)`:                            "not (a is 1)",
		`body.state ?? "open"`:                        "the request's state or, failing that, “open”",
		`nextKey("ticket", "id", "T", 5)`:             "the next number after “T”",
		`len(slug(record.title))`:                     "the size of `slug(record.title)`",
		`before(link).to == body.link.to`:             "the link's earlier to is the request's link.to",
		`record.(`:                                    "`record.(`",
	} {
		if got := words(expression); got != want {
			t.Errorf("%s\n got %s\nwant %s", expression, got, want)
		}
	}
}

func TestModelIsToldRuleByRule(t *testing.T) {
	model := &schemas.Model{
		Origins: []string{"https://desk.example"},
		Entities: []schemas.Entity{{
			Name:   "ticket",
			Fields: []schemas.Field{{Name: "moves", Role: schemas.RoleEstimated}, {Name: "code", HiddenUntil: []string{"closed"}}},
			Rules: []schemas.Rule{
				{Field: "moves", Kind: schemas.RuleCounter, When: `changed("team")`},
				{Field: "rank", Kind: schemas.RuleFunction, Inputs: []string{"a", "b"}, Table: []value.V{value.List(value.Int(1), value.Null(), value.Text("low"))}},
			},
		}},
		Operations: []schemas.Operation{{
			Route:  "POST /tickets",
			Refuse: []schemas.Refusal{{When: "identity == nil", Answer: &schemas.Answer{Status: 401}}},
			Do: []schemas.Step{{Create: "ticket", Set: schemas.Members{
				{Name: "title", Template: schemas.Template{Value: "body.title"}}, {Name: "opened", Template: schemas.Template{Value: "now"}},
			}}},
		}},
	}
	want := []Rule{
		{Entity: "ticket", Field: "moves", Kind: "counter", Says: "moves goes up by one when team changes.", Weak: true},
		{Entity: "ticket", Field: "rank", Kind: "function", Says: "rank follows from a and b: 1 + empty → low."},
		{Entity: "ticket", Field: "code", Kind: "hidden", Says: "code would give away the future, so it is empty until closed."},
		{Route: "POST /tickets", Kind: "write", Says: "Adds a record to ticket. It sets opened to the time."},
		{Route: "POST /tickets", Kind: "refusal", Says: "Answers 401 Unauthorized when the caller is not signed in."},
	}
	if got := Of(model); !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
