package table

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"slices"

	"holdout/internal/mapped"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Seal gives the versions as the bytes of a run, and empties the Draft.
func (d *Draft) Seal() []byte {
	order, starts := d.sort()
	head := runHead{Rows: int32(len(order)), Records: int32(len(d.keys)), Full: d.full}
	body := make([]byte, 0, len(order)*(idSize+24+3*len(d.columns))+d.text)
	for _, row := range order {
		body = append(body, d.ids[row][:]...)
	}
	var numbers []int64
	for i, column := range [][]int64{d.times, d.ranks, d.sources, d.positions, d.lines} {
		numbers = permuted(numbers, column, order)
		body, *head.vectors()[i] = pack(body, numbers)
	}
	body, head.Ops = pack(body, permuted(nil, d.ops, order))
	body, head.Starts = pack(body, starts)
	for _, c := range d.columns {
		c.pad(len(order))
		column := &runColumn{Name: []byte(c.name), Born: c.born}
		cellTags := permuted(nil, c.tags, order)
		numbers = permuted(numbers, c.numbers, order)
		column.Witnesses = witnesses(cellTags, numbers, c.words)
		fillGaps(cellTags, numbers)
		body, column.Tags = pack(body, cellTags)
		body, column.Numbers = pack(body, numbers)
		ends := make([]int64, 1, len(c.words)+1)
		for _, word := range c.words {
			ends = append(ends, ends[len(ends)-1]+int64(len(word)))
		}
		body, column.Ends = pack(body, ends)
		column.Words = len(body)
		for _, word := range c.words {
			body = append(body, word...)
		}
		head.Columns = append(head.Columns, column)
	}
	d.reset()
	described, _ := json.Marshal(head) // numbers and bytes always marshal
	body = binary.LittleEndian.AppendUint32(append(body, described...), uint32(len(described)))
	return binary.LittleEndian.AppendUint32(body, crc32.Checksum(body, castagnoli))
}

// run seals the versions, and keeps them in memory.
func (d *Draft) run() *Run {
	file := mapped.Of(slices.Clone(d.Seal())) // without the spare room
	r, err := OpenRun(file, 0, len(file.Data))
	if err != nil {
		panic("a run that was just sealed can't be read: " + err.Error())
	}
	return r
}

// sort orders the rows by key, and gives the first place of each record. A record's rows stay as they came.
func (d *Draft) sort() (order, starts []int32) {
	sorted := make([]int32, len(d.keys))
	for i := range sorted {
		sorted[i] = int32(i)
	}
	slices.SortFunc(sorted, func(a, b int32) int { return value.Compare(d.keys[a], d.keys[b]) })
	next := make([]int32, len(d.keys))
	for _, record := range d.records {
		next[record]++
	}
	starts = make([]int32, 1, len(sorted)+1)
	for i, record := range sorted {
		starts = append(starts, starts[i]+next[record])
		next[record] = starts[i]
	}
	order = make([]int32, len(d.records))
	for row, record := range d.records {
		order[next[record]] = int32(row)
		next[record]++
	}
	return order, starts
}

// fillGaps gives empty cells a number that some other cell has, so that they don't widen the vector.
func fillGaps(cellTags []uint8, numbers []int64) {
	some := slices.IndexFunc(cellTags, func(tag uint8) bool { return tag > tagNull })
	for row, tag := range cellTags {
		if tag <= tagNull && some >= 0 {
			numbers[row] = numbers[some]
		}
	}
}

// witnesses picks the few rows whose values call for the same type and scale as all rows' values do.
func witnesses(cellTags []uint8, numbers []int64, words []string) (rows []int32) {
	// Each trait goes to the row that has most of it. The first traits are having a tag.
	const lowest, highest, scale, digits, noTime = tags, tags + 1, tags + 2, tags + 3, tags + 4
	var best [noTime + 1]struct {
		found  bool
		row    int32
		amount int64
	}
	offer := func(trait uint8, row int, amount int64) {
		if b := &best[trait]; !b.found || amount > b.amount {
			b.found, b.row, b.amount = true, int32(row), amount
		}
	}
	seen := make([]uint8, len(words))
	for row, tag := range cellTags {
		offer(tag, row, 0)
		switch n := numbers[row]; {
		case tag == tagInt:
			offer(lowest, row, ^n)
			offer(highest, row, n)
		case tag < tagNumber || seen[n] == tag:
		case tag == tagNumber:
			seen[n] = tag
			d := spelledValue(tag, words[n]).Decimal()
			offer(scale, row, int64(-d.Exponent()))
			offer(digits, row, int64(d.NumDigits())+int64(d.Exponent()))
		case tag == tagText && !best[noTime].found:
			seen[n] = tag
			if _, ok := Convert(value.Text(words[n]), schemas.TypeTime); !ok {
				offer(noTime, row, 0)
			}
		}
	}
	for _, b := range best {
		if b.found {
			rows = append(rows, b.row)
		}
	}
	return rows
}
