package eventid

import (
	"math/rand/v2"
	"testing"

	"holdout/schemas"
)

func TestASetAgreesWithAMap(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 1)), map[schemas.EventID]bool{}
	var set Set
	for range 50_000 {
		var id schemas.EventID // the zero id too, and ones that are no hashes
		id[random.IntN(16)], id[random.IntN(2)*8] = byte(random.IntN(40)), byte(random.IntN(20))
		set.Expect([]schemas.Event{{ID: id}})
		if has, added := set.Has(id), set.Add(id); has != want[id] || added == has {
			t.Fatalf("%s: has %v, added %v, but it was there: %v", id, has, added, want[id])
		}
		want[id] = true
	}
}
