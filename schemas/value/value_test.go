package value_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"holdout/schemas/value"
)

// TestMain seeds the property tests, unless -rapid.seed does.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the flag is rapid's own
	os.Exit(m.Run())
}

func parse(t testing.TB, text string) value.V {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
	return v
}

// documents are drawn from few parts, so that equal and nearly equal ones come up.
func documents(depth int) *rapid.Generator[value.V] {
	return rapid.Custom(func(t *rapid.T) value.V {
		switch rapid.IntRange(0, 3+2*min(depth, 1)).Draw(t, "kind") {
		case 0:
			return rapid.SampledFrom([]value.V{value.Null(), value.Bool(true), value.Bool(false)}).Draw(t, "word")
		case 1:
			v, _ := value.Number(rapid.SampledFrom([]string{"0", "-0.0", "1", "1.0", "10e-1", "1.5", "-2", "9223372036854775807", "9223372036854775808", "1E+399", "1E+400", "1e-400"}).Draw(t, "number"))
			return v
		case 2:
			return value.Text(rapid.SampledFrom([]string{"", "1", "true", "\x00", "\x00\x01", "\x00\x06"}).Draw(t, "text"))
		case 3:
			return value.Text(rapid.String().Draw(t, "text"))
		case 4:
			return value.List(rapid.SliceOfN(documents(depth-1), 0, 2).Draw(t, "items")...)
		}
		names := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", ""}), 0, 2, rapid.ID).Draw(t, "names")
		return value.Object(names, rapid.SliceOfN(documents(depth-1), len(names), len(names)).Draw(t, "members"))
	})
}

func TestJSONKeepsEverySpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := documents(3).Draw(t, "v")
		text := v.AppendJSON(nil)
		back, err := value.ParseJSON(text)
		if err != nil || !back.Equal(v) || !bytes.Equal(back.AppendJSON(nil), text) {
			t.Fatalf("%s came back as %s, %v", text, back.AppendJSON(nil), err)
		}
	})
}

func TestOrderEqualityAndKeysAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(documents(2), 20, 20).Draw(t, "values")
		slices.SortFunc(all, value.Compare)
		for i, a := range all {
			for _, b := range all[i:] {
				order := value.Compare(a, b)
				if order > 0 || order != -value.Compare(b, a) || (order == 0) != a.Equal(b) || a.Equal(b) && a.Key() != b.Key() {
					t.Fatalf("%s and %s: order %d, equal %t, keys %q and %q", a, b, order, a.Equal(b), a.Key(), b.Key())
				}
				if a.Kind() == value.KindNumber && b.Kind() == value.KindNumber && order != a.Decimal().Cmp(b.Decimal()) {
					t.Fatalf("%s and %s: order %d", a, b, order)
				}
			}
		}
	})
}

func TestEqualAndKey(t *testing.T) {
	for _, c := range []struct {
		a, b           string
		equal, sameKey bool
	}{
		{`1`, `1.00`, true, true},
		{`100`, `1e2`, true, true},
		{`{"a":1,"b":2}`, `{"b":2,"a":1.0}`, true, true},
		{`7`, `"7"`, false, true},
		{`{"a":7}`, `{"a":"7"}`, false, true},
		{`9007199254740993`, `9007199254740992`, false, false},
		{`null`, `""`, false, false},
		{`null`, `"null"`, false, false},
		{`null`, `"\u0000\u0001"`, false, false},
		{`[]`, `"\u0000\u0006"`, false, false},
		{`[]`, `{}`, false, false},
		{`{"a":null}`, `{}`, false, false},
		{`["ab","c"]`, `["a","bc"]`, false, false},
		{`[[1],2]`, `[[1,2]]`, false, false},
	} {
		a, b := parse(t, c.a), parse(t, c.b)
		if a.Equal(b) != c.equal || (value.Compare(a, b) == 0) != c.equal || (a.Key() == b.Key()) != c.sameKey {
			t.Errorf("%s and %s: equal %t, order %d, same key %t", c.a, c.b, a.Equal(b), value.Compare(a, b), a.Key() == b.Key())
		}
	}
}

func TestAbsentIsNotNull(t *testing.T) {
	object := parse(t, `{"a":null,"b":1}`)
	less := object.With("b", value.Absent())
	if less.String() != `{"a":null}` || !less.Equal(parse(t, `{"a":null}`)) || object.Get("b").IsAbsent() {
		t.Errorf("without b, %s is %s", object, less)
	}
	if value.Null().Equal(value.Absent()) || value.Null().Key() == value.Absent().Key() {
		t.Error("null is taken for absent")
	}
}

func TestParseJSON(t *testing.T) {
	for text, want := range map[string]string{
		` {"b":1,"a":2.50,"b":3} `: `{"b":3,"a":2.50}`,
		"\"\xff\"":                 "\"\ufffd\"",
		``:                         "unexpected EOF",
		`[1,`:                      "unexpected EOF",
		`1 2`:                      "more text",
		"1\u00a0":                  "more text",
		`1e401`:                    "out of range",
		strings.Repeat("9", 401):   "out of range",
		strings.Repeat("[", 300):   "nest deeper",
	} {
		v, err := value.ParseJSON([]byte(text))
		if got := string(v.AppendJSON(nil)); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestWideObjectsInAnyOrder(t *testing.T) {
	members := make([]string, 20_000)
	for i := range members {
		members[i] = fmt.Sprintf(`"m%d":%d`, i, i)
	}
	a := parse(t, `{"m100":0,`+strings.Join(members, ",")+`,"m200":200}`)
	slices.Reverse(members)
	if b := parse(t, "{"+strings.Join(members, ",")+"}"); !a.Equal(b) || a.Key() != b.Key() {
		t.Error("the order of members counts")
	}
}

func TestNumbersAreSpelledAsInJSON(t *testing.T) {
	for _, text := range []string{"", "-", "007", "+1", ".5", "1.", "1e", "1e1.5", "0x10", "1_000", "NaN", " 1", "1 "} {
		if v, ok := value.Number(text); ok {
			t.Errorf("%q is read as %s", text, v)
		}
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2020-02-29":                     "2020-02-29T00:00:00Z",
		"2020-02-29 10:30":               "2020-02-29T10:30:00Z",
		"2020-02-29T10:30:00+0200":       "2020-02-29T08:30:00Z",
		"1969-12-31T23:59:59.1234567Z":   "1969-12-31T23:59:59.123456Z",
		"2020-02-29T10:30:00.5-01:00":    "2020-02-29T11:30:00.5Z",
		"2021-02-29":                     "",
		"29/02/2020":                     "",
		"2020-02-29T10:30:00Z, at least": "",
	} {
		if v, ok := value.ParseTime(text); v.String() != want || ok != (want != "") {
			t.Errorf("%s gives %q, want %q", text, v, want)
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.50,null],"a":"\ud800"}`, `-0e-0`, `[[`, `1E+400`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if number, ok := value.Number(text); ok && !number.Equal(parse(t, text)) {
			t.Fatalf("%q is another number in JSON", text)
		}
		if at, ok := value.ParseTime(text); ok && at.Kind() != value.KindTime {
			t.Fatalf("%q gives a %s", text, at.Kind())
		}
		data := []byte(text)
		v, err := value.ParseJSON(data)
		if string(data) != text {
			t.Fatal("the input was changed")
		}
		if err != nil {
			return
		}
		if back := parse(t, string(v.AppendJSON(nil))); !back.Equal(v) || back.Key() != v.Key() {
			t.Fatalf("%s came back as %s", v, back)
		}
	})
}
