package table_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// storedAs demands that a column gives the cells back, and names its Arrow type in each file.
func storedAs(t *testing.T, cells []value.V) (types []string) {
	t.Helper()
	b, names := table.NewBuilder("e", []string{"id"}), []string{"v"}
	for row := range cells {
		b.Add(table.Version{Key: value.Int(int64(row)), Fields: value.Object(names, cells[row:row+1])})
	}
	built := b.Finish()
	for row, want := range cells {
		if got := built.Cell(row, built.Column("v")); value.Compare(got, want) != 0 {
			t.Fatalf("row %d has the %s %s, not the %s %s", row, got.Kind(), got, want.Kind(), want)
		}
	}
	for data := range built.Files {
		reader, err := ipc.NewFileReader(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		fields, _ := reader.Schema().FieldsByName("v")
		types = append(types, fields[0].Type.String())
	}
	return types
}

func TestNumbersAtTheBoundsOfEachType(t *testing.T) {
	for numbers, want := range map[string]string{
		"-128,127": "int8", "128": "int16", "-129": "int16", "-32768,32767": "int16", "32768": "int32", "-32769": "int32",
		"-2147483648,2147483647": "int32", "2147483648": "int64", "-2147483649": "int64", "-9223372036854775808,9223372036854775807": "int64",

		"-5368709.12,5368709.11": "decimal32(9, 2)", "5368709.12": "decimal64(18, 2)", "-5368709.13": "decimal64(18, 2)",
		"-0.000000001": "decimal32(9, 9)", "0.0000000001": "decimal64(18, 10)", "5368710,0.01": "decimal64(18, 2)",
		"-99999999999999999,99999999999999999,0.1": "decimal64(18, 1)", "100000000000000000,0.1": "decimal(38, 1)",
		"-100000000000000000,0.1": "decimal(38, 1)", "1844674407370955162,0.1": "decimal(38, 1)", "-9223372036854775808,0.1": "decimal(38, 1)",
		"9223372036854775808,1": "decimal(38, 0)", "0.0000000000000000001": "decimal(38, 19)", "1e3,0.5": "decimal(38, 1)",
	} {
		cells := slices.Concat([]value.V{value.Null()}, parse("["+numbers+",0]").Items(), []value.V{value.Absent()})
		if got := storedAs(t, cells); got[0] != want {
			t.Errorf("%s are stored as %s, not %s", numbers, got[0], want)
		}
	}
}

func TestEachFileHasItsOwnWidth(t *testing.T) {
	for last, want := range map[string]string{
		"-40000": "[int8 int32]", "12345678901.5": "[decimal32(9, 1) decimal64(18, 1)]", "1e30": "[decimal32(9, 0) decimal(38, 0)]",
	} {
		cells := append(slices.Repeat([]value.V{value.Int(-7), value.Null()}, 1<<15), parse(last))
		if got := fmt.Sprint(storedAs(t, cells)); got != want {
			t.Errorf("with %s: %s, not %s", last, got, want)
		}
	}
}

func TestWordsAtTheBoundsOfTheirCodes(t *testing.T) {
	for _, words := range []int{0, 1, 127, 128, 129, 256, 257, 1<<15 + 1, 1 << 16, 1<<16 + 1} {
		var cells []value.V
		for i := range words {
			cells = append(cells, value.Text("w"+strconv.Itoa(i)))
		}
		storedAs(t, append(cells, value.Null(), value.Absent()))
	}
}

// A run stores each number as its distance from the lowest, in whole seconds where it can. A table narrows them again.
func TestPlacesAtTheBoundsOfEachWidth(t *testing.T) {
	const second = 1_000_000
	pairs := [][2]int64{{math.MinInt64, math.MaxInt64}, {math.MinInt64 / second * second, math.MaxInt64 / second * second}, {-1, second - 1}}
	for shift := range 63 {
		n := int64(1) << shift
		pairs = append(pairs, [2]int64{0, n - 1}, [2]int64{0, n}, [2]int64{-n, 0}, [2]int64{-n - 1, -1})
		if n < math.MaxInt64/second {
			pairs = append(pairs, [2]int64{-n * second, 0}, [2]int64{7, 7 + (n-1)*second})
		}
	}
	for _, pair := range pairs {
		b, numbers := table.NewBuilder("e", []string{"id"}), []int64{pair[1], pair[0], pair[1]}
		for row, n := range numbers {
			b.Add(table.Version{
				Key: value.Int(int64(row)), Order: schemas.Order{Time: n, Source: int32(n), Position: n}, Line: ^n,
				Fields: value.Object([]string{"n", "at"}, []value.V{value.Int(n), value.Micros(^n)}),
			})
		}
		built := b.Finish()
		for row, n := range numbers {
			if built.Order(row) != (schemas.Order{Time: n, Source: int32(n), Position: n}) || built.Line(row) != ^n ||
				built.Row(row).Get("n") != value.Int(n) || built.Row(row).Get("at") != value.Micros(^n) {
				t.Fatalf("of %d, %d came back as %v, line %d, %s", pair, n, built.Order(row), built.Line(row), built.Row(row))
			}
		}
	}
}
