package toolset

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"holdout/internal/modelfile"
	"holdout/internal/twin"
	"holdout/schemas"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func standard(entities ...string) *schemas.Model {
	model := &schemas.Model{}
	for _, name := range entities {
		entity := schemas.Entity{Name: name, Key: []string{"id"}, Time: "updated", Fields: []schemas.Field{
			{Name: "id", Type: schemas.TypeText}, {Name: "net cost", Type: schemas.TypeDecimal},
			{Name: "updated", Type: schemas.TypeTime}, {Name: "extra", Type: schemas.TypeJSON},
		}}
		model.Entities, model.Operations = append(model.Entities, entity), append(model.Operations, twin.StandardOperations(&entity)...)
	}
	return model
}

func recorded() *schemas.Model {
	return must(must(modelfile.Parse("recorded.yaml", must(os.ReadFile("../front/testdata/recorded.yaml")))).Model())
}

func names(model *schemas.Model) (list []string) {
	for _, t := range must(New(model)).tools {
		list = append(list, t.spec.Name)
	}
	return list
}

func TestNames(t *testing.T) {
	routes := &schemas.Model{}
	for _, route := range []string{"GET /api/v1/users/{id}.json", "GET /api/v1/users.json", "PUT /api/v1/users/{id}", "PATCH /api/v1/users/{id}"} {
		routes.Operations = append(routes.Operations, schemas.Operation{Route: route})
	}
	for want, model := range map[string]*schemas.Model{
		"[list_ticket get_ticket create_ticket update_ticket delete_ticket merge_ticket]": standard("ticket"),
		"[list_notes create_notes get_notes delete_notes]":                                recorded(),
		"[get_users_by_id get_users update_users update_users_2]":                         routes,
	} {
		if got := fmt.Sprint(names(model)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	seen, fit := map[string]bool{}, regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)
	for _, name := range names(standard("Order line", "order/line", "注文", "merge", strings.Repeat("x", 80), strings.Repeat("x", 81))) {
		if seen[name] || !fit.MatchString(name) {
			t.Errorf("%q is taken or unfit", name)
		}
		seen[name] = true
	}
}

func TestSchemasAllowWhatTheCopyTakes(t *testing.T) {
	inputs := map[string]*jsonschema.Resolved{}
	for _, tool := range append(must(New(standard("ticket"))).tools, must(New(recorded())).tools...) {
		inputs[tool.spec.Name] = must(tool.spec.InputSchema.(*jsonschema.Schema).Resolve(nil))
	}
	for call, valid := range map[string]bool{
		`update_ticket {"key":7,"body":{"net cost":1.5,"extra":[{"a":1}]}}`: true,
		`update_ticket {"key":"a","body":{"net cost":null,"extra":null}}`:   true,
		`update_ticket {"key":"a","body":{"net cost":"dear"}}`:              false,
		`update_ticket {"key":"a","body":{"updated":null}}`:                 false,
		`update_ticket {"body":{}}`:                                         false,
		`merge_ticket {"key":"a","body":{"into":"b"}}`:                      true,
		`list_ticket {"net_cost":2,"limit":1000}`:                           true,
		`list_ticket {"limit":1001}`:                                        false,
		`create_notes {"body":{"note":{"text":null,"readers":[1]}}}`:        true,
		`create_notes {"body":{"note":{"colour":"red"}}}`:                   false,
	} {
		name, text, _ := strings.Cut(call, " ")
		var arguments map[string]any
		if err := json.Unmarshal([]byte(text), &arguments); err != nil {
			t.Fatal(err)
		}
		if err := inputs[name].Validate(arguments); (err == nil) != valid {
			t.Errorf("%s: %v", call, err)
		}
	}
}

// echo answers with the request that it got.
type echo struct{ refused []string }

func (e *echo) Refused(method, path string, _ []byte) { e.refused = append(e.refused, method+" "+path) }

func (e *echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Total", "7")
	w.Header().Set("X-Other", "not shown")
	if r.Method == http.MethodDelete {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	w.WriteHeader(http.StatusOK)
	fmt.Fprint(w, strings.TrimSpace(fmt.Sprintln(r.Method, r.URL, r.Header.Get("Authorization"), string(must(io.ReadAll(r.Body))))))
}

func TestCallsBecomeRequests(t *testing.T) {
	model, seen := standard("ticket"), &echo{}
	model.Entities, model.Operations = append(model.Entities, recorded().Entities...), append(model.Operations, recorded().Operations[0])
	model.Views = recorded().Views
	server := httptest.NewServer(must(New(model)).Handler(Target{Copy: seen, Origin: "http://desk.test", Token: "run"}))
	defer server.Close()
	call := func(token, name, arguments string) (text string) {
		client := must(Connect(t.Context(), server.URL, token))
		defer client.Close()
		result := must(client.Call(t.Context(), name, json.RawMessage(arguments)))
		for _, content := range result.Content {
			text += "|" + content.(*mcp.TextContent).Text
		}
		return fmt.Sprint(result.IsError, text)
	}
	for _, c := range [][4]string{
		{"", "update_ticket", `{"key":"a/b?c","body":{"net cost":12345678901234567890.10}}`,
			`false|PATCH http://desk.test/ticket/a%2Fb%3Fc Bearer run {"net cost":12345678901234567890.10}`},
		{"own", "list_ticket", `{"net_cost":1.50,"id":["a&b","c"],"sort":null}`, "false|GET http://desk.test/ticket?id=a%26b&id=c&net+cost=1.50 Bearer own"},
		{"", "list_notes", "", "false|GET http://desk.test/notes Bearer run|X-Total: 7"},
		{"", "delete_ticket", `{"key":1}`, "true|404 Not Found"},
		{"", "delete_ticket", `{}`, `true|Invalid arguments: "key" is missing`},
		{"", "delete_ticket", `{"key":""}`, `true|Invalid arguments: "key" must be a text or a number`},
		{"", "delete_ticket", `{"id":1}`, `true|Invalid arguments: there is no "id"; the tool takes ["key"]`},
		{"", "list_ticket", `{"id":[]}`, `true|Invalid arguments: "id" is an empty list`},
	} {
		if got := call(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%s %s:\ngot  %s\nwant %s", c[1], c[2], got, c[3])
		}
	}
	if len(seen.refused) != 4 || seen.refused[0] != "DELETE /ticket/{key}" {
		t.Error(seen.refused)
	}
}
