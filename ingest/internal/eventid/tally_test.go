package eventid

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"holdout/schemas"
)

func TestATallyAgreesWithAMap(t *testing.T) {
	for seed := range uint64(200) {
		random, want := rand.New(rand.NewPCG(seed, 1)), map[schemas.EventID]uint32{}
		var tally Tally
		direction, crowd, ordered := int64(1-2*random.IntN(2)), 1+random.IntN(100), random.IntN(2500)
		for i := range 2000 {
			moment := direction * int64(i/crowd)
			if i >= ordered {
				moment = direction * int64(random.IntN(1+i/crowd))
			}
			var id schemas.EventID
			binary.LittleEndian.PutUint64(id[:], uint64(moment))
			id[8] = byte(random.IntN(2 * crowd))
			if got := tally.CountAt(id, moment); got != want[id] {
				t.Fatalf("seed %d: content %d came %d times before, not %d", seed, i, want[id], got)
			}
			want[id]++
		}
	}
}
