package kit

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"time"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// Pick chooses one item.
func Pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

// Shuffle puts items in a random order.
func Shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// UpTo gives whole seconds, at least one.
func UpTo(random *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(1+random.Int64N(int64(most/time.Second))) * time.Second
}

// CSV spells a row for each item, under a header.
func CSV[T any](header []string, items []T, row func(T) []string) []byte {
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(rows) // a buffer takes everything
	return out.Bytes()
}
