package layout

import (
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"holdout/ingest/internal/rows"
	"holdout/schemas"
	"holdout/schemas/value"
)

func TestTheQuickWayReadsCellsAsTheLongOneDoes(t *testing.T) {
	cells := rapid.SampledFrom([]string{
		"", " ", "a long word", "Waiting ", "Waiting\u00a0", " Waiting", "AB", "team 12", "x1y", "true", "FALSE", "Tame", "None", "NULL", "n/a", "?", "March 3 2020",
		"May", "0", "7", "007", "45000", "-3", "12.50", "1,200", "123456789012345678", "12345678901234567890", "20160229", `="007"`,
		"2024-10-27 02:30:00", "2024-02-29T13:05:00.250Z", "2024-02-30 00:00:00", "2024-03-01", "3/4/2024 10:00",
	})
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	quick := 0
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]schemas.Type{"", schemas.TypeText, schemas.TypeInteger, schemas.TypeDecimal, schemas.TypeTime}).Draw(t, "type")
		c := &converter{Layout: &Layout{Source: &schemas.Source{Kind: schemas.SourceHistory}, markers: newMarkerSet(nil), zone: berlin}}
		long := reader{column: column{kind: kind, nulls: 1<<10 - 1}, stats: newStats(), typed: kind != "" && kind != schemas.TypeText, holdsTimes: kind == schemas.TypeTime}
		long.eventTime, long.isKey, long.asText = rapid.Bool().Draw(t, "time"), rapid.Bool().Draw(t, "key"), rapid.Bool().Draw(t, "text")
		short := long
		short.stats = newStats()
		for i, text := range rapid.SliceOfN(cells, 30, 60).Draw(t, "cells") {
			row := &rows.Row{Line: int64(i + 1), Cells: []value.V{value.Text(text)}, Quoted: []bool{rapid.Bool().Draw(t, "quoted")}}
			if c.read(&long, row, 0); c.readQuickly(&short, row.Cells[0], row.Quoted[0]) {
				quick++
			} else {
				c.read(&short, row, 0)
			}
			if long.found, short.found = (cell{}), (cell{}); !reflect.DeepEqual(long, short) {
				t.Fatalf("after %q:\n%+v %+v\n%+v %+v", text, long, long.stats, short, short.stats)
			}
		}
	})
	if quick < 50 {
		t.Fatalf("only %d cells went the quick way", quick)
	}
}
