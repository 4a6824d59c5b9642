package table

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strings"

	"holdout/internal/mapped"
	"holdout/schemas"
	"holdout/schemas/value"
)

// sealing is the memory that Seal works in.
type sealing struct {
	body, cellTags      []byte
	keys, spareKeys     []sortKey
	order, starts, kept []int32
	renumbered          []int32
	numbers, times      []int64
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
	s.body, head.Times = packIn(s, &s.times, d.times)
	s.body, head.Ranks = packIn(s, &s.numbers, d.ranks)
	s.body, head.Sources = packIn(s, &s.numbers, d.sources)
	s.body, head.Positions = packIn(s, &s.numbers, d.positions)
	if head.Lines = head.Positions; !slices.Equal(d.lines, d.positions) {
		s.body, head.Lines = packIn(s, &s.numbers, d.lines)
	}
	s.body, head.Ops = packIn(s, &s.cellTags, d.ops)
	s.body, head.Starts = pack(s.body, s.starts)
	for _, c := range d.columns {
		head.Columns = append(head.Columns, s.column(c, head.Times))
	}
	d.reset()
	described, _ := json.Marshal(head) // numbers and bytes always marshal
	s.body = binary.LittleEndian.AppendUint32(append(s.body, described...), uint32(len(described)))
	s.body = binary.LittleEndian.AppendUint32(s.body, crc32.Checksum(s.body, castagnoli))
	return s.body
}

// packIn appends a vector of the draft's in the sorted order, which it leaves in sorted.
func packIn[N uint8 | int64](s *sealing, sorted *[]N, items []N) ([]byte, vector) {
	*sorted = permuted(*sorted, items, s.order)
	return pack(s.body, *sorted)
}

func (s *sealing) column(c *draftColumn, times vector) *runColumn {
	column := &runColumn{Name: []byte(c.name), Born: c.born}
	s.cellTags, s.numbers = permuted(s.cellTags, c.tags, s.order), permuted(s.numbers, c.numbers, s.order)
	column.Witnesses = s.survey(&c.words)
	s.body, column.Tags = pack(s.body, s.cellTags)
	if column.Numbers = times; !slices.Equal(s.numbers, s.times) {
		s.body, column.Numbers = pack(s.body, s.numbers)
	}
	column.Words, s.numbers = len(s.body), append(s.numbers[:0], 0)
	for _, code := range s.kept {
		s.body = append(s.body, c.words.word(int64(code))...)
		s.numbers = append(s.numbers, int64(len(s.body)-column.Words))
	}
	s.body, column.Ends = pack(s.body, s.numbers)
	return column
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
	s.starts = append(s.starts, int32(len(s.order)))
}

// Each trait goes to the row that has most of it. The first traits are having a tag.
const (
	traitLowest = tags + iota
	traitHighest
	traitScale
	traitDigits
	traitNoTime
	traits
)

type witnesses [traits]struct {
	found  bool
	row    int32
	amount int64
}

func (w *witnesses) offer(trait uint8, row int, amount int64) {
	if b := &w[trait]; !b.found || amount > b.amount {
		b.found, b.row, b.amount = true, int32(row), amount
	}
}

// survey picks the few rows whose values call for the same type and scale as all rows' values do. On the
// way it numbers the words in their new order, so that a merge reads them from front to back, and gives
// empty cells a number that some other cell has, so that they don't widen the vector.
func (s *sealing) survey(words *dictionary) (rows []int32) {
	var best witnesses
	s.renumbered, s.kept = sized(s.renumbered, words.len()), s.kept[:0]
	clear(s.renumbered)
	filler := int64(0)
	if some := slices.IndexFunc(s.cellTags, func(tag uint8) bool { return tag > tagNull }); some >= 0 && s.cellTags[some] < tagNumber {
		filler = s.numbers[some]
	}
	numbers, renumbered := s.numbers[:len(s.cellTags)], s.renumbered
	for row, tag := range s.cellTags {
		if row%expected == 0 && words.len() > roughWords {
			words.expect(numbers[row:min(row+expected, len(numbers))])
		}
		best.offer(tag, row, 0)
		switch n := numbers[row]; {
		case tag <= tagNull:
			numbers[row] = filler
		case tag == tagInt:
			best.offer(traitLowest, row, ^n)
			best.offer(traitHighest, row, n)
		case tag >= tagNumber:
			if renumbered[n] == 0 {
				// A record's versions now lie together, and repeat most of their words.
				if len(s.kept) == 0 || words.word(int64(s.kept[len(s.kept)-1])) != words.word(n) {
					s.kept = append(s.kept, int32(n))
				}
				renumbered[n] = int32(len(s.kept))
			}
			if numbers[row] = int64(renumbered[n] - 1); tag == tagNumber || tag == tagText && !best[traitNoTime].found {
				best.offerWord(tag, row, words.word(n))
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

func (w *witnesses) offerWord(tag uint8, row int, word string) {
	if tag == tagText {
		if _, ok := value.ParseTime(word); !ok {
			w.offer(traitNoTime, row, 0)
		}
		return
	}
	if _, scale, ok := smallDecimal(word); ok {
		w.offer(traitScale, row, int64(scale))
		w.offer(traitDigits, row, int64(len(strings.TrimLeft(word[:len(word)-int(scale)], "-0")))-int64(min(scale, 1)))
		return
	}
	d := spelledValue(tag, word).Decimal()
	w.offer(traitScale, row, int64(-d.Exponent()))
	w.offer(traitDigits, row, int64(d.NumDigits())+int64(d.Exponent()))
}

// smallDecimal reads a JSON number of up to 18 digits that has no exponent, as its digits and its places.
func smallDecimal(word string) (digits int64, scale int32, ok bool) {
	rest, negative := strings.CutPrefix(word, "-")
	if len(rest) > 18 {
		return 0, 0, false
	}
	for i := range len(rest) {
		switch c := rest[i]; {
		case c-'0' <= 9:
			digits = 10*digits + int64(c-'0')
		case c == '.':
			scale = int32(len(rest) - i - 1)
		default:
			return 0, 0, false
		}
	}
	if negative {
		digits = -digits
	}
	return digits, scale, true
}
