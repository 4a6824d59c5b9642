package twin_test

import (
	"reflect"
	"strings"
	"testing"

	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

// An empty result means that the query must stay as it is.
var clauses = map[string]string{
	`size >= 3 AND kind = 'a and b'`:  `{"q size >=":"3","q kind =":"a and b"}`,
	`(a=1 OR a=2) && contains(b,"x")`: `{"q a =":["1","2"],"q b contains":"x"}`,
	`a=1^b!=2`:                        `{"q a =":"1","q b !=":"2"}`,
	`name=O'Brien`:                    `{"q name =":"O'Brien"}`,
	`{"a":{"_in":[1,"x"]}}`:           `{"q a _in":["1","x"]}`,
	`a=1 OR a=2 AND b=3`:              ``,
	`a=1 OR b=2`:                      ``,
	`a!=1 OR a!=2`:                    ``,
	`a>1 AND a>2`:                     ``,
	`a = 'x' ORDER BY 'y'`:            ``,
	`a = 'O''Brien'`:                  ``,
	`a='x`:                            ``,
	`a='`:                             ``,
	`name=O'Brien^b=2`:                ``,
	`a=1);b=2`:                        ``,
	`a=1 AND `:                        ``,
	`()`:                              ``,
	`{}`:                              ``,
	``:                                ``,
}

func expand(text string) (query, expanded value.V) {
	query = value.Absent().With("q", value.Text(text))
	return query, twin.ExpandClauses(query, []string{"q"})
}

func TestClausesAreReadRightOrNotAtAll(t *testing.T) {
	for text, want := range clauses {
		query, got := expand(text)
		if want == "" {
			want = query.String()
		}
		if got.String() != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func FuzzClauses(f *testing.F) {
	for text := range clauses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, got := expand(text); len(got.Names()) == 0 {
			t.Fatalf("%q vanished", text)
		}
	})
}

func FuzzRoute(f *testing.F) {
	for _, text := range []string{"GET /", "GET /a%2Fb/v{id}.json", "GET /{a}{b}", "get /a", "GET /%7B%/{"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		route, err := twin.ParseRoute(text)
		if err != nil {
			return
		}
		if again, err := twin.ParseRoute(route.String()); err != nil || !reflect.DeepEqual(again, route) {
			t.Fatalf("%q is spelled %q, which reads as %v, %v", text, route, again, err)
		}
	})
}

func TestOnlyTheOriginItselfIsReplaced(t *testing.T) {
	model := &schemas.Model{Origins: []string{"https://a.example", "https://a.example:8443", ""}}
	for text, want := range map[string]string{
		"https://a.example/x, <https://a.example>; https://a.example.": "COPY/x, <COPY>; COPY.",
		"https://a.example:8443/x https://a.example:443/x":             "COPY/x COPY/x",
		"HTTPS://A.example?x": "COPY?x",
		"https://a.example.org https://a.examples https://a.example_2": "",
		"https://a.example:4430 https://a.example-2 http://":           "",
	} {
		if want == "" {
			want = text
		}
		if got := twin.Rehost(model, value.List(value.Text(text)), "COPY").Items()[0].String(); got != want {
			t.Errorf("%s becomes %s, want %s", text, got, want)
		}
	}
}

func TestASortWordThatComesAgainAddsNoKey(t *testing.T) {
	query := value.Absent().With("sort", value.Text(strings.Repeat("a,-a,", 1000)+"b"))
	keys, _ := twin.SortKeys(&schemas.Sort{Param: "sort"}, query, func(word string) []schemas.SortKey {
		if len(word) > 1 {
			return nil
		}
		return []schemas.SortKey{{By: schemas.Expr(word)}}
	})
	if want := []schemas.SortKey{{By: "a"}, {By: "b"}}; !reflect.DeepEqual(keys, want) {
		t.Errorf("%d keys, from %v", len(keys), keys[:min(len(keys), 3)])
	}
}
