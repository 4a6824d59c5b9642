package openapi

import (
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"holdout/internal/twin"
	"holdout/schemas"
)

func TestForwardsAndClausesAreDescribedAsClientsUseThem(t *testing.T) {
	model := &schemas.Model{
		Entities: []schemas.Entity{{Name: "note", Key: []string{"id"}, Fields: []schemas.Field{{Name: "id", Type: schemas.TypeInteger}}}},
		Operations: []schemas.Operation{
			{Route: "GET /notes", Answer: schemas.Answer{Status: 200}, List: &schemas.List{Entity: "note", Clauses: []string{"q"}, Filters: []schemas.Filter{
				{Param: "q id >", Test: &schemas.Test{Fields: []schemas.Expr{"item.id"}, Op: schemas.OpAbove}},
			}}},
			{Route: "GET /all", Forward: &schemas.Forward{To: "GET /notes"}},
			{Route: "POST /search", Body: []schemas.Param{{Name: "q"}}, Forward: &schemas.Forward{To: "GET /notes", Query: "body"}},
		},
	}
	if _, err := twin.Compile(model); err != nil {
		t.Fatal(err)
	}
	data, _ := Document(model, "")
	doc, err := openapi3.NewLoader().LoadFromData(data)
	if err != nil || doc.Validate(t.Context()) != nil {
		t.Fatal(err, doc.Validate(t.Context()))
	}
	for _, path := range []string{"/notes", "/all"} {
		if list := doc.Paths.Value(path).Get.Parameters; len(list) != 1 || list[0].Value.Name != "q" || !strings.Contains(list[0].Value.Description, "`id >`") {
			t.Errorf("the parameters of %s are wrong:\n%s", path, data)
		}
	}
	if search := doc.Paths.Value("/search").Post; len(search.Parameters) != 0 || search.RequestBody == nil || search.Responses.Status(200) == nil {
		t.Errorf("the search is wrong:\n%s", data)
	}
}
