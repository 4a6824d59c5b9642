package toolset

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"holdout/schemas"
	"holdout/schemas/value"
)

// refuser notes the requests that reach it, and refuses each in its own words.
type refuser struct {
	mu   sync.Mutex
	seen []string
}

func (c *refuser) Refused(string, string, []byte) {}

func (c *refuser) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen = append(c.seen, r.Method+" "+r.URL.Path+" "+string(body))
	w.WriteHeader(schemas.StatusToolError)
	_, _ = io.WriteString(w, "Error: no")
}

func TestRecordedToolsKeepTheirNamesAndWords(t *testing.T) {
	set, err := New(&schemas.Model{Operations: []schemas.Operation{{
		Route: schemas.ToolRoute("Lamps.turnOn"), Answer: schemas.Answer{Status: 200},
		Body: []schemas.Param{
			{Name: "ids", Kinds: []string{"list"}, Required: true, Schema: value.Absent().With("items", value.Absent().With("type", value.Text("string")))},
			{Name: "level", Kinds: []string{"null", "number"}},
		},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	target := &refuser{}
	server := httptest.NewServer(set.Handler(Target{Copy: target, Origin: "http://copy"}))
	defer server.Close()
	client, err := Connect(t.Context(), server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	schema, _ := json.Marshal(client.Tools[0].InputSchema)
	const want = `{"additionalProperties":false,"properties":{"ids":{"items":{"type":"string"},"type":"array"},"level":{"type":["null","number"]}},"required":["ids"],"type":"object"}`
	if client.Tools[0].Name != "Lamps.turnOn" || string(schema) != want {
		t.Errorf("the tool is %s with %s", client.Tools[0].Name, schema)
	}
	result, err := client.Call(t.Context(), "Lamps.turnOn", json.RawMessage(`{"ids":["a"],"level":1.50}`))
	if err != nil || !result.IsError || result.Content[0].(*mcp.TextContent).Text != "Error: no" {
		t.Errorf("the call gave %+v, %v", result, err)
	}
	if _, err := client.Call(t.Context(), "unheard_of", nil); err == nil {
		t.Error("an unknown tool was answered")
	}
	target.mu.Lock()
	defer target.mu.Unlock()
	if want := []string{`TOOL /Lamps.turnOn {"ids":["a"],"level":1.50}`, `TOOL /unheard_of {}`}; !slices.Equal(target.seen, want) {
		t.Errorf("the copy got %q, want %q", target.seen, want)
	}
}
