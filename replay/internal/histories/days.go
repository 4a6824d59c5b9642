package histories

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/zeebo/xxh3"

	"holdout/schemas"
)

const microsPerDay = 86_400_000_000

// Day is the changes of one UTC day, counted from 1970, that the model either learned from or did not.
type Day struct {
	Number  int64
	Learned bool
}

// DayOf gives the number of a moment's day.
func DayOf(micros int64) int64 {
	if micros < 0 {
		return (micros+1)/microsPerDay - 1
	}
	return micros / microsPerDay
}

// Daily replays an entity's changes and counts them by day. It is safe for concurrent use.
type Daily struct {
	in    Input
	signs []sign
}

// NewDaily replays the versions that are Counted, whether they were learned from or not.
func NewDaily(in Input) *Daily { return &Daily{in: in, signs: learnSigns(in)} }

// Prints gives each day a number that changes with anything but the model that its counts depend on: its
// changes, all earlier versions of their records, the columns, and the signs of a new record.
func (d *Daily) Prints() map[int64]uint64 {
	t, prints := d.in.Table, map[int64]uint64{}
	var basis []byte
	for i, name := range t.Names() {
		basis = fmt.Appendf(basis, "%q %s ", name, t.Type(i))
	}
	for _, sign := range d.signs {
		basis = fmt.Appendf(basis, "%q %s ", sign.field, sign.says)
	}
	seed := xxh3.Hash(basis)
	var data []byte
	for from, to := range t.Scan(1) {
		chain := seed
		for row := from; row < to; row++ {
			order := t.Order(row)
			data = data[:0]
			for _, n := range [...]int64{int64(chain), order.Time, int64(order.Source), order.Position} {
				data = binary.LittleEndian.AppendUint64(data, uint64(n))
			}
			if chain = xxh3.Hash(data); d.in.Counted(order) {
				prints[DayOf(order.Time)] += chain
			}
		}
	}
	return prints
}

// Replay counts the changes, on the wanted days, of a half-open range of records.
func (d *Daily) Replay(ctx context.Context, from, to int, wanted map[int64]bool) (map[Day]*schemas.HistoryFidelity, error) {
	defer d.in.Table.Release()
	r, days := newRun(d.in, d.signs), map[Day]*schemas.HistoryFidelity{}
	for record := from; record < to; record++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		first, end := r.Table.Versions(record)
		for row := first; row < end; row++ {
			order := r.Table.Order(row)
			day := Day{DayOf(order.Time), r.Learned(order)}
			if !wanted[day.Number] || !r.Counted(order) {
				continue
			}
			if days[day] == nil {
				days[day] = newReport(r.Entity)
			}
			r.report = days[day]
			r.version(first, row)
		}
	}
	return days, nil
}
