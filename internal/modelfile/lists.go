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

// identities are the parts by which an override finds an item of a list. Any other list is replaced whole.
var identities = map[reflect.Type][]string{
	reflect.TypeFor[schemas.Entity]():    {"name"},
	reflect.TypeFor[schemas.Field]():     {"name"},
	reflect.TypeFor[schemas.View]():      {"name"},
	reflect.TypeFor[schemas.Caller]():    {"name"},
	reflect.TypeFor[schemas.Param]():     {"name"},
	reflect.TypeFor[schemas.Import]():    {"source"},
	reflect.TypeFor[schemas.Operation](): {"route"},
	reflect.TypeFor[schemas.Rule]():      {"field", "kind"},
	reflect.TypeFor[schemas.Refusal]():   {"when"},
	reflect.TypeFor[schemas.Step]():      {"create", "update", "delete", "merge"},
	reflect.TypeFor[schemas.Filter]():    {"param", "missing", "is", "prefix", "suffix"},
	reflect.TypeFor[schemas.SortWord]():  {"word"},
	reflect.TypeFor[schemas.Test]():      {"fields", "op"},
}

func (d decoder) list(n *node, into reflect.Value) {
	if whole := n.get("replace"); d.overlay && whole != nil && len(n.keys) == 1 {
		decoder{problems: d.problems}.decode(whole, into)
		return
	}
	if !d.expect(n, shapeList) {
		return
	}
	rows, isTable := into.Addr().Interface().(*[]value.V)
	merge := d.overlay && len(n.items) > 0 && (isTable || identities[into.Type().Elem()] != nil)
	if !merge {
		into.Set(reflect.MakeSlice(into.Type(), len(n.items), len(n.items)))
	}
	// Two steps may write one record. Where there are none to correct, the second must not be taken for the first.
	fresh := into.Len() == 0 && into.Type().Elem() == reflect.TypeFor[schemas.Step]()
	for i, item := range n.items {
		switch {
		case !merge && !isTable && item.shape == shapeNull:
			d.add(item, "this item of the list is empty", "")
		case !merge:
			d.decode(item, into.Index(i))
		case isTable:
			*rows = withRow(*rows, decodeValue(item))
		case d.expect(item, shapeMapping):
			d.item(item, into, fresh)
		}
	}
}

// withRow puts a row into a function's table, in place of the one with the same inputs.
func withRow(rows []value.V, row value.V) []value.V {
	inputs := func(v value.V) value.V { return value.List(v.Items()[:max(0, len(v.Items())-1)]...) }
	at := slices.IndexFunc(rows, func(other value.V) bool { return inputs(other).Equal(inputs(row)) })
	if at < 0 {
		return append(rows, row)
	}
	rows[at] = row
	return rows
}

// item lays one item of an override over a list.
func (d decoder) item(n *node, list reflect.Value, fresh bool) {
	kind := list.Type().Elem()
	body := n.without("match").without("before").without("remove").without("add")
	at, ok := -1, true
	switch match := n.get("match"); {
	case match != nil:
		at, ok = d.selected(match, list)
	case !d.flag(n, "add") && !fresh:
		at, ok = d.only(n, identical(body, list), kind)
	}
	remove, missing := d.flag(n, "remove"), missingParts(body, kind)
	switch {
	case !ok:
		return
	case at < 0 && remove:
		d.add(n, fmt.Sprintf("there is no %s to remove", describe(body, kind)), "")
		return
	case at < 0 && missing != "":
		d.add(n, fmt.Sprintf("there is no %s", describe(body, kind)), "check the spelling, or give "+missing+" to add it")
		return
	case remove:
		cut(list, at)
		return
	case at < 0:
		at = grow(list)
	}
	d.decode(body, list.Index(at))
	if before := n.get("before"); before != nil {
		if to, found := d.selected(before, list); found {
			move(list, at, to)
		}
	}
}

func describe(n *node, kind reflect.Type) string {
	var words []string
	for _, name := range identities[kind] {
		if item := n.get(name); item != nil {
			words = append(words, name+" "+strconv.Quote(decodeValue(item).String()))
		}
	}
	if len(words) == 0 {
		return noun(kind) + " without " + strings.Join(identities[kind], " or ")
	}
	return noun(kind) + " with " + strings.Join(words, " and ")
}

// spelling lets two nodes be compared whatever their quotes. A part that is left out spells like false.
func spelling(n *node) string {
	if n == nil || n.shape == shapeNull {
		return "false"
	}
	text := n.text
	for i, item := range n.items {
		if n.shape == shapeMapping {
			text += "\x00" + n.keys[i].text
		}
		text += "\x00" + spelling(item)
	}
	return text
}

// agreeing gives the places of the items that have n's value in each of the named parts.
func agreeing(n *node, list reflect.Value, names []string) []int {
	var places []int
	for i := range list.Len() {
		item := encode(list.Index(i))
		if !slices.ContainsFunc(names, func(name string) bool { return spelling(n.get(name)) != spelling(item.get(name)) }) {
			places = append(places, i)
		}
	}
	return places
}

func identical(n *node, list reflect.Value) []int {
	names := identities[list.Type().Elem()]
	// A step that is conditional or named in the override is another step than one that differs there.
	for _, name := range []string{"when", "as"} {
		if list.Type().Elem() == reflect.TypeFor[schemas.Step]() && n.get(name) != nil {
			names = append(slices.Clip(names), name)
		}
	}
	return agreeing(n, list, names)
}

func (d decoder) only(n *node, places []int, kind reflect.Type) (at int, ok bool) {
	switch len(places) {
	case 0:
		return -1, true
	case 1:
		return places[0], true
	}
	d.add(n, fmt.Sprintf("this fits %d of the list's items", len(places)),
		fmt.Sprintf("name the %s with `match: %d` or `match: {part: value}`, or give `add: true`", noun(kind), places[0]+1))
	return -1, false
}

// selected finds the item that a number from 1, or a mapping of some of its parts, names.
func (d decoder) selected(n *node, list reflect.Value) (at int, ok bool) {
	if n.shape != shapeMapping {
		place, err := strconv.Atoi(n.text)
		if err != nil || place < 1 || place > list.Len() {
			d.add(n, fmt.Sprintf("expected a place from 1 to %d, or a mapping of parts", list.Len()), "")
			return -1, false
		}
		return place - 1, true
	}
	names := make([]string, len(n.keys))
	for i, key := range n.keys {
		names[i] = key.text
	}
	places := agreeing(n, list, names)
	if len(places) == 0 {
		d.add(n, fmt.Sprintf("no %s has these parts", noun(list.Type().Elem())), "compare with model.yaml")
		return -1, false
	}
	return d.only(n, places, list.Type().Elem())
}

// members reads a mapping into Members or Assignments, whose items are a name and a value.
func (d decoder) members(n *node, list reflect.Value) {
	if !d.expect(n, shapeMapping) {
		return
	}
	if list.IsNil() {
		list.Set(reflect.MakeSlice(list.Type(), 0, len(n.keys)))
	}
	for i, key := range n.keys {
		if d.overlay {
			d.member(key, n.items[i], list)
			continue
		}
		if n.items[i].shape == shapeNull {
			d.add(key, fmt.Sprintf("%q has no value", key.text), "write nil for null")
		}
		item := list.Index(grow(list))
		item.Field(0).SetString(key.text)
		d.decode(n.items[i], item.Field(1))
	}
}

func (d decoder) member(key, n *node, list reflect.Value) {
	at, remove := placeOf(list, key.text), n.shape == shapeNull || d.flag(n, "remove")
	switch {
	case at < 0 && remove:
		d.add(key, fmt.Sprintf("there is no %q to remove", key.text), "write nil for a member that is null")
		return
	case remove:
		cut(list, at)
		return
	case at < 0:
		at = grow(list)
		list.Index(at).Field(0).SetString(key.text)
	}
	before, target := n.get("before"), list.Index(at).Field(1)
	if n.shape == shapeMapping {
		n = n.without("before").without("remove")
	}
	if expression := n.get("value"); target.Kind() == reflect.String && expression != nil && len(n.keys) == 1 {
		n = expression
	}
	d.decode(n, target)
	if before == nil {
		return
	}
	if to := placeOf(list, before.text); to >= 0 {
		move(list, at, to)
	} else {
		d.add(before, fmt.Sprintf("there is no %q here", before.text), "")
	}
}

func placeOf(list reflect.Value, name string) int {
	for i := range list.Len() {
		if list.Index(i).Field(0).String() == name {
			return i
		}
	}
	return -1
}

func grow(list reflect.Value) (at int) {
	list.Set(reflect.Append(list, reflect.Zero(list.Type().Elem())))
	return list.Len() - 1
}

func cut(list reflect.Value, at int) {
	list.Set(reflect.AppendSlice(list.Slice(0, at), list.Slice(at+1, list.Len())))
}

// move puts an item just before another.
func move(list reflect.Value, from, before int) {
	swap := reflect.Swapper(list.Interface())
	for ; from > before; from-- {
		swap(from, from-1)
	}
	for ; from < before-1; from++ {
		swap(from, from+1)
	}
}
