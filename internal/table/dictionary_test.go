package table

import (
	"math/rand/v2"
	"testing"
)

// The words have every length around those at which a slot changes its form, and differ in a byte or two.
func TestADictionaryAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var exact, rough dictionary
	for range 2 {
		want := map[string]int64{}
		for range 30_000 {
			data := make([]byte, random.IntN(20))
			for i := 0; i < 2 && len(data) > 0; i++ {
				data[random.IntN(len(data))] = byte(random.IntN(3))
			}
			word := string(data)
			if _, known := want[word]; !known {
				want[word] = int64(len(want))
			}
			if code := exact.code(word); code != want[word] || exact.word(code) != word || rough.word(rough.roughCode(word)) != word {
				t.Fatalf("%q has the code %d, want %d", word, code, want[word])
			}
		}
		exact.reset()
		rough.reset()
	}
}
