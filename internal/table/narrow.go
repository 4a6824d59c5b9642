package table

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
)

// integers reads an Arrow array of any width. Each file has its numbers in the narrowest type that holds them.
type integers struct {
	data  []byte
	width int
}

var integerTypes = map[int]arrow.DataType{
	1: arrow.PrimitiveTypes.Int8, 2: arrow.PrimitiveTypes.Int16, 4: arrow.PrimitiveTypes.Int32, 8: arrow.PrimitiveTypes.Int64,
}

func integersOf(values arrow.Array) integers {
	n := integers{width: values.DataType().(arrow.FixedWidthDataType).Bytes()}
	if values.Len() > 0 {
		n.data = values.Data().Buffers()[1].Bytes()[:n.width*values.Len()]
	}
	return n
}

func (n *integers) at(row int) int64 {
	switch n.width {
	case 1:
		return int64(int8(n.data[row]))
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(n.data[2*row:])))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(n.data[4*row:])))
	}
	return int64(binary.LittleEndian.Uint64(n.data[8*row:]))
}

// significantBits is how many bits the largest of the numbers has, besides its sign.
func significantBits(numbers []int64) int {
	var all uint64
	for _, n := range numbers {
		all |= uint64(n ^ n>>63)
	}
	return bits.Len64(all)
}

// narrowed overwrites the numbers with their narrowest form.
func narrowed(numbers []int64) (arrow.DataType, []byte) {
	width := 1
	for needed := significantBits(numbers); 8*width <= needed; {
		width *= 2
	}
	return integerTypes[width], squeezed(numbers, width)
}

func squeezed(numbers []int64, width int) []byte {
	data := arrow.GetBytes(numbers)
	for i := 0; i < len(numbers) && width < 8; i++ {
		binary.LittleEndian.PutUint64(data[i*width:], uint64(numbers[i]))
	}
	return data[:width*len(numbers)]
}
