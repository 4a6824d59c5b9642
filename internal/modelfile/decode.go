package modelfile

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// decoder reads nodes into Go values. With overlay it keeps what the nodes don't mention.
type decoder struct {
	*problems
	overlay bool
}

// choices are the words that a type allows. The first role stands for the empty one.
var choices = map[reflect.Type][]string{
	reflect.TypeFor[schemas.Role]():     {"writable", "derived", "estimated"},
	reflect.TypeFor[schemas.RuleKind](): {"default", "function", "counter", "stamp"},
	reflect.TypeFor[schemas.Type]():     {"text", "integer", "decimal", "boolean", "time", "json"},
}

// alternatives are the parts of which a type has only one, so that giving one drops the others.
var alternatives = map[reflect.Type][]string{
	reflect.TypeFor[schemas.Template](): {"value", "object", "list"},
	reflect.TypeFor[schemas.Refusal]():  {"answer", "uncovered"},
	reflect.TypeFor[schemas.Step]():     {"create", "update", "delete", "merge"},
}

func (d decoder) expect(n *node, want shape) bool {
	if n.shape == want || want == shapeText && n.isScalar() {
		return true
	}
	advice := ""
	if want == shapeText {
		advice = "put single quotes around an expression that starts with a bracket or holds a colon"
	}
	d.add(n, fmt.Sprintf("expected %s, found %s", want, n.shape), advice)
	return false
}

func (d decoder) decode(n *node, into reflect.Value) {
	switch target := into.Addr().Interface().(type) {
	case *value.V:
		*target = decodeValue(n)
		return
	case *schemas.Template:
		if n.isScalar() {
			*target = schemas.Template{Value: schemas.Expr(n.text)}
			return
		}
	case *schemas.Members, *schemas.Assignments:
		if n.shape != shapeNull {
			d.members(n, into)
			return
		}
	}
	switch kind := into.Kind(); {
	case n.shape == shapeNull:
		into.SetZero()
	case kind == reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		d.decode(n, into.Elem())
	case kind == reflect.Struct:
		d.structure(n, into)
	case kind == reflect.Slice:
		d.list(n, into)
	case kind == reflect.Map:
		d.mapping(n, into)
	case d.expect(n, shapeText):
		d.scalar(n, into)
	}
}

func (d decoder) scalar(n *node, into reflect.Value) {
	switch into.Kind() {
	case reflect.String:
		words := choices[into.Type()]
		if words != nil && n.text != "" && !slices.Contains(words, n.text) {
			d.add(n, fmt.Sprintf("%q is not a %s", n.text, noun(into.Type())), "use one of "+strings.Join(words, ", "))
		}
		into.SetString(n.text)
		if into.Interface() == schemas.Role("writable") {
			into.SetZero()
		}
	case reflect.Bool:
		if !strings.EqualFold(n.text, "true") && !strings.EqualFold(n.text, "false") {
			d.add(n, fmt.Sprintf("expected true or false, found %q", n.text), "")
		}
		into.SetBool(strings.EqualFold(n.text, "true"))
	default:
		number, err := strconv.ParseInt(n.text, 10, into.Type().Bits())
		if err != nil {
			d.add(n, fmt.Sprintf("expected a whole number, found %q", n.text), "")
		}
		into.SetInt(number)
	}
}

// noun names a type in a message.
func noun(t reflect.Type) string {
	var words strings.Builder
	for i, r := range t.Name() {
		if i > 0 && r < 'a' {
			words.WriteByte(' ')
		}
		words.WriteRune(r)
	}
	return strings.ToLower(words.String())
}

func (d decoder) structure(n *node, into reflect.Value) {
	if !d.expect(n, shapeMapping) {
		return
	}
	if d.overlay && d.flag(n, "replace") {
		into.SetZero()
	}
	if d.overlay {
		n = n.without("replace")
	}
	parts, fresh, known := partsOf(into.Type()), into.IsZero(), len(d.problems.list)
	forget(n, into, parts)
	for i, key := range n.keys {
		at := slices.IndexFunc(parts, func(p part) bool { return p.name == key.text })
		if at < 0 {
			d.unknown(key, into.Type(), parts)
			continue
		}
		d.decode(n.items[i], into.Field(parts[at].index))
	}
	if !fresh || len(d.problems.list) > known {
		return
	}
	if missing := missingParts(n, into.Type()); missing != "" {
		d.add(n, fmt.Sprintf("this %s lacks %s", noun(into.Type()), missing), "")
	}
}

// forget drops what an override makes untrue: the evidence for a guess, and a part that another now replaces.
func forget(n *node, into reflect.Value, parts []part) {
	group := alternatives[into.Type()]
	replaced := slices.ContainsFunc(group, func(name string) bool { return n.get(name) != nil })
	for _, p := range parts {
		evidence := p.name == "support" && !keepsSupport(into)
		if evidence || replaced && slices.Contains(group, p.name) && n.get(p.name) == nil {
			into.Field(p.index).SetZero()
		}
	}
}

func keepsSupport(v reflect.Value) bool {
	return v.Type() == reflect.TypeFor[schemas.Operation]() || v.Type() == reflect.TypeFor[schemas.Field]()
}

func missingParts(n *node, t reflect.Type) string {
	var missing []string
	for _, p := range partsOf(t) {
		if !p.optional && n.get(p.name) == nil {
			missing = append(missing, strconv.Quote(p.name))
		}
	}
	return strings.Join(missing, " and ")
}

func (d decoder) unknown(key *node, t reflect.Type, parts []part) {
	names := make([]string, len(parts))
	for i, p := range parts {
		names[i] = p.name
	}
	d.add(key, fmt.Sprintf("%q is not a part of this %s", key.text, noun(t)), "its parts are "+strings.Join(names, ", "))
}

func (d decoder) flag(n *node, name string) (set bool) {
	if item := n.get(name); item != nil {
		d.decode(item, reflect.ValueOf(&set).Elem())
	}
	return set
}

func (d decoder) mapping(n *node, into reflect.Value) {
	if !d.expect(n, shapeMapping) {
		return
	}
	into.Set(reflect.MakeMap(into.Type()))
	for i, key := range n.keys {
		item := reflect.New(into.Type().Elem()).Elem()
		d.decode(n.items[i], item)
		into.SetMapIndex(reflect.ValueOf(key.text), item)
	}
}

// decodeValue reads a scalar without quotes as a boolean, a number or a time if it spells one.
func decodeValue(n *node) value.V {
	items := make([]value.V, len(n.items))
	for i, item := range n.items {
		items[i] = decodeValue(item)
	}
	switch n.shape {
	case shapeNull:
		return value.Null()
	case shapeText:
		return value.Text(n.text)
	case shapeList:
		return value.List(items...)
	case shapeMapping:
		names := make([]string, len(n.keys))
		for i, key := range n.keys {
			names[i] = key.text
		}
		return value.Object(names, items)
	}
	if n.text == "true" || n.text == "false" {
		return value.Bool(n.text == "true")
	}
	if v, ok := value.Number(n.text); ok {
		return v
	}
	if v, ok := value.ParseTime(n.text); ok && strings.Contains(n.text, "T") {
		return v
	}
	return value.Text(n.text)
}
