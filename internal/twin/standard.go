package twin

import (
	"fmt"
	"net/http"
	"net/url"

	"holdout/internal/twin/lang"
	"holdout/schemas"
)

const (
	standardPageSize    = 100
	standardMaxPageSize = 1000
)

// StandardOperations gives an entity the standard API. A composite key takes a segment for each part.
func StandardOperations(e *schemas.Entity) []schemas.Operation {
	collection := "/" + url.PathEscape(e.Name)
	member, key := collection+"/{key}", schemas.Expr("path.key")
	if len(e.Key) > 1 {
		member = collection
		var parts []schemas.Expr
		for i := range e.Key {
			member += fmt.Sprintf("/{key%d}", i+1)
			parts = append(parts, schemas.Expr(fmt.Sprintf("path.key%d", i+1)))
		}
		key = "[" + lang.Join(parts, ", ") + "]"
	}
	target := schemas.Assignment{Name: "target", Value: lang.Call("get", lang.Quote(e.Name), key)}
	let := schemas.Assignments{target}
	missing := []schemas.Refusal{refusal("!exists(target)", http.StatusNotFound, "there is no such record")}
	show := func(status int, record schemas.Expr) schemas.Answer {
		return schemas.Answer{Status: status, Body: &schemas.Template{Value: lang.Call("fields", record)}}
	}
	return []schemas.Operation{
		standardList(e.Name, collection),
		{Route: "GET " + member, Let: let, Refuse: missing, Answer: show(http.StatusOK, "target")},
		{
			Route: "POST " + collection, Do: []schemas.Step{{Create: e.Name, As: "target", From: "body"}},
			Answer: show(http.StatusCreated, "target"),
		},
		{
			Route: "PATCH " + member, Let: let, Refuse: missing, Do: []schemas.Step{{Update: "target", From: "body"}},
			Answer: show(http.StatusOK, "target"),
		},
		{
			Route: "DELETE " + member, Let: let, Refuse: missing, Do: []schemas.Step{{Delete: "target"}},
			Answer: schemas.Answer{Status: http.StatusNoContent},
		},
		{
			Route: "POST " + member + "/merge",
			Body:  []schemas.Param{{Name: "into"}},
			Let:   schemas.Assignments{target, {Name: "survivor", Value: lang.Call("get", lang.Quote(e.Name), "body.into")}},
			Refuse: []schemas.Refusal{
				missing[0],
				refusal("len(list(survivor)) != 1 || !exists(survivor) || survivor != first(survivor)", http.StatusUnprocessableEntity,
					`"into" must be the key of a record that exists and has not been merged`),
				refusal("survivor == target", http.StatusUnprocessableEntity, "a record can't be merged into itself"),
			},
			Do:     []schemas.Step{{Merge: "target", Into: "survivor"}},
			Answer: show(http.StatusOK, "survivor"),
		},
	}
}

func standardList(entity, path string) schemas.Operation {
	return schemas.Operation{
		Route: "GET " + path,
		List: &schemas.List{
			Entity: entity, EveryField: true, Sort: schemas.Sort{Param: "sort"},
			Paging: schemas.Paging{Size: "limit", DefaultSize: standardPageSize, MaxSize: standardMaxPageSize, Offset: "offset"},
		},
		Answer: schemas.Answer{Status: http.StatusOK, Body: &schemas.Template{Object: schemas.Members{
			{Name: "records", Template: schemas.Template{Value: "map(rows, fields(#))"}},
			{Name: "total", Template: schemas.Template{Value: "total"}},
		}}},
	}
}

func refusal(when schemas.Expr, status int, message string) schemas.Refusal {
	body := schemas.Members{{Name: "error", Template: schemas.Template{Value: lang.Quote(message)}}}
	return schemas.Refusal{When: when, Answer: &schemas.Answer{Status: status, Body: &schemas.Template{Object: body}}}
}
