package modelfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// part is one field of a struct, under the name that its json tag gives.
type part struct {
	name     string
	index    int
	optional bool
}

func partsOf(t reflect.Type) []part {
	parts := make([]part, t.NumField())
	for i := range parts {
		name, options, _ := strings.Cut(t.Field(i).Tag.Get("json"), ",")
		parts[i] = part{name: name, index: i, optional: options != ""}
	}
	return parts
}

// onOneLine are the types that read best in flow style.
var onOneLine = []reflect.Type{
	reflect.TypeFor[schemas.Support](), reflect.TypeFor[schemas.Order](), reflect.TypeFor[schemas.Field](),
	reflect.TypeFor[schemas.Param](), reflect.TypeFor[schemas.SortKey](), reflect.TypeFor[schemas.Import](),
}

func encode(v reflect.Value) *node {
	switch it := v.Interface().(type) {
	case value.V:
		return encodeValue(it)
	case schemas.Template:
		if it.Value != "" && reflect.DeepEqual(it, schemas.Template{Value: it.Value}) {
			return &node{shape: shapeText, text: string(it.Value)}
		}
	case schemas.Members, schemas.Assignments:
		n := &node{shape: shapeMapping}
		for i := range v.Len() {
			n.add(v.Index(i).Field(0).String(), encode(v.Index(i).Field(1)))
		}
		return n
	}
	switch v.Kind() {
	case reflect.Pointer:
		return encode(v.Elem())
	case reflect.Struct:
		return encodeStruct(v)
	case reflect.Slice:
		n := &node{shape: shapeList, flow: v.Type().Elem().Kind() == reflect.String}
		for i := range v.Len() {
			n.items = append(n.items, encode(v.Index(i)))
		}
		return n
	case reflect.Map:
		n := &node{shape: shapeMapping}
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			n.add(key.String(), encode(v.MapIndex(key)))
		}
		return n
	case reflect.String:
		return &node{shape: shapeText, text: v.String()}
	default:
		return &node{shape: shapePlain, text: fmt.Sprint(v.Interface())}
	}
}

func encodeStruct(v reflect.Value) *node {
	n := &node{shape: shapeMapping, flow: slices.Contains(onOneLine, v.Type())}
	for _, p := range partsOf(v.Type()) {
		if field := v.Field(p.index); !p.optional || !field.IsZero() {
			n.add(p.name, encode(field))
		}
	}
	return n
}

func encodeValue(v value.V) *node {
	switch v.Kind() {
	case value.KindAbsent, value.KindNull:
		return &node{}
	case value.KindText:
		return &node{shape: shapeText, text: v.String()}
	case value.KindList:
		n := &node{shape: shapeList, flow: true}
		for _, item := range v.Items() {
			n.items = append(n.items, encodeValue(item))
		}
		return n
	case value.KindObject:
		n := &node{shape: shapeMapping, flow: true}
		for name, item := range v.Members {
			n.add(name, encodeValue(item))
		}
		return n
	default:
		return &node{shape: shapePlain, text: v.String()}
	}
}
