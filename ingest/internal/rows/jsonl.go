package rows

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"holdout/ingest/internal/input"
	"holdout/schemas/value"
)

func parseJSONLines(chunk Chunk, batch *Batch) {
	line := chunk.Line - 1
	var names []string
	for text := range strings.Lines(chunk.Text) {
		line++
		if text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); text == "" {
			batch.Blank++
			continue
		}
		if !utf8.ValidString(text) {
			batch.Bad = append(batch.Bad, notUTF8(line, text))
			continue
		}
		record, err := value.ParseJSON([]byte(text))
		switch {
		case err != nil:
			batch.Bad = append(batch.Bad, input.Bad{Line: line, Text: text, Cause: "the line is not valid JSON: " + explain(err)})
		case record.Kind() != value.KindObject:
			batch.Bad = append(batch.Bad, input.Bad{Line: line, Text: text, Cause: fmt.Sprintf("the line holds a JSON %s, not an object", record.Kind())})
		default:
			if !slices.Equal(names, record.Names()) {
				names = record.Names()
			}
			batch.Rows = append(batch.Rows, Row{Line: line, Names: names, Cells: record.Items(), Text: text})
		}
	}
}

func explain(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "it ends in the middle of a value"
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("%v, at byte %d", syntax.Err, syntax.ByteOffset+1)
	}
	return err.Error()
}
