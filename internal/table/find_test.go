package table

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"holdout/schemas/value"
)

func TestFindGivesTheSameWithSignposts(t *testing.T) {
	fraction := func(n int) value.V {
		v, _ := value.Number(fmt.Sprintf("%d.%02d", n/100-5, n%100))
		return v
	}
	for name, key := range map[string]func(n int) value.V{
		"text":      func(n int) value.V { return value.Text(fmt.Sprint(n)) },
		"long text": func(n int) value.V { return value.Text(fmt.Sprint(n%7, " with much in common ", n)) },
		"integer":   func(n int) value.V { return value.Int(int64(n - 500)) },
		"fraction":  fraction,
		"mixed": func(n int) value.V {
			return []value.V{value.Int(int64(n)), value.Text(fmt.Sprint("a", n)), fraction(n)}[n%3]
		},
		"composite": func(n int) value.V { return value.List(value.Int(int64(n/40)), value.Int(int64(n))) },
	} {
		const keys = 1000
		random, b := rand.New(rand.NewPCG(1, 1)), NewBuilder("e", []string{"a", "b"}[:max(1, len(key(0).Items()))])
		b.Exact = true
		held := make([]bool, keys)
		for n := range held {
			if held[n] = n > 20 && n < keys-20 && random.IntN(3) > 0; held[n] {
				b.Add(Version{Key: key(n)})
			}
		}
		table := b.Finish()
		for i := range searchesUnsigned + keys {
			n := i % keys
			if record := table.Find(key(n)); record >= 0 && !table.Key(int(table.starts[record])).Equal(key(n)) || record < 0 && held[n] {
				t.Fatalf("%s: search %d for %s gave the record %d", name, i, key(n), record)
			}
		}
		if table.signposts.keys.Load() == nil {
			t.Errorf("%s: there are no signposts", name)
		}
	}
}
