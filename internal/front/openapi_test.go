package front

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

func loadDocument(t *testing.T, url string) *openapi3.T {
	t.Helper()
	doc := must(openapi3.NewLoader().LoadFromData([]byte(ask(t, "GET", url+"/openapi.json", "").body)))
	if err := doc.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return doc
}

func conforms(content openapi3.Content, body string) error {
	var decoded any
	if err := json.Unmarshal([]byte(body), &decoded); err != nil {
		return err
	}
	return content.Get("application/json").Schema.Value.VisitJSON(decoded)
}

type exchange struct {
	method, route, path, body string
	status                    int
}

// checkExchanges makes calls, and holds both sides of each to the document.
func checkExchanges(t *testing.T, s *served, doc *openapi3.T, token string, exchanges []exchange) {
	t.Helper()
	for _, x := range exchanges {
		got := ask(t, x.method, s.url+x.path, x.body, "Authorization", "Bearer "+token).want(t, x.status, "")
		operation := doc.Paths.Value(x.route).GetOperation(x.method)
		if x.body != "" && x.status < 400 {
			if err := conforms(operation.RequestBody.Value.Content, x.body); err != nil {
				t.Errorf("the request %v: %v", x, err)
			}
		}
		response := operation.Responses.Status(x.status)
		if response == nil {
			response = operation.Responses.Default()
		}
		if got.body == "" && response.Value.Content == nil {
			continue
		}
		if err := conforms(response.Value.Content, got.body); err != nil {
			t.Errorf("the answer to %v: %v", x, err)
		}
	}
}

func parameterNames(operation *openapi3.Operation) string {
	var names []string
	for _, parameter := range operation.Parameters {
		names = append(names, parameter.Value.Name)
	}
	return strings.Join(names, " ")
}

func TestStandardAPIKeepsToItsDocument(t *testing.T) {
	s := standard(t)
	doc := loadDocument(t, s.url)
	checkExchanges(t, s, doc, "", []exchange{
		{"GET", "/ticket", "/ticket?sort=-id", "", 200},
		{"GET", "/ticket", "/ticket?limit=1001", "", 422},
		{"GET", "/ticket/{key}", "/ticket/9", "", 404},
		{"POST", "/ticket", "/ticket", `{"id":3,"cost":2.5,"sort":[1]}`, 201},
		{"PATCH", "/ticket/{key}", "/ticket/3", `{"state":null}`, 200},
		{"POST", "/ticket/{key}/merge", "/ticket/3/merge", `{"into":1}`, 200},
		{"DELETE", "/ticket/{key}", "/ticket/2", "", 204},
		{"POST", "/order%20line", "/order%20line", `{"order":"a","n":1}`, 201},
		{"GET", "/order%20line/{key1}/{key2}", "/order%20line/a/1", "", 200},
	})
	list := doc.Paths.Value("/ticket").Get
	if got := parameterNames(list); got != "limit offset sort id state cost updated" || doc.Servers[0].URL != s.url {
		t.Errorf("parameters %s, server %s", got, doc.Servers[0].URL)
	}
	if conforms(list.Responses.Status(200).Value.Content, `{"records":[{"id":"one"}],"total":1}`) == nil {
		t.Error("the document doesn't type the records")
	}
	if !doc.Components.Schemas["ticket"].Value.Properties["updated"].Value.ReadOnly {
		t.Error("the document offers a field that the system sets")
	}
}

func TestRecordedAPIKeepsToItsDocument(t *testing.T) {
	s := recorded(t)
	doc := loadDocument(t, s.control)
	checkExchanges(t, s, doc, s.Mint(&s.model.Callers[0]), []exchange{
		{"POST", "/notes", "/notes", `{"note":{"text":"hi","readers":[1,2]}}`, 201},
		{"POST", "/notes", "/notes", `{"note":{"text":"again"}}`, 201},
		{"POST", "/notes", "/notes", `{"note":{"text":""}}`, 422},
		{"GET", "/notes", "/notes?author=1,2", "", 200},
		{"GET", "/notes", "/notes?unknown=1", "", 501},
		{"GET", "/notes/{id}", "/notes/1", "", 200},
		{"DELETE", "/notes/{id}", "/notes/1", "", 204},
		{"GET", "/notes/{id}", "/notes/1", "", 404},
	})
	notes := doc.Paths.Value("/notes")
	if got := parameterNames(notes.Get); got != "per_page page sort author" || notes.Get.Responses.Status(200).Value.Headers["X-Total"] == nil {
		t.Errorf("parameters %s, or no header", got)
	}
	if conforms(notes.Get.Responses.Status(200).Value.Content, `{"notes":[{"author":{"name":7}}]}`) == nil {
		t.Error("the document doesn't type a view inside a view")
	}
	if conforms(notes.Post.RequestBody.Value.Content, `{"note":{"title":"x"}}`) == nil {
		t.Error("the document offers a member that was never recorded")
	}
}
