package locallog

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

// The bytes are numbers of each length, whole and cut short, before random others.
func TestUnsignedReadsAsTheStandardLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for shift := range 65 {
		bound := uint64(1) << shift
		for _, n := range []uint64{bound - 1, bound, bound + 1, random.Uint64() >> shift} {
			data := binary.AppendUvarint([]byte{0xff}, n)
			for range 12 {
				data = append(data, byte(random.Uint32())|byte(random.IntN(2))<<7)
			}
			for from := range data {
				for to := from; to <= len(data); to++ {
					d := decoder{data: data[:to], at: from}
					want, size := binary.Uvarint(data[from:to])
					if got := d.unsigned(); got != want || d.failed != (size <= 0) || size > 0 && d.at != from+size {
						t.Fatalf("% x gave %d in %d bytes, not %d in %d; failed: %v", data[from:to], got, d.at-from, want, size, d.failed)
					}
				}
			}
		}
	}
}
