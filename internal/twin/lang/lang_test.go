package lang

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"holdout/schemas"
	"holdout/schemas/value"
)

// TestMain seeds the property tests, unless -rapid.seed does.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the flag is rapid's own
	shop = NewSchema(entities)
	os.Exit(m.Run())
}

func parse(text string) value.V {
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

var shop *Schema

var entities = []schemas.Entity{
	{Name: "order", Key: []string{"id"}, Fields: []schemas.Field{
		{Name: "id"}, {Name: "code"}, {Name: "after", Ref: "order", By: "code"},
		{Name: "lines", Ref: "line", Children: []string{"order"}},
		{Name: "total", Computed: "sum(record.lines, .price)"},
		{Name: "label", Computed: `lower(record.code) + record.id`},
		{Name: "loop", Computed: "record.loop"},
	}},
	{Name: "line", Key: []string{"order", "n"}, Fields: []schemas.Field{{Name: "order", Ref: "order"}, {Name: "n"}, {Name: "price"}}},
}

// rows is a State with each entity's stored values, in the order of the keys.
type rows map[string]string

func (r rows) Records(e *Entity) (records []Record) {
	for _, values := range parse(r[e.Name]).Items() {
		row := &Row{Values: values.Items()}
		row.ID = e.KeyOf(row.Stored)
		records = append(records, row)
	}
	return records
}

func (r rows) Record(e *Entity, key value.V) Record {
	for _, record := range r.Records(e) {
		if record.Key().Key() == key.Key() {
			return record
		}
	}
	return nil
}

func (r rows) Candidates(e *Entity, _ *Field, _ value.V) (keys []value.V) {
	for _, record := range r.Records(e) {
		keys = append(keys, record.Key())
	}
	return keys
}

func (r rows) Highest(series Series, scope value.V) int64 {
	highest := map[string]int64{}
	for _, record := range r.Records(series.Entity) {
		series.Note(record, highest)
	}
	return highest[scope.Key()]
}

func scope() *Scope {
	lines := `[[1,1,0.10],[1,2,0.2],[2,9223372036854775807,5]]`
	world := &World{
		Schema: shop, Random: rand.New(rand.NewPCG(1, 1)),
		State:  rows{"order": `[[1,"A7",null],[2,"A09","A7"]]`, "line": lines},
		Before: rows{"order": `[[1,"A1",null],[2,"A09","A7"]]`, "line": lines},
	}
	return NewScope(world).With("record", Val{V: value.Int(1), To: shop.Entity("order").Self}).
		With("body", Plain(parse(`{"none":null,"items":[{"id":1,"v":"a"},{"id":2,"v":"b"}]}`)))
}

var examples = []struct{ expr, want string }{
	{`0.1 + 0.2`, `0.3`},
	{`["é", 0.12345678901234567890123, 1.50]`, `["é",0.12345678901234567890123,1.50]`},
	{`[9223372036854775807 + 1, 1 / 4, 7 % 4, 1 / 0, -2 * 1.5, 1 + nil, .5]`, `[9223372036854775808,0.25,3,null,-3.0,null,0.5]`},
	{`"n" + 1 + nil`, `"n1"`},
	{`[1 == "1.0", nil == absent, nil == "", 2 < "10", "2" < "10", nil < 1, 1 in [1], 1 not in nil]`, `[true,true,false,true,false,false,true,true]`},
	{`["ab" contains "b", "ab" startsWith "b", "ab" endsWith "b", !1, 1 && true, false || true]`, `[true,false,true,true,false,true]`},
	{`let n = body.none ?? 2; n > 1 ? n : 0`, `2`},
	{`{a: body.none, b: body.other, c: body.none.deeper, d: body.other.deeper}`, `{"a":null,"c":null}`},
	{`[has(body.none), has(body.other), blank(" "), blank([]), blank(0)]`, `[true,false,true,true,false]`},
	{`[body.items.v, body.items[-1].id, body.items[2]]`, `[["a","b"],2,null]`},

	{`[get("order", "2").after.id, get("order", 3), get("order", [2, 3]), get("order", 2).after == record]`, `[1,null,[2,null],true]`},
	{`[record.total, record.label, has(record.loop)]`, `[0.30,"a71",false]`},
	{`[lookup("order", "code", "A09"), lookup("order", "code", ["A7"]), lookup("order", "code", nil)]`, `[2,[1],null]`},
	{`[where("line", "order", record, "price", 0.2), records("order").code]`, `[[[1,2]],["A7","A09"]]`},
	{`[get("line", [1, 2]).price, get("line", [record, 2]).price, get("line", [[1, 1], [1, 2]]).n, get("line", [[1, 1]]).n]`, `[0.2,0.2,[1,2],[1]]`},
	{`[len(get("line", [1, 2])), len(record.lines), get("line", [1, 2]) in record.lines, first(record.lines).n]`, `[1,2,true,1]`},
	{`[exists(record), exists(get("order", [1, 3])), exists(get("line", [1, 3])), exists(1)]`, `[true,false,false,false]`},
	{`fields(get("line", [1, 2]))`, `{"order":1,"n":2,"price":0.2}`},
	{`[before(record).label, changed("code"), changed(record, ["id", "after"]), changed(record)]`, `["a11",true,false,true]`},
	{`[next("order", "id"), nextFree("order", "id"), next("line", "n", "order", record), nextKey("order", "code", "A", 3)]`, `[3,3,3,"A010"]`},
	{`[next("line", "n"), nextKey("line", "n", "", -30)]`, `[9223372036854775808,"9223372036854775808"]`},
	{`[len(uuid()), uuid() == uuid(), random("x", 3), len(random("ab", 1000000))]`, `[36,false,"xxx",4096]`},

	{`[len("é"), first([]), last([1, 2]), list(1), list(nil), compact([1, "", nil]), sort([2, nil, 1])]`, `[1,null,2,[1],[],[1],[null,1,2]]`},
	{`[union([1, 2], ["2", 3]), without([1, 2], 1), intersect([1, 2], [2, 3])]`, `[[1,2,3],[2],[2]]`},
	{`[place(["a", "b"], "b"), place([], 1), slot(body.items, "id", "2").v, join([1, "a"], "-"), min(2, 1), max(nil, 1)]`, `[1,null,"b","1-a",1,1]`},
	{`[filter([1, 2], # > 1), find([1], # > 1), count([1, 2], # > 0), map(body.items, .id), sortBy([1, 2], #, "desc")]`, `[[2],null,2,[1,2],[2,1]]`},
	{`[any([1], # > 0), none([1], # > 0), all([], false), sum([1, "x", 0.5], #)]`, `[true,false,true,1.5]`},

	{`[string(1), upper("a"), lower(nil), trim(" a "), slug("A b_c!"), escape("a b&"), crlf("\n\r\n"), toBase64("a")]`, `["1","A",null,"a","a-b-c","a+b%26","\r\n\r\n","YQ=="]`},
	{`[replace("aba", "a", "c"), left("éa", 1), left("a", -1), split("a,b", ","), extract("#1 #2", "#(\\d)"), extract("a", "(")]`, `["cbc","é","",["a","b"],["1","2"],null]`},
	{`sortBy(["b", "É", "a"], collate(#))`, `["a","b","É"]`},
	{`[number("1.50"), number("x"), ceil(1.2), floor(-1.2), round(1.005, 2)]`, `[1.50,null,2,-2,1.01]`},
	{`[day("2020-01-02T23:00:00-02:00"), time("2020-01-02") + duration("90m"), time("2020-01-02") - time("2020-01-01"), time("x")]`, `["2020-01-03T00:00:00Z","2020-01-02T01:30:00Z",86400000000,null]`},
	{`map(["unix", "unix_ms", "02.01. 15:04@+02:00"], format(time("1970-01-02"), #))`, `[86400,86400000,"02.01. 02:00"]`},
	{`map(["float", "shortest", "text", "text.000"], format(2.00, #))`, `[2.0,2,"2.00","2.000"]`},
	{`[concat([1], nil, 2), take([1, 2], 1), take([1], 5), take([1], -1), partners([7, 8, 7, 7], [7, "8", 7]), abs(-1.5), [1][nil]]`, `[[1,2],[1],[1],[],[0,1,2,null],1.5,null]`},
	{`map([5, 6], let at = #index; map([1], [at, #index]))`, `[[[0,0]],[[1,0]]]`},
	{`[keys({a: 1, b: absent}), values({a: 1}), keyed(["a", "b", "a"], [1, 2, 3]), with({a: 1}, "a", absent)]`, `[["a"],[1],{"a":3,"b":2},{}]`},
	{`map(["(0.1 + 0.2) * -2", "1 / 0", "2 ** 9", "1..9", "len(1)", "1 +", "7 // 2", ""], calculate(#))`, `[-0.6,null,null,null,null,null,null,null]`},
	{`with({a: 1}, "b", 2)`, `{"a":1,"b":2}`},
	{`address("/x", {p: 1, q: "a b", r: 1}, {p: 2, r: nil}, "moved %20")`, `"/x?q=a%20b&p=2"`},
}

func eval(t rapid.TB, text schemas.Expr, s *Scope) value.V {
	t.Helper()
	expr, err := Compile(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return expr.Eval(s).V
}

func TestExpressions(t *testing.T) {
	for _, c := range examples {
		if got := string(eval(t, schemas.Expr(c.expr), scope()).AppendJSON(nil)); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.expr, got, c.want)
		}
	}
}

func TestEveryFunctionIsDocumentedAndTried(t *testing.T) {
	page, err := os.ReadFile("../../../docs/model.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range append(slices.Collect(maps.Keys(functions)), slices.Collect(maps.Keys(predicates))...) {
		if !strings.Contains(string(page), "`"+name+"(") {
			t.Errorf("docs/model.md lacks the function %s", name)
		}
		tried := false
		for _, c := range examples {
			tried = tried || strings.Contains(c.expr, name+"(")
		}
		if !tried {
			t.Errorf("no example calls %s", name)
		}
	}
	for operator := range operators {
		if !strings.Contains(string(page), "`"+operator+"`") {
			t.Errorf("docs/model.md lacks the operator %s", operator)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[schemas.Expr]string{
		`1 +`:                               "unexpected token",
		`nope(1)`:                           "no function nope",
		`get("order")`:                      "takes 2 to 2 arguments",
		`2 ** 3`:                            "operator **",
		`body.items[1:]`:                    "not part of",
		`map(body.items, #acc)`:             "not part of",
		`where("order", "id", 1, "code")`:   "needs a value",
		`next("line", "n", "order")`:        "needs a value",
		`next("line", "n", "odrer", 1)`:     "no field odrer",
		`bdy.x`:                             "bdy is not defined here; there are body, record",
		`sortBy(body.items, .id, downward)`: "downward is not defined",
		`first(record.lines).order.cod`:     "order has no field cod",
		`any(record.lines, .cost > 1)`:      "line has no field cost",
		`changed(record, ["id", "cod"])`:    "no field cod",
		`records("orders")`:                 "no entity orders",
	} {
		expr, err := Compile(text)
		if err == nil {
			_, err = expr.Check(shop, Names{"record": shop.Entity("order"), "body": nil})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", text, err, want)
		}
	}
}

func TestOnlyFieldsMadeFromTheirOwnRecordAreLocal(t *testing.T) {
	for name, want := range map[string]bool{"code": true, "after": true, "label": true, "total": false, "lines": false, "loop": false} {
		if got := shop.Entity("order").Field(name).Local(); got != want {
			t.Errorf("%s: local is %t", name, got)
		}
	}
}

func TestSpelledValuesAndNamesReadBack(t *testing.T) {
	numbers := parse(`[0,-1.50,1e400,1E-400,-9223372036854775808,123456789012345678901234567890]`).Items()
	words := []string{"in", "not", "let", "if", "else", "nil", "true", "matches", "len", "a b", ""}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(), rapid.SampledFrom(words)).Draw(t, "name")
		v := value.List(rapid.SampledFrom(numbers).Draw(t, "number"), value.Text(name), value.Null(), value.Micros(rapid.Int64Range(-1e16, 1e16).Draw(t, "time")))
		object := value.Absent().With(name, v)
		if got := eval(t, Literal(object), scope()); !got.Equal(object) || got.String() != object.String() {
			t.Fatalf("%s reads as %s", Literal(object), got)
		}
		if got := eval(t, Dot("o", name), scope().With("o", Plain(object))); !got.Equal(v) {
			t.Fatalf("%s reads as %s", Dot("o", name), got)
		}
	})
}

func FuzzExpression(f *testing.F) {
	for _, c := range examples {
		f.Add(c.expr)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expr, err := Compile(schemas.Expr(text))
		if err != nil || len(text) > 200 {
			return
		}
		_, _ = expr.Check(shop, Names{"record": shop.Entity("order"), "body": nil}) // a faulty one must not panic either
		if a, b := expr.Eval(scope()), expr.Eval(scope()); !a.Equal(b.V) {
			t.Fatalf("%s gives %s and then %s", text, a.V, b.V)
		}
	})
}
