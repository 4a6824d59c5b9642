package table_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"holdout/internal/mapped"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Keys are sorted by an abbreviation, so these are the ones that it can't tell apart.
func TestRecordsAreInTheOrderOfTheirKeys(t *testing.T) {
	texts := rapid.Custom(func(t *rapid.T) value.V {
		return value.Text(strings.Repeat("k", rapid.SampledFrom([]int{0, 6, 12}).Draw(t, "shared")) + rapid.StringMatching("[\x00aé]{0,4}").Draw(t, "rest"))
	})
	numbers := rapid.Map(rapid.SampledFrom(strings.Fields(
		"0 1 -1 1.0 1.5 -1.5 0.5 -0.5 0.001 1e2 100 256 -9223372036854775808 9223372036854775807 9223372036854775808 -9223372036854775809 123456789012345678.5")), parse)
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.SampledFrom([]*rapid.Generator[value.V]{texts, numbers}).Draw(t, "kind"), 1, 40).Draw(t, "keys")
		m, d := table.Merge{Entity: "e", Key: []string{"id"}}, table.NewDraft([]string{"id"})
		for i, key := range keys {
			d.Add(&table.Version{Key: key, Order: schemas.Order{Time: int64(i)}})
			if i == len(keys)-1 || rapid.IntRange(0, 5).Draw(t, "seal") == 0 {
				m.Runs = append(m.Runs, seal(t, d))
			}
		}
		var files []*mapped.File
		if err := m.Write(t.Context(), func(file []byte) error { files = append(files, mapped.Of(slices.Clone(file))); return nil }); err != nil {
			t.Fatal(err)
		}
		built, err := table.Read(files)
		if err != nil {
			t.Fatal(err)
		}
		var got []value.V
		for record := range built.Records() {
			from, to := built.Versions(record)
			for row := from; row < to; row++ {
				if added := keys[built.Order(row).Time]; !built.Key(row).Equal(added) {
					t.Fatalf("the key %v came back as %v", added, built.Key(row))
				}
			}
			got = append(got, built.Key(from))
		}
		want := slices.CompactFunc(slices.SortedFunc(slices.Values(keys), value.Compare), value.V.Equal)
		if !slices.EqualFunc(got, want, value.V.Equal) || built.Len() != len(keys) {
			t.Fatalf("%d rows with the keys %q, want %d with %q", built.Len(), got, len(keys), want)
		}
	})
}
