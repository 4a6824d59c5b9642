package modelfile

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

// The YAML library's own writer can't keep a number's spelling or choose flow style by type.

var (
	plainInBlock = regexp.MustCompile(`^[A-Za-z_][\w ./()\[\]{},"=<>+*&|!?-]*$`)
	plainInFlow  = regexp.MustCompile(`^[A-Za-z_][\w ./-]*$`)
	reserved     = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n|inf|infinity|nan)$| $|  | -|\.\.\.`)
)

// spell writes text so that any YAML reader takes it for that text.
func spell(text string, flow bool) string {
	plain := plainInBlock
	if flow {
		plain = plainInFlow
	}
	switch {
	case plain.MatchString(text) && !reserved.MatchString(text):
		return text
	case strings.IndexFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) < 0:
		return "'" + strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "'", "''") + "'"
	default:
		return strconv.Quote(strings.ToValidUTF8(text, "\ufffd")) // Go's escapes are all YAML's too
	}
}

func (n *node) inline() bool { return n.flow || len(n.items) == 0 }

func writeFlow(out *bytes.Buffer, n *node, nested bool) {
	switch n.shape {
	case shapeNull:
		out.WriteString("null")
	case shapePlain:
		if strings.Contains(n.text, ":") { // a time, which the parser would cut at the colon
			out.WriteString(timeTag + " '" + n.text + "'")
		} else {
			out.WriteString(n.text)
		}
	case shapeText:
		out.WriteString(spell(n.text, nested))
	default:
		brackets := "[]"
		if n.shape == shapeMapping {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for i, item := range n.items {
			if i > 0 {
				out.WriteString(", ")
			}
			if n.shape == shapeMapping {
				out.WriteString(spell(n.keys[i].text, true) + ": ")
			}
			writeFlow(out, item, true)
		}
		out.WriteByte(brackets[1])
	}
}

// writeBlock writes a list or a mapping whose first line has been indented already.
func writeBlock(out *bytes.Buffer, n *node, indent string) {
	for i, item := range n.items {
		if i > 0 {
			out.WriteString(indent)
		}
		lead, deeper := "-", " "
		if n.shape == shapeMapping {
			lead, deeper = spell(n.keys[i].text, true)+":", "\n"+indent+"  "
		}
		if item.inline() {
			out.WriteString(lead + " ")
			writeFlow(out, item, false)
			out.WriteByte('\n')
			continue
		}
		out.WriteString(lead + deeper)
		writeBlock(out, item, indent+"  ")
	}
}
