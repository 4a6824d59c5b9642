package modelfile

import (
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"holdout/schemas"
	"holdout/schemas/value"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var nasty = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"a", "b", "null", "~", "true", "No", "007", "1e3", ".inf", "0x1F", "2016-04-15T00:00:00Z", " ", "  ", "\t", "\n", "\r\n", ":",
		": ", "#", " #", "-", "- ", "---", "...", "?", "? ", "!", "&", "*", "|", ">", "%", "@", "`", "'", `"`, `\`, `\n`, "[", "]", "{", "}",
		",", "<<", "=", "(", ")", "/", ".", "é", "\u0085", "\u00a0", "\u2028", "\ufeff", "\x00", "\x1b", "😀",
	}), rapid.StringMatching(`[a-c][a-c ./()\[\]{},"=<>+*&|!?-]{0,6}`))
	return strings.Join(rapid.SliceOfN(pieces, 0, 3).Draw(t, "pieces"), "")
})

func names(t *rapid.T) []string {
	return rapid.SliceOfNDistinct(nasty, 0, 2, rapid.ID).Draw(t, "names")
}

func anyValue(t *rapid.T, depth int) value.V {
	switch rapid.IntRange(0, 4+min(depth, 1)*2).Draw(t, "kind") {
	case 0:
		return value.Null()
	case 1:
		return value.Bool(rapid.Bool().Draw(t, "bool"))
	case 2:
		v, _ := value.Number(rapid.StringMatching(`-?[1-9][0-9]{0,24}(\.[0-9]{1,20})?(e-?[0-9])?`).Draw(t, "number"))
		return v
	case 3:
		return value.Micros(rapid.Int64Range(0, 4e15).Draw(t, "time"))
	case 4:
		return value.Text(nasty.Draw(t, "text"))
	case 5:
		return value.List(anyValue(t, depth-1), anyValue(t, depth-1))
	}
	v := value.Object(nil, nil)
	for _, name := range names(t) {
		v = v.With(name, anyValue(t, depth-1))
	}
	return v
}

// fill draws every part of the model's shape, so that a part added later is tested too.
func fill(t *rapid.T, v reflect.Value, depth int) {
	switch target := v.Addr().Interface().(type) {
	case *value.V:
		*target = anyValue(t, 2)
		return
	case *schemas.Members, *schemas.Assignments:
		for _, name := range names(t) {
			item := v.Index(grow(v))
			item.Field(0).SetString(name)
			fill(t, item.Field(1), depth-1)
		}
		return
	}
	switch v.Kind() {
	case reflect.String:
		if words := choices[v.Type()]; words != nil {
			v.SetString(rapid.SampledFrom(words[1:]).Draw(t, "word"))
		} else {
			v.SetString(nasty.Draw(t, "string"))
		}
	case reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "bool"))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), depth)
	case reflect.Slice:
		for range rapid.IntRange(1, 2).Draw(t, "length") {
			fill(t, v.Index(grow(v)), depth-1)
		}
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]schemas.Support{nasty.Draw(t, "key"): {Right: 1, Of: 2}}))
	case reflect.Struct:
		for _, p := range partsOf(v.Type()) {
			if !p.optional || depth > 0 && rapid.IntRange(0, 2).Draw(t, "given") == 2 {
				fill(t, v.Field(p.index), depth)
			}
		}
	default:
		v.SetInt(int64(rapid.Int8().Draw(t, "int")))
	}
}

var exactly = cmp.Comparer(func(a, b value.V) bool { return a.Equal(b) && a.String() == b.String() })

func TestAnyModelComesBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := &schemas.Model{}
		fill(t, reflect.ValueOf(want).Elem(), 4)
		text := Encode(want)
		file, err := Parse("model.yaml", text)
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		got, err := file.Model()
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		emptyIsNil := cmp.FilterValues(func(a, b schemas.Members) bool { return len(a)+len(b) == 0 }, cmp.Ignore())
		if diff := cmp.Diff(want, got, exactly, emptyIsNil); diff != "" {
			t.Fatalf("%s\n%s", diff, text)
		}
	})
}
