package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"holdout/internal/plain"
	"holdout/schemas"
	"holdout/schemas/value"
)

// printJSON writes v as one line.
func printJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// safe spells out the characters that would move the cursor, recolour or reorder a terminal's text.
func safe(text string) string { return plain.Line(text) }

// safeLines is safe for text that keeps its line breaks and tabs.
func safeLines(text string) string { return plain.Lines(text) }

// timeFlag reads the value of a flag such as --at. Empty text gives the zero time.
func timeFlag(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if v, ok := value.ParseTime(text); ok {
		return v.Time(), nil
	}
	return time.Time{}, &schemas.InputError{Cause: flag + " " + strconv.Quote(text) + " is not a time", Advice: "write it like 2016-04-15 or 2016-04-15T09:30:00Z"}
}

// announce prints where a server is, once it is ready.
func announce(g *globals, what string, asJSON bool) func(url string) error {
	return func(url string) error {
		if asJSON {
			return printJSON(g.stdout, map[string]string{"url": url})
		}
		_, err := fmt.Fprintf(g.stdout, "Serving %s at %s\n", what, url)
		return err
	}
}

// printResult writes a result as JSON, or else in the words of describe.
func printResult[T any](g *globals, asJSON bool, result T, describe func(io.Writer, T)) error {
	if asJSON {
		return printJSON(g.stdout, result)
	}
	w := bufio.NewWriter(g.stdout)
	describe(w, result)
	return w.Flush()
}
