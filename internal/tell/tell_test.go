package tell

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rendering "github.com/yuin/goldmark/renderer/html"

	"holdout/internal/alert"
	"holdout/internal/compare"
	"holdout/internal/markdown"
	"holdout/internal/plain"
	"holdout/schemas"
	"holdout/schemas/value"
)

var markup = []string{
	"<script>alert(1)</script>", "<img src=x onerror=y>", "[a](http://x.test) ![b](y)", "**a** _b_ ~~c~~ $d$", "a|b", `a\|b`, `a\`, "`a` ``b`` `",
	"a\n\n# b\n- c", "]]> &amp; <!-- ", "\x1b[2J\x00\r\u202e", "http://x.test www.x.test a@x.test @team #12", " a ",
}

// broken has the text as the names, a key, a field, a value, a call, a version, a reason and the report.
func broken(text string, records int) []compare.Result {
	before := compare.Trial{RunID: "1", Duty: text, Agent: text, Status: schemas.RunComplete, Score: 100}
	after, evidence := before, &compare.Evidence{Report: "r " + text}
	after.RunID, after.Score, after.Version = "2", 0, text
	for i := range records {
		key, fields := value.Text(fmt.Sprint(text, i)), func(v string) value.V { return value.Object([]string{text}, []value.V{value.Text(v)}) }
		evidence.Items = append(evidence.Items, schemas.Item{Entity: "t", Key: key, Outcome: schemas.OutcomeWorse, After: fields(text), Right: fields("hidden")})
		evidence.Journal = append(evidence.Journal, schemas.Action{Path: text, Changes: []schemas.Change{{Entity: "t", Key: key}}})
	}
	after.Faults = compare.Faults(evidence.Items)
	c := compare.Sets([]compare.Trial{before}, []compare.Trial{after}, compare.Rule{})
	c.Explain(map[string]*compare.Evidence{"2": evidence})
	return []compare.Result{{Comparison: c}, {Comparison: &compare.Comparison{Duty: "d", Agent: text, Verdict: compare.NotRun, Reason: text}}}
}

var tag = regexp.MustCompile(`<[^>]*>`)

// rendered gives the tags and the text that a parser of GitHub's Markdown makes of a document.
func rendered(t *testing.T, document string) (tags []string, text string) {
	var out bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rendering.WithUnsafe())).Convert([]byte(document), &out); err != nil {
		t.Fatal(err)
	}
	tags = slices.DeleteFunc(tag.FindAllString(out.String(), -1), func(tag string) bool { return strings.HasSuffix(tag, "code>") || tag == "<br>" })
	return tags, strings.ReplaceAll(html.UnescapeString(tag.ReplaceAllString(out.String(), "")), "\u2060", "")
}

func TestMarkupStaysTextInMarkdown(t *testing.T) {
	harmless, _ := rendered(t, Markdown(broken("a", 1), "a"))
	for _, text := range markup {
		tags, shown := rendered(t, Markdown(broken(text, 1), text))
		if !slices.Equal(tags, harmless) {
			t.Errorf("%q changes the structure:\n%v\n%v", text, tags, harmless)
		}
		for _, part := range []string{"t " + plain.Line(text) + "0", "Problem: " + strings.TrimRight(plain.Line(text), " ")} {
			if !strings.Contains(shown, part) {
				t.Errorf("%q is not shown in:\n%s", part, shown)
			}
		}
	}
}

func TestMarkupStaysTextInJUnitAndTheTerminal(t *testing.T) {
	for _, text := range markup {
		var out bytes.Buffer
		var read struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testsuite>testcase"`
		}
		if err := JUnit(&out, broken(text, 1), text); err != nil || xml.Unmarshal(out.Bytes(), &read) != nil {
			t.Fatalf("%q: %v\n%s", text, err, &out)
		}
		if read.Tests != 3 || read.Failures != 2 || read.Errors != 1 || read.Cases[0].Name != plain.Line(text) || !strings.Contains(read.Cases[0].Failure, "t "+plain.Line(text)+"0") {
			t.Errorf("%q: %+v", text, read)
		}
		if shown := Text(broken(text, 1), true); shown != plain.Lines(shown) || strings.Contains(shown, "\n# b") {
			t.Errorf("%q steers the terminal: %q", text, shown)
		}
	}
}

func TestALargeBreakFitsACommentAndAnAlert(t *testing.T) {
	results := broken(strings.Repeat("x", 400), 1200)
	if summary := Markdown(slices.Repeat(results, 5), ""); len(summary) > markdown.CommentLimit+100 || !strings.Contains(summary, "1200 broke") {
		t.Errorf("the summary has %d bytes", len(summary))
	}
	var a alert.Alert
	Regression(&a, results[0].Comparison, "n")
	if lines := strings.Join(a.Lines, "\n"); len(a.Records) != 1000 || !strings.Contains(lines, "and 1150 more") || strings.Contains(lines, "hidden") {
		t.Errorf("%d records, and the lines\n%s", len(a.Records), lines)
	}
}
