package table

import (
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Convert gives v as a value of the type, reading text where it spells one. If it can't, it gives v and false.
func Convert(v value.V, kind schemas.Type) (value.V, bool) {
	if Fits(v, kind) {
		return v, true
	}
	text := v.String()
	converted, ok := value.V{}, false
	switch {
	case !v.IsScalar():
	case kind == schemas.TypeText, kind == schemas.TypeJSON: // only a time doesn't fit JSON
		converted, ok = value.Text(text), true
	case kind == schemas.TypeTime:
		converted, ok = value.ParseTime(text)
	case kind == schemas.TypeBoolean:
		converted, ok = value.Bool(text == "true"), text == "true" || text == "false"
	default:
		if converted, ok = value.Number(text); ok && kind == schemas.TypeInteger {
			converted, _ = value.Number(converted.Key()) // 3.0 is 3
			_, ok = converted.Int()
		}
	}
	if !ok {
		return v, false
	}
	return converted, true
}

// Fits reports whether a field of the type can hold v as it is.
func Fits(v value.V, kind schemas.Type) bool {
	switch v.Kind() {
	case value.KindAbsent, value.KindNull:
		return true
	case value.KindBool:
		return kind == schemas.TypeBoolean || kind == schemas.TypeJSON
	case value.KindNumber:
		_, whole := v.Int()
		return kind == schemas.TypeDecimal || kind == schemas.TypeJSON || whole && kind == schemas.TypeInteger
	case value.KindTime:
		return kind == schemas.TypeTime
	case value.KindText:
		return kind == schemas.TypeText || kind == schemas.TypeJSON
	default:
		return kind == schemas.TypeJSON
	}
}

func fits(values []value.V, kind schemas.Type) bool {
	if slices.ContainsFunc(values, func(v value.V) bool { return !Fits(v, kind) }) {
		return false
	}
	if kind != schemas.TypeDecimal {
		return true
	}
	_, ok := decimalScale(values)
	return ok
}

// ExactType gives the narrowest type that holds all the values and gives each back as the kind it was.
func ExactType(values []value.V) schemas.Type { return commonType(values, true) }

// commonType gives the narrowest type for all the values. Unless exact, text that spells times is read as
// times, and a mix of scalars becomes text, as when a later file holds letters in a column of numbers.
func commonType(values []value.V, exact bool) schemas.Type {
	all := func(holds func(value.V) bool) bool {
		return !slices.ContainsFunc(values, func(v value.V) bool { return !v.IsNil() && !holds(v) })
	}
	if all(value.V.IsNil) {
		return schemas.TypeText
	}
	for _, kind := range []schemas.Type{schemas.TypeBoolean, schemas.TypeInteger, schemas.TypeDecimal, schemas.TypeTime} {
		if fits(values, kind) {
			return kind
		}
	}
	switch {
	case !exact && all(func(v value.V) bool { _, ok := Convert(v, schemas.TypeTime); return ok }):
		return schemas.TypeTime
	case fits(values, schemas.TypeText), !exact && all(value.V.IsScalar):
		return schemas.TypeText
	default:
		return schemas.TypeJSON
	}
}

// decimalScale gives the places after the point that the numbers need, and whether 38 digits hold them all.
func decimalScale(values []value.V) (int32, bool) {
	var scale, whole int32
	for _, v := range values {
		if v.Kind() == value.KindNumber {
			d := v.Decimal()
			scale = max(scale, -d.Exponent())
			whole = max(whole, int32(d.NumDigits())+d.Exponent())
		}
	}
	return scale, scale+whole <= maxPrecision
}
