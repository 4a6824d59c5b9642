package pages

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"holdout/internal/plain"
)

// thousands writes 12345 as 12,345.
func thousands(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// counted writes "1 record" or "2 records".
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return thousands(n) + " " + many
}

// points rounds down, so that only a perfect score reads 100.
func points(score float64) string {
	return strconv.FormatFloat(plain.Floor(score), 'f', -1, 64)
}

// percent rounds down too.
func percent(part, whole int) string {
	if whole == 0 {
		return "–"
	}
	return points(100*float64(part)/float64(whole)) + "%"
}

func day(t time.Time) string { return t.UTC().Format("2 Jan 2006") }

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04") }

func numberCell(n int) cell { return cell{Text: thousands(n)} }

// alarming is a count that is fine only at 0.
func alarming(n int, t tone) cell { return cell{Text: thousands(n), Tone: toneIf(n > 0, t, quiet)} }

func toneIf(condition bool, then, otherwise tone) tone {
	if condition {
		return then
	}
	return otherwise
}

// listed joins a few names, and counts the rest.
func listed(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + thousands(len(names)-most) + " more"
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func isHidden(r rune) bool {
	return r != '\n' && r != '\t' && r != '\r' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// visible spells out the characters that would not show, or would reorder the text around them.
func visible(text string) string {
	if !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isHidden(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
