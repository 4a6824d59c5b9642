package warehouse

import (
	"slices"
	"testing"
)

func TestTablesAreDefinedOnce(t *testing.T) {
	tables := Tables()
	if len(tables) == 0 {
		t.Fatal("no tables")
	}
	for i, table := range tables[1:] {
		if table.Name == tables[i].Name {
			t.Errorf("%s is defined twice", table.Name)
		}
	}
}

func TestOnlyAnExactMarkMakesAColumnShareable(t *testing.T) {
	tables, err := parse("-- shareable\nCREATE TABLE t (\n a BIGINT, -- shareable\n b JSON, -- not shareable\n c VARCHAR, -- key\n d VARCHAR[]\n);")
	if err != nil {
		t.Fatal(err)
	}
	want := []Column{{"system", "VARCHAR", true, false}, {"a", "BIGINT", true, false}, {"b", "JSON", false, false}, {"c", "VARCHAR", false, true}, {"d", "VARCHAR[]", false, false}}
	if !slices.Equal(tables[0].Columns, want) {
		t.Errorf("got %v", tables[0].Columns)
	}
	if _, err := parse("CREATE TABLE t (\n a BIGINT, b JSON -- shareable\n);"); err == nil {
		t.Error("two columns shared one mark")
	}
}
