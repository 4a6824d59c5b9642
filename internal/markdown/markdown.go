// Package markdown puts users' text into GitHub's Markdown so that it stays text.
package markdown

import (
	"strings"

	"holdout/internal/plain"
)

// CommentLimit is the most bytes to put into a comment on a pull request, which takes 65,536 characters.
const CommentLimit = 60_000

// GitHub finds mentions, references, addresses and emoji after it has undone escapes. A word joiner, which
// shows as nothing, breaks them up.
const joiner = "&#8288;"

var escapes = func() *strings.Replacer {
	pairs := []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@" + joiner, "#", `\#` + joiner, "://", ":" + joiner + "//", "www.", "www" + joiner + "."}
	for _, c := range "\\`*_[]|~$!" {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return strings.NewReplacer(pairs...)
}()

// Text escapes text for use within a line or a table's cell. It must not start the line.
func Text(text string) string { return escapes.Replace(plain.Line(text)) }

// Code gives text as a code span, which keeps it exact for whoever copies it. Use it for keys and values.
func Code(text string) string {
	if text = plain.Line(text); strings.TrimSpace(text) == "" {
		return text
	}
	// Parsers disagree on where a cell ends if a backslash comes before a bar.
	if strings.Contains(text, `\|`) {
		return Text(text)
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Table gives a table, with its final line break. The cells are Markdown: pass users' text through Text or Code.
func Table(header []string, rows [][]string) string {
	var out strings.Builder
	line := func(cells []string) {
		for _, cell := range cells {
			// A bar ends a cell even within a code span.
			out.WriteString("| " + strings.ReplaceAll(strings.ReplaceAll(cell, `\|`, "|"), "|", `\|`) + " ")
		}
		out.WriteString("|\n")
	}
	line(header)
	out.WriteString(strings.Repeat("| --- ", len(header)) + "|\n")
	for _, row := range rows {
		line(row)
	}
	return out.String()
}

// Fit cuts a document at the end of a line so that it fits a comment, and says so.
func Fit(document string) string {
	if len(document) <= CommentLimit {
		return document
	}
	return document[:strings.LastIndexByte(document[:CommentLimit], '\n')+1] + "\nThe rest is left out, to fit a comment.\n"
}
