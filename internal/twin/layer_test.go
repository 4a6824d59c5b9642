package twin_test

import (
	"fmt"
	"runtime"
	"testing"
)

const slipModel = `
entities:
  - name: slip
    key: [id]
    fields: [{name: id, type: integer}, {name: place, type: integer}, {name: tag, type: text}]
    rules:
      - {field: id, kind: default, value: 'next("slip", "id")'}
      - {field: place, kind: default, value: 'next("slip", "place")'}
  - name: stub
    key: [id]
    fields: [{name: id, type: integer}, {name: slip, type: integer, ref: slip, cascade: true}]
    rules: [{field: id, kind: default, value: 'next("stub", "id")'}]
`

func TestForgottenVersionsStillCountInASeries(t *testing.T) {
	c := newSystem(t, slipModel, "").fresh()
	play(t, c, `
		POST /slip {"place":900} → 201 "id":1
		PATCH /slip/1 {"place":1} → 200
		POST /stub {"slip":1} → 201 "id":1
		POST /stub {"id":50} → 201
		DELETE /stub/50 → 204`)
	for n := range 300 {
		do(c, fmt.Sprintf(`PATCH /slip/1 {"tag":"%d"}`, n))
		do(c, fmt.Sprintf(`PATCH /stub/1 {"slip":%d}`, n%2))
	}
	for range 20 {
		do(c, `POST /stub {"slip":1}`)
	}
	play(t, c, `
		POST /slip {} → 201 "id":2,"place":901
		GET /stub?slip=1&sort=-id&limit=1 → 200 "id":70…"total":21
		DELETE /slip/1 → 204
		GET /stub → 200 "total":0`)
}

func TestMemoryFollowsTheRecordsChangedAndNotTheWrites(t *testing.T) {
	c := newSystem(t, slipModel, `slip 1 {"id":1}`).fresh()
	heapAfter := func(writes int) int64 {
		for n := range writes {
			if do(c, fmt.Sprintf(`PATCH /slip/1 {"tag":"%d"}`, n)); n%100 == 0 {
				do(c, "GET /slip?tag=1")
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // for what pools hold
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const writes = 10_000
	if before, after := heapAfter(100), heapAfter(writes); after-before > 50*writes { // a version takes 250 bytes
		t.Errorf("%d writes to one record kept %d bytes", writes, after-before)
	}
	runtime.KeepAlive(c)
}
