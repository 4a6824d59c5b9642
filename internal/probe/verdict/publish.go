package verdict

import (
	"fmt"
	"io"
	"strings"

	"holdout/internal/junit"
	"holdout/internal/markdown"
	"holdout/internal/plain"
	"holdout/internal/probe"
)

// Word is a verdict for people.
func Word(passed bool) string {
	if passed {
		return "pass"
	}
	return "FAIL"
}

// Describe gives a failure's explanation and the start of its last answer.
func Describe(r *probe.Result) (detail, answer string) {
	const shown = 200
	if len(r.Answers) > 0 {
		answer = plain.Cut(strings.Join(strings.Fields(r.Answers[len(r.Answers)-1]), " "), shown)
	}
	return r.Detail, answer
}

func testCase(class, name string, verdict Verdict, message string, example *probe.Result) junit.Case {
	c := junit.Case{Class: class, Name: name, Output: message}
	problem := &junit.Problem{Message: message, Type: string(verdict)}
	if example != nil {
		detail, answer := Describe(example)
		problem.Details = strings.TrimSpace(example.Origin.Name + ": " + detail + "\n" + answer)
	}
	switch verdict {
	case Fail:
		c.Failure = problem
	case TooFew:
		c.Error = problem
	case NotAsked:
		c.Skipped = problem
	}
	return c
}

// JUnit writes a suite for each probe, with a case for each origin.
func (r *Record) JUnit(w io.Writer) error {
	var suites []junit.Suite
	cells, n := r.Cells(), len(r.Round.Origins)
	for at := 0; at < len(cells); at += n {
		suite := junit.Suite{Name: cells[at].Probe, At: r.Round.Started}
		asked := 0
		for _, c := range cells[at : at+n] {
			suite.Cases, asked = append(suite.Cases, testCase(c.Probe, c.Origin.Name, c.Verdict, c.String(), c.Example)), asked+c.Asked
		}
		if asked == 0 {
			suite.Cases = append(suite.Cases, testCase(suite.Name, "any origin", TooFew, "no origin is trusted with the target's credentials", nil))
		}
		suites = append(suites, suite)
	}
	return junit.Write(w, "probes", suites...)
}

// JUnit writes a suite for each region, with a case for each probe.
func (g *Gate) JUnit(w io.Writer) error {
	var suites []junit.Suite
	for _, region := range g.Regions {
		suite := junit.Suite{Name: region.Name}
		for _, c := range region.Probes {
			message := strings.TrimPrefix(fmt.Sprintf("%s; base %s; candidate %s", c.Why, c.Base, c.Candidate), "; ")
			suite.Cases = append(suite.Cases, testCase(region.Name, c.Probe, c.Verdict, message, c.Example))
		}
		suites = append(suites, suite)
	}
	return junit.Write(w, "probe gate", suites...)
}

// Markdown writes a comment for a pull request.
func (g *Gate) Markdown(w io.Writer) error {
	var summary, failures [][]string
	for _, region := range g.Regions {
		var base, candidate Tally
		for _, c := range region.Probes {
			if base, candidate = base.plus(c.Base), candidate.plus(c.Candidate); c.Verdict != Pass {
				failures = append(failures, []string{markdown.Text(region.Name), markdown.Code(c.Probe), markdown.Text(c.Why), example(c.Example)})
			}
		}
		summary = append(summary, []string{markdown.Text(region.Name), "**" + Word(region.Passed) + "**", fmt.Sprint(len(region.Origins)), base.String(), candidate.String()})
	}
	text := fmt.Sprintf("## Probe gate: %s\n\nCandidate %s against base %s.\n\n", Word(g.Passed), markdown.Code(g.Candidate), markdown.Code(g.Base))
	text += markdown.Table([]string{"Region", "Verdict", "Origins", "Base", "Candidate"}, summary)
	if failures != nil {
		text += "\n" + markdown.Table([]string{"Region", "Probe", "Why", "Example"}, failures)
	}
	text += fmt.Sprintf("\nAt each origin a probe must be right in %.4g%% of its results, and at most %.4g points below the base. Round %s.\n",
		100*g.Min, 100*g.Margin, markdown.Code(g.Round))
	_, err := io.WriteString(w, markdown.Fit(text))
	return err
}

func example(r *probe.Result) string {
	if r == nil {
		return ""
	}
	detail, answer := Describe(r)
	if answer == "" {
		return markdown.Code(detail)
	}
	return markdown.Code(detail) + " in " + markdown.Code(answer)
}
