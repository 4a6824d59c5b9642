package score

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryTableAndColumnIsDocumented(t *testing.T) {
	t.Parallel()
	var pages []string
	for _, file := range must(filepath.Glob("../docs/*.md")) {
		pages = append(pages, string(must(os.ReadFile(file))))
	}
	index := string(must(os.ReadFile("../docs/warehouse.md")))
	columns := must(OpenWarehouse(t.TempDir()).Query(t.Context(), "SELECT table_name, list(column_name) FROM information_schema.columns GROUP BY 1 ORDER BY 1", noEntities))
	for _, row := range columns.Rows {
		table, docs := "`"+row[0].String()+"`", ""
		if !strings.Contains(index, table) {
			t.Errorf("warehouse.md doesn't list %s", table)
		}
		for _, page := range pages {
			if strings.Contains(page, table) || strings.Contains(page, "# "+row[0].String()+"\n") {
				docs += page
			}
		}
		for _, column := range row[1].Items() {
			if !strings.Contains(docs, "`"+column.String()+"`") {
				t.Errorf("no page on %s explains `%s`", table, column)
			}
		}
	}
}
