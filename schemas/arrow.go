package schemas

import "github.com/apache/arrow-go/v18/arrow"

const typeKey = "holdout.type"

// ArrowField gives the Arrow form of a field. Scale counts for decimals only; JSON is held as its text.
func ArrowField(name string, kind Type, scale int32) arrow.Field {
	field := arrow.Field{Name: name, Nullable: true, Metadata: arrow.MetadataFrom(map[string]string{typeKey: string(kind)})}
	switch kind {
	case TypeInteger:
		field.Type = arrow.PrimitiveTypes.Int64
	case TypeDecimal:
		field.Type = &arrow.Decimal128Type{Precision: 38, Scale: scale}
	case TypeBoolean:
		field.Type = arrow.FixedWidthTypes.Boolean
	case TypeTime:
		field.Type = arrow.FixedWidthTypes.Timestamp_us
	default:
		field.Type = arrow.BinaryTypes.String
	}
	return field
}

// TypeOf gives the type that ArrowField was given.
func TypeOf(field arrow.Field) Type {
	kind, _ := field.Metadata.GetValue(typeKey)
	return Type(kind)
}
