package value

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// Equal reports whether v and w mean the same: 1.0 equals 1, and the order of members doesn't count.
// Null does not equal absent.
func (v V) Equal(w V) bool { return v == w || v.equal(w) }

func (v V) equal(w V) bool {
	if v.Kind() != w.Kind() {
		return false
	}
	switch v.Kind() {
	case KindList:
		return slices.EqualFunc(v.parts.items, w.parts.items, V.Equal)
	case KindObject:
		return equalMembers(v, w)
	case KindNumber:
		return (v.s != "" || w.s != "") && compareNumbers(v, w) == 0
	default:
		return false
	}
}

func equalMembers(v, w V) bool {
	if slices.Equal(v.parts.names, w.parts.names) {
		return slices.EqualFunc(v.parts.items, w.parts.items, V.Equal)
	}
	return compareMembers(v, w) == 0
}

type member struct {
	name string
	item V
}

// sortedMembers keeps work on a wide object from growing with the square of its width.
func (v V) sortedMembers() []member {
	members := make([]member, 0, len(v.Names()))
	for name, item := range v.Members {
		members = append(members, member{name, item})
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return members
}

func compareMembers(v, w V) int {
	return slices.CompareFunc(v.sortedMembers(), w.sortedMembers(), func(a, b member) int {
		if a.name != b.name {
			return strings.Compare(a.name, b.name)
		}
		return Compare(a.item, b.item)
	})
}

// Compare orders values: by kind first, so absent and null come before all else, and text by its bytes.
func Compare(v, w V) int {
	if v.Kind() != w.Kind() {
		return cmp.Compare(v.Kind(), w.Kind())
	}
	switch {
	case v.is(KindText):
		return strings.Compare(v.s, w.s)
	case v.Kind() == KindList:
		return slices.CompareFunc(v.parts.items, w.parts.items, Compare)
	case v.Kind() == KindObject:
		return compareMembers(v, w)
	case v.s != "" || w.s != "":
		return compareNumbers(v, w)
	default:
		return cmp.Compare(v.n, w.n)
	}
}

// Key gives a string for use in maps. Equal values share it, and so do a scalar and the text that spells
// it, because 7 in a body and "7" in a path name the same record.
func (v V) Key() string {
	switch {
	case v.is(KindText) && !strings.HasPrefix(v.s, "\x00"):
		return v.s
	case v.is(KindNumber) && v.s != "":
		return v.Decimal().String()
	case v.IsScalar() && !v.is(KindText):
		return v.String()
	}
	key := []byte{0, byte(v.Kind())}
	add := func(s string) { key = append(binary.AppendUvarint(key, uint64(len(s))), s...) }
	if v.Kind() == KindObject {
		for _, m := range v.sortedMembers() {
			add(m.name)
			add(m.item.Key())
		}
		return string(key)
	}
	for _, item := range v.Items() {
		add(item.Key())
	}
	return string(key) + v.s
}
