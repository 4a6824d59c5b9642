package table

import (
	"encoding/binary"
	"math"

	"github.com/shopspring/decimal"

	"holdout/schemas/value"
)

// sortKey abbreviates a key to two numbers that order as value.Compare does, or else tie.
type sortKey struct {
	high, low uint64
	// of says whose key it is.
	of int32
	// whole says that nothing was left out, so that two such keys tie only if they are equal.
	whole bool
}

// abbreviate takes a key's first part, and is told whether others follow.
func abbreviate(first value.V, composite bool) sortKey {
	const room = 14
	var data [16]byte
	whole := true
	data[0] = byte(first.Kind())
	number := func(n int64) { binary.BigEndian.PutUint64(data[1:], uint64(n)^(1<<63)) }
	switch first.Kind() {
	case value.KindText:
		text := first.String()
		copy(data[1:1+room], text)
		data[15], whole = byte(min(len(text), room+1)), len(text) <= room
	case value.KindNumber:
		var n int64
		if n, whole = first.Int(); !whole {
			n = decimal.Max(decimal.Min(first.Decimal(), decimal.NewFromInt(math.MaxInt64)), decimal.NewFromInt(math.MinInt64)).IntPart()
		}
		number(n)
	case value.KindTime:
		number(first.Micros())
	default:
		whole = false
	}
	return sortKey{high: binary.BigEndian.Uint64(data[:]), low: binary.BigEndian.Uint64(data[8:]), whole: whole && !composite}
}

func (k *sortKey) ties(l *sortKey) bool { return k.high == l.high && k.low == l.low }

func (k *sortKey) below(l *sortKey) bool {
	return k.high < l.high || k.high == l.high && k.low < l.low
}

func (k *sortKey) digit(place uint) byte {
	if place < 8 {
		return byte(k.low >> (8 * place))
	}
	return byte(k.high >> (8 * (place - 8)))
}

// radixSort is stable. It leaves the result in one of the two slices, and gives that one first.
func radixSort(keys, spare []sortKey) (sorted, other []sortKey) {
	var differing sortKey
	ordered := true
	for i := 1; i < len(keys); i++ {
		differing.high, differing.low = differing.high|(keys[i].high^keys[0].high), differing.low|(keys[i].low^keys[0].low)
		ordered = ordered && !keys[i].below(&keys[i-1])
	}
	for place := uint(0); place < 16 && !ordered; place++ {
		if differing.digit(place) == 0 {
			continue
		}
		var next [256]int32
		for i := range keys {
			next[keys[i].digit(place)]++
		}
		sum := int32(0)
		for digit, n := range next {
			next[digit], sum = sum, sum+n
		}
		spare = sized(spare, len(keys))
		for i := range keys {
			digit := keys[i].digit(place)
			spare[next[digit]] = keys[i]
			next[digit]++
		}
		keys, spare = spare, keys
	}
	return keys, spare
}
