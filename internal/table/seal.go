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

// sealing is the memory that Seal works in.
type sealing struct {
	body                   []byte
	words                  dictionary
	keys, spareKeys        []sortKey
	order, starts, placeOf []int32
	renumbered             []int32
	numbers                []int64
}

// Seal gives the versions as the bytes of a run, which are valid until the next Seal, and empties the Draft.
func (d *Draft) Seal() []byte {
	s := &d.sealing
	d.Settle()
	for _, c := range d.columns {
		c.pad(d.Len())
	}
	d.sort()
	head := runHead{Rows: int32(d.Len()), Records: int32(len(s.starts) - 1), Full: d.full}
	s.body = sized(s.body, d.Len()*idSize)
	for i, row := range s.order {
		*(*schemas.EventID)(s.body[i*idSize:]) = d.ids[row]
	}
	for i, column := range [][]int64{d.times, d.ranks, d.sources, d.positions} {
		s.body, *head.vectors()[i] = pack(s.body, column, s.order)
	}
	if head.Lines = head.Positions; !slices.Equal(d.lines, d.positions) {
		s.body, head.Lines = pack(s.body, d.lines, s.order)
	}
	s.body, head.Ops = pack(s.body, d.ops, s.order)
	s.body, head.Starts = pack(s.body, s.starts, nil)
	for _, c := range d.columns {
		head.Columns = append(head.Columns, d.sealColumn(c, head.Times))
	}
	d.reset()
	described, _ := json.Marshal(head) // numbers and bytes always marshal
	s.body = binary.LittleEndian.AppendUint32(append(s.body, described...), uint32(len(described)))
	s.body = binary.LittleEndian.AppendUint32(s.body, crc32.Checksum(s.body, castagnoli))
	return s.body
}

func (d *Draft) sealColumn(c *draftColumn, times vector) *runColumn {
	s, column := &d.sealing, &runColumn{Name: []byte(c.name), Born: c.born}
	for _, witness := range c.survey() {
		if witness.found {
			column.Witnesses = append(column.Witnesses, s.placeOf[witness.row])
		}
	}
	s.body, column.Tags = pack(s.body, c.tags, s.order)
	words := &c.words
	switch {
	case words.len() > roughWords:
		words = s.renumber(c)
		s.body, column.Numbers = pack(s.body, s.numbers, nil)
	case slices.Equal(c.numbers, d.times):
		column.Numbers = times
	default:
		s.body, column.Numbers = pack(s.body, c.numbers, s.order)
	}
	column.Words = len(s.body)
	s.body, column.Ends = pack(append(s.body, words.data...), words.ends, nil)
	return column
}

// renumber leaves the column's numbers in the sorted order, with its words numbered as they now come, so that a merge
// reads them from front to back. A record's versions now lie together, and a word that they repeat is kept once.
func (s *sealing) renumber(c *draftColumn) *dictionary {
	s.numbers, s.renumbered = sized(s.numbers, len(s.order)), sized(s.renumbered, c.words.len())
	clear(s.renumbered)
	s.words.reset()
	kept, spelled := &s.words, isUniform(c.tags) && c.tags[0] >= tagNumber
	const cheapWord = 64
	var ahead [64]string
	for start := 0; start < len(s.order); start += len(ahead) {
		rows := s.order[start:min(start+len(ahead), len(s.order))]
		numbers := s.numbers[start:][:len(rows)]
		for i, row := range rows {
			numbers[i] = c.numbers[row]
		}
		c.words.fetch(ahead[:], numbers)
		for i, n := range numbers {
			switch {
			case !spelled && c.tags[rows[i]] <= tagNull:
				numbers[i] = 0
			case !spelled && c.tags[rows[i]] < tagNumber:
			case n <= roughWords || len(ahead[i]) > cheapWord: // the others seldom come again, and cost little if they do
				if s.renumbered[n] == 0 {
					s.renumbered[n] = int32(kept.addUnlessLast(ahead[i]) + 1)
				}
				numbers[i] = int64(s.renumbered[n] - 1)
			default:
				numbers[i] = kept.addUnlessLast(ahead[i])
			}
		}
	}
	return kept
}

// Run seals the versions, and keeps them in memory.
func (d *Draft) Run() *Run {
	file := mapped.Of(slices.Clone(d.Seal()))
	r, err := OpenRun(file, 0, len(file.Data))
	if err != nil {
		panic("a run that was just sealed can't be read: " + err.Error())
	}
	return r
}

// sort orders the rows by key, and finds the first place of each record. A record's rows stay as they came.
func (d *Draft) sort() {
	s := &d.sealing
	var columns []*draftColumn
	for _, name := range d.key {
		columns = append(columns, d.byName[name])
	}
	s.keys = sized(s.keys, d.Len())
	for row := range s.keys {
		s.keys[row] = abbreviate(columns[0].value(row), len(columns) > 1)
		s.keys[row].of = int32(row)
	}
	s.keys, s.spareKeys = radixSort(s.keys, s.spareKeys)
	compare := func(k, l sortKey) int {
		for _, c := range columns {
			if order := value.Compare(c.value(int(k.of)), c.value(int(l.of))); order != 0 {
				return order
			}
		}
		return 0
	}
	s.order, s.starts = s.order[:0], s.starts[:0]
	for rest := s.keys; len(rest) > 0; {
		n, whole := 1, rest[0].whole
		for ; n < len(rest) && rest[n].ties(&rest[0]); n++ {
			whole = whole && rest[n].whole
		}
		if !whole {
			slices.SortFunc(rest[:n], func(k, l sortKey) int {
				if order := compare(k, l); order != 0 {
					return order
				}
				return int(k.of - l.of)
			})
		}
		for i, key := range rest[:n] {
			if i == 0 || !whole && compare(rest[i-1], key) != 0 {
				s.starts = append(s.starts, int32(len(s.order)))
			}
			s.order = append(s.order, key.of)
		}
		rest = rest[n:]
	}
	s.starts, s.placeOf = append(s.starts, int32(len(s.order))), sized(s.placeOf, len(s.order))
	for place, row := range s.order {
		s.placeOf[row] = int32(place)
	}
}
