package debezium

import (
	"encoding/base64"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"holdout/schemas/value"
)

const (
	maxMicros = 253402300800e6 // the end of the year 9999
	maxScale  = 400
)

func fieldSchema(schema value.V, name string) value.V {
	for _, field := range schema.Get("fields").Items() {
		if field.Get("field").String() == name {
			return field
		}
	}
	return value.Absent()
}

// decode reads the numbers, dates and times that only the schema shows to be such.
func decode(record, schema value.V) value.V {
	items := slices.Clone(record.Items())
	for _, field := range schema.Get("fields").Items() {
		if logical := field.Get("name").String(); logical != "" {
			if at := slices.Index(record.Names(), field.Get("field").String()); at >= 0 {
				items[at] = decodeValue(items[at], logical[strings.LastIndexByte(logical, '.')+1:], field)
			}
		}
	}
	return value.Object(record.Names(), items)
}

// decodeValue gives a value that doesn't fit its type as it is. Timestamps are of columns with no zone,
// so they are given with none.
func decodeValue(v value.V, logical string, field value.V) value.V {
	switch logical {
	case "Decimal":
		return unscale(v, v, field.Get("parameters").Get("scale"))
	case "VariableScaleDecimal":
		return unscale(v, v.Get("value"), v.Get("scale"))
	}
	n, whole := v.Int()
	if strings.HasPrefix(logical, "Nano") {
		n /= 1e3
	}
	const day, stamp, clock = time.DateOnly, "2006-01-02T15:04:05.999999", "15:04:05.999999"
	unit, known := map[string]struct {
		micros int64
		layout string
	}{
		"Date": {86400e6, day}, "Timestamp": {1e3, stamp}, "MicroTimestamp": {1, stamp}, "NanoTimestamp": {1, stamp},
		"Time": {1e3, clock}, "MicroTime": {1, clock}, "NanoTime": {1, clock},
	}[logical]
	if !whole || !known || n >= maxMicros/unit.micros || n <= -maxMicros/5/unit.micros || unit.layout == clock && (n < 0 || n*unit.micros >= 86400e6) {
		return v
	}
	return value.Text(time.UnixMicro(n * unit.micros).UTC().Format(unit.layout))
}

// unscale reads a whole number in two's complement and base64, and moves its point.
func unscale(original, digits, scale value.V) value.V {
	data, err := base64.StdEncoding.DecodeString(digits.String())
	places, badScale := strconv.ParseInt(scale.String(), 10, 32)
	if digits.Kind() != value.KindText || err != nil || badScale != nil || len(data) == 0 || len(data) > 128 || max(places, -places) > maxScale {
		return original
	}
	n := new(big.Int).SetBytes(data)
	if data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	if v := value.FromDecimal(decimal.NewFromBigInt(n, -int32(places))); v.Kind() == value.KindNumber {
		return v
	}
	return original
}
