package main

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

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
func safe(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// safeLines is safe for text that keeps its line breaks and tabs.
func safeLines(text string) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(text, "\n\t")
		if at < 0 {
			return out.String() + safe(text)
		}
		out.WriteString(safe(text[:at]) + text[at:at+1])
		text = text[at+1:]
	}
}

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
