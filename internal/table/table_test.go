package table_test

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"pgregory.net/rapid"

	"holdout/internal/mapped"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// TestMain seeds the property tests, unless -rapid.seed does.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the flag is rapid's own
	os.Exit(m.Run())
}

func parse(text string) value.V {
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

func file(built *table.Table) []byte { return slices.Concat(slices.Collect(built.Files)...) }

// There are more than eight columns, so that the bits for absence take a second byte.
var (
	columns = []string{"text", "integer", "decimal", "boolean", "time", "nested", "mixed", "huge", "empty"}
	cells   = [][]value.V{
		parse(`["","a","é"]`).Items(), parse(`[0,-1,9223372036854775807]`).Items(), parse(`[0.1,12345678901234567890.123,1e3]`).Items(),
		parse(`[true,false]`).Items(), {value.Micros(-1), value.Micros(1e15)}, parse(`[[],{"a":[1.50,null]},"[]"]`).Items(),
		parse(`[1,"1",true]`).Items(), parse(`[1e40,1e-40]`).Items(), nil,
	}
	keys = parse(`[["a",2],["a",10],["b",2]]`).Items()
)

func versions(t *rapid.T) []table.Version {
	all := make([]table.Version, rapid.IntRange(0, 15).Draw(t, "versions"))
	for i := range all {
		all[i] = table.Version{
			Key: rapid.SampledFrom(keys).Draw(t, "key"), Line: int64(i), Fields: value.Object(nil, nil),
			Order: schemas.Order{Time: rapid.Int64Range(0, 3).Draw(t, "time"), Rank: rapid.Int8Range(0, 1).Draw(t, "rank"), Position: int64(i)},
			Op:    rapid.SampledFrom([]schemas.RowOp{schemas.RowWhole, schemas.RowPartial, schemas.RowPartial, schemas.RowDelete}).Draw(t, "op"),
		}
		for column, name := range columns {
			if v := rapid.SampledFrom(append([]value.V{{}, value.Null()}, cells[column]...)).Draw(t, name); !v.IsAbsent() {
				all[i].Fields = all[i].Fields.With(name, v)
			}
		}
	}
	return all
}

func apply(record value.V, version table.Version) value.V {
	if version.Op == schemas.RowDelete {
		return value.Absent()
	}
	if version.Op == schemas.RowWhole || record.IsAbsent() {
		record = value.Object([]string{"order", "n"}, version.Key.Items())
	}
	for name, v := range version.Fields.Members {
		record = record.With(name, v)
	}
	return record
}

func TestStateAtAnyPlaceIsAReplayOfTheVersions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := versions(t)
		b := table.NewBuilder("line", []string{"order", "n"})
		b.Exact = true
		for _, version := range rapid.Permutation(all).Draw(t, "arrival") {
			b.Add(version)
		}
		built := b.Finish()
		slices.SortFunc(all, func(a, b table.Version) int { return a.Order.Compare(b.Order) })
		state := map[string]value.V{}
		for _, version := range all {
			state[version.Key.Key()] = apply(state[version.Key.Key()], version)
			for _, key := range keys {
				if got := recordAt(built, key, version.Order); !got.Equal(state[key.Key()]) {
					t.Fatalf("at %v, %s is %s, want %s", version.Order, key, got, state[key.Key()])
				}
			}
			row := built.At(built.Find(version.Key), version.Order)
			if built.Order(row) != version.Order || built.Line(row) != version.Line || !built.Key(row).Equal(version.Key) {
				t.Fatalf("the row of %v is that of %v", version, built.Order(row))
			}
		}
		if built.Len() != len(all) || built.Records() != len(state) || built.Entity() != "line" {
			t.Fatalf("%d rows of %d records of %s", built.Len(), built.Records(), built.Entity())
		}
	})
}

func recordAt(built *table.Table, key value.V, through schemas.Order) value.V {
	if record := built.Find(key); record >= 0 {
		if row := built.At(record, through); row >= 0 && !built.Deleted(row) {
			return built.Row(row)
		}
	}
	return value.Absent()
}

func TestColumnsTakeTheNarrowestTypeThatLosesNoDigit(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for _, c := range []struct {
		values string
		exact  bool
		kind   schemas.Type
		want   string
	}{
		{`[1,null]`, false, schemas.TypeInteger, `[1,null]`},
		{`[1,2.25]`, false, schemas.TypeDecimal, `[1.00,2.25]`},
		{`[1e3,25E-3]`, false, schemas.TypeDecimal, `[1000.000,0.025]`},
		{`[-` + nines + `]`, false, schemas.TypeDecimal, `[-` + nines + `]`},
		{`[` + nines + `,0.1]`, false, schemas.TypeText, `["` + nines + `","0.1"]`},
		{`[` + nines + `,0.1]`, true, schemas.TypeJSON, `[` + nines + `,0.1]`},
		{`[1e400]`, true, schemas.TypeJSON, `[1e400]`},
		{`[1,"x"]`, false, schemas.TypeText, `["1","x"]`},
		{`["2020-01-02"]`, false, schemas.TypeTime, `["2020-01-02T00:00:00Z"]`},
		{`["2020-01-02"]`, true, schemas.TypeText, `["2020-01-02"]`},
		{`[null]`, false, schemas.TypeText, `[null]`},
	} {
		b := table.NewBuilder("e", []string{"id"})
		b.Exact = c.exact
		for i, v := range parse(c.values).Items() {
			b.Add(table.Version{Key: value.Int(int64(i)), Fields: value.Absent().With("v", v)})
		}
		built := b.Finish()
		var got []value.V
		for row := range built.Len() {
			got = append(got, built.Row(row).Get("v"))
		}
		if kind := built.Type(built.Column("v")); kind != c.kind || value.List(got...).String() != c.want {
			t.Errorf("%s is held as %s %s, want %s %s", c.values, kind, got, c.kind, c.want)
		}
	}
}

func TestFindReadsAKeyFromText(t *testing.T) {
	for _, c := range []struct {
		keys  []value.V
		found []string
	}{
		{parse(`[10,2]`).Items(), []string{"2", "10.0"}},
		{parse(`[1.5,2]`).Items(), []string{"1.50", "2"}},
		{parse(`["b",7]`).Items(), []string{"7", "b"}},
		{[]value.V{value.Micros(0), value.Text("0")}, []string{"0", "1970-01-01T00:00:00Z"}},
		{[]value.V{value.Micros(0)}, []string{"1970-01-01"}},
	} {
		b := table.NewBuilder("e", []string{"id"})
		b.Exact = true
		for _, key := range c.keys {
			b.Add(table.Version{Key: key})
		}
		built := b.Finish()
		for want, text := range c.found {
			if got := built.Find(value.Text(text)); got != want {
				t.Errorf("%q is record %d of %s, want %d", text, got, c.keys, want)
			}
		}
		for _, key := range []value.V{{}, value.Null(), value.Text("3"), value.List(c.keys...)} {
			if got := built.Find(key); got != -1 {
				t.Errorf("%s is record %d of %s", key, got, c.keys)
			}
		}
	}
}

func TestBatchWidensATypeThatDoesNotFit(t *testing.T) {
	rows := parse(`[[1,1,"a"],[null,0.5,[1]]]`).Items()
	fields := []schemas.Field{{Name: "a", Type: schemas.TypeInteger}, {Name: "b", Type: schemas.TypeInteger}, {Name: "c", Type: schemas.TypeText}}
	batch := table.Batch(fields, len(rows), func(row, field int) value.V { return rows[row].Items()[field] })
	var got []string
	for i, field := range batch.Schema().Fields() {
		got = append(got, string(schemas.TypeOf(field)), batch.Column(i).ValueStr(1))
	}
	if want := []string{"integer", "(null)", "decimal", "0.5", "json", "[1]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadRefusesOtherFiles(t *testing.T) {
	b := table.NewBuilder("e", []string{"id"})
	b.Add(table.Version{Key: value.Text("a")})
	good := file(b.Finish())
	for name, data := range map[string][]byte{
		"empty":       nil,
		"cut short":   good[:len(good)/2],
		"another key": bytes.ReplaceAll(good, []byte(`["id"]`), []byte(`["no"]`)),
		"no type":     bytes.ReplaceAll(good, []byte("holdout.type"), []byte("holdout.kind")),
		"other types": foreign(t),
	} {
		if _, err := table.Read([]*mapped.File{mapped.Of(data)}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// foreign is an Arrow file with a table's metadata and other columns.
func foreign(t *testing.T) []byte {
	metadata := arrow.MetadataFrom(map[string]string{"holdout.key": `["id"]`})
	schema := arrow.NewSchema(slices.Repeat([]arrow.Field{{Name: "id", Type: arrow.Null}}, 9), &metadata)
	var out bytes.Buffer
	writer, err := ipc.NewFileWriter(&out, ipc.WithSchema(schema))
	if err != nil || writer.Write(array.NewRecordBatch(schema, slices.Repeat([]arrow.Array{array.NewNull(0)}, 9), 0)) != nil || writer.Close() != nil {
		t.Fatal("the file wasn't written", err)
	}
	return out.Bytes()
}
