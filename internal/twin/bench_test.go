package twin_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

const trackerModel = `
entities:
  - name: issue
    key: [id]
    time: updated
    fields:
      - {name: id, type: integer}
      - {name: updated, type: time}
      - {name: subject, type: text}
      - {name: status, type: integer, ref: status}
      - {name: owner, type: integer}
      - {name: edits, type: integer, role: derived}
      - {name: closed, type: time, role: derived, hidden_until: [closed]}
    rules:
      - {field: edits, kind: counter}
      - {field: closed, kind: stamp, when: 'changed("status") && record.status == 5', value: now}
  - {name: status, key: [id], fields: [{name: id, type: integer}, {name: closed, type: boolean}]}
operations:
  - route: GET /issues
    list:
      entity: issue
      filters:
        - {param: state, is: open, test: {fields: [item.status.closed], op: equals, value: 'false'}}
        - {param: owner, test: {fields: [item.owner], op: equals}}
        - {param: since, test: {fields: [item.updated], op: at_least}}
        - {param: q, test: {fields: [item.subject], op: contains}}
      sort:
        param: sort
        words: [{word: updated, keys: [{by: item.updated}]}, {word: status, keys: [{by: item.status}]}]
        ties: [{by: item.id, follows: true}]
      paging: {size: limit, default_size: 25, offset: offset, cursor: after, cursor_of: item.id}
    answer: {status: 200, body: {object: {issues: 'map(rows, fields(#))', total: total}}}
`

func issue(random *rand.Rand, id int) value.V {
	return value.Object([]string{"id", "updated", "subject", "status", "owner", "edits", "closed"}, []value.V{
		value.Int(int64(id)), value.Time(noon.Add(-time.Duration(random.IntN(1e7)) * time.Second)), value.Text(fmt.Sprint("Trouble with Printer ", random.IntN(1e6))),
		value.Int(random.Int64N(6)), value.Int(random.Int64N(300)), value.Int(0), value.Time(noon.Add(time.Hour)),
	})
}

func trackerProgram(b *testing.B) *twin.Program {
	program, err := twin.Compile(readModel(b, trackerModel))
	if err != nil {
		b.Fatal(err)
	}
	return program
}

// BenchmarkList asks a list like those of recorded APIs, on a million records of which 1,000 have changed.
func BenchmarkList(b *testing.B) {
	const records = 1_000_000
	random, issues, statuses := rand.New(rand.NewPCG(1, 0)), table.NewBuilder("issue", []string{"id"}), table.NewBuilder("status", []string{"id"})
	for id := range records {
		issues.Add(table.Version{Key: value.Int(int64(id)), Fields: issue(random, id)})
	}
	for id := range 6 {
		statuses.Add(table.Version{Key: value.Int(int64(id)), Fields: parse(fmt.Sprintf(`{"id":%d,"closed":%t}`, id, id > 3))})
	}
	program := trackerProgram(b)
	c := program.NewCopy(program.Base([]*table.Table{issues.Finish(), statuses.Finish()}, schemas.Through(noon)), 1)
	for range 1000 {
		c.Write("issue", value.Int(random.Int64N(records)), parse(`{"status":5}`), value.Null(), noon)
	}
	for _, query := range []string{
		"owner=7&sort=-updated", "state=open&sort=status,-updated", "since=2024-03-01&sort=updated", "q=printer+123&sort=-updated",
		"sort=updated&offset=900000", "sort=updated&after=500000",
	} {
		b.Run(query, func(b *testing.B) {
			r, start := request("GET /issues?"+query), time.Now()
			if page := c.Do(r, noon).Response.Body; len(page.Get("issues").Items()) != 25 {
				b.Fatal(page)
			}
			first := time.Since(start)
			for b.Loop() {
				c.Do(r, noon)
			}
			b.ReportMetric(first.Seconds(), "s/first")
		})
	}
}

// BenchmarkReplayedUpdate is the engine's share of replaying one change of a history.
func BenchmarkReplayedUpdate(b *testing.B) {
	program, before, change := trackerProgram(b), issue(rand.New(rand.NewPCG(1, 0)), 1), parse(`{"owner":3,"status":5}`)
	c := program.NewCopy(nil, 1)
	b.ReportAllocs()
	for b.Loop() {
		c.Reset()
		c.Put("issue", value.Int(1), program.Mask("issue", before, noon.UnixMicro()))
		if result := c.Write("issue", value.Int(1), change, value.Null(), noon); result.Response.Status != 200 {
			b.Fatal(result.Response.Body)
		}
	}
}
