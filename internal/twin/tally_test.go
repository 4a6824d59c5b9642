package twin_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

func TestQuickReadsEqualPlainOnes(t *testing.T) {
	t.Parallel()
	program, err := twin.Compile(readModel(t, `
entities:
  - name: task
    key: [id]
    fields:
      - {name: id, type: integer}
      - {name: name, type: text}
      - {name: size, type: integer}
      - {name: open, type: boolean}
      - {name: secret, type: text, hidden: true}
      - {name: shout, type: text, computed: 'upper(record.name)'}
`))
	if err != nil {
		t.Fatal(err)
	}
	const records = 70_000 // more than one file holds
	names, builder := []string{"id", "name", "size", "open", "secret"}, table.NewBuilder("task", []string{"id"})
	for n := range int64(records) {
		items := []value.V{value.Int(n), value.Text(fmt.Sprint("n", n*n%13, n/66_000)), value.Int(n%7 - 2), value.Bool(n%3 == 0), value.Text("s")}
		if n%5 == 0 {
			items[1+n%3] = value.Null()
		}
		builder.Add(table.Version{Key: items[0], Order: schemas.Order{Time: n % 10}, Fields: value.Object(names, items)})
	}
	c := program.NewCopy(program.Base([]*table.Table{builder.Finish()}, schemas.Order{Time: 8, Rank: 9}), 1)
	for range 2 {
		for _, field := range append(names[1:], "shout") {
			var plain, quick tally
			for v := range c.Column("task", field) {
				if !v.IsNil() {
					plain.add(v, 1)
				}
			}
			for v, n := range c.Tally("task", field) {
				quick.add(v, n)
			}
			if !slices.Equal(quick.order, plain.order) || !maps.Equal(quick.counts, plain.counts) || len(plain.order) == 0 && field != "secret" {
				t.Errorf("%s: got %v, want %v", field, quick, plain)
			}
		}
		for id := range int64(12) {
			if got, want := c.Fields("task", value.Int(id), names), c.Record("task", value.Int(id)); !got.Equal(want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		c.Put("task", value.Int(1), parse(`{"name": "new", "size": 99}`))
	}
}

type tally struct {
	order  []string
	counts map[string]int
}

func (t *tally) add(v value.V, n int) {
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	if t.counts[v.String()] == 0 {
		t.order = append(t.order, v.String())
	}
	t.counts[v.String()] += n
}
