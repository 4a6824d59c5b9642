// Package checks turns what an origin saw into a result, by rules alone.
package checks

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/probe"
	"holdout/schemas/value"
)

// How much of each answer, and of an explanation, a result keeps. Checks see all of an answer.
const (
	keptAnswer = 4 << 10
	keptDetail = 1 << 10
)

// Result checks the observation of an origin's task.
func Result(round *probe.Round, origin probe.Origin, task int, seen *probe.Observation) probe.Result {
	entry := round.Entry(task)
	verdict := Assess(&entry.Probe, seen)
	result := probe.Result{
		ID: round.ResultID(origin.Name, task), Round: round.ID, Probe: entry.Name, Version: entry.Version(), Side: entry.Side,
		URL: entry.Question.Target.URL, Origin: origin, Repeat: round.Repeat(task), Started: seen.Started,
		Outcome: verdict.Outcome, Reason: probe.Clip(verdict.Reason, 32), Detail: probe.Clip(verdict.Detail, keptDetail),
		Checked: entry.Checked(), DependsOn: entry.DependsOn, Address: probe.Clip(seen.Address, 64), Timings: seen.Timings,
	}
	for _, reply := range seen.Replies[:min(len(seen.Replies), len(entry.Checks))] {
		result.Status, result.Answers = reply.Status, append(result.Answers, probe.Clip(reply.Text, keptAnswer))
	}
	return result
}

// Assess gives the outcome. Only it can call an answer right: an origin can't.
func Assess(p *probe.Probe, seen *probe.Observation) probe.Failure {
	if f := seen.Failure; f != nil {
		if slices.Contains([]probe.Outcome{probe.Wrong, probe.Blocked, probe.Unreachable, probe.NodeFault}, f.Outcome) {
			return *f
		}
		return probe.Failure{Outcome: probe.NodeFault, Reason: "report", Detail: "the origin reports a failure of no known kind"}
	}
	for turn, list := range p.Checks {
		if turn >= len(seen.Replies) {
			return probe.Failure{Outcome: probe.NodeFault, Reason: "report", Detail: "the origin reports neither an answer nor a failure"}
		}
		if verdict := assessTurn(list, seen.Replies[turn], p.Question.Target.Protocol != probe.Plain); verdict.Outcome != probe.Right {
			if len(p.Checks) > 1 {
				verdict.Detail = fmt.Sprintf("turn %d: %s", turn+1, verdict.Detail)
			}
			return verdict
		}
	}
	return probe.Failure{Outcome: probe.Right}
}

func assessTurn(list []probe.Check, reply probe.Reply, mustSpeak bool) probe.Failure {
	expected := slices.ContainsFunc(list, func(c probe.Check) bool {
		return c.Test == probe.Status && c.Value.Equal(value.Int(int64(reply.Status)))
	})
	if reply.Status/100 != 2 && !expected {
		return byStatus(reply.Status)
	}
	if reply.Cut {
		return probe.Failure{Outcome: probe.Wrong, Reason: "cut", Detail: "the status is as expected, but the page broke off or was cut at a limit"}
	}
	if mustSpeak && !expected && strings.TrimSpace(reply.Text) == "" {
		return probe.Failure{Outcome: probe.Wrong, Reason: "empty", Detail: "the answer is empty"}
	}
	verdict := probe.Failure{Outcome: probe.Right}
	var complaints []string
	for i := range list {
		if complaint := apply(&list[i], reply); complaint != "" {
			if complaints = append(complaints, complaint); len(complaints) == 1 {
				verdict.Outcome, verdict.Reason = probe.Wrong, string(list[i].Test)
			}
		}
	}
	verdict.Detail = strings.Join(complaints, "; ")
	return verdict
}

func byStatus(status int) probe.Failure {
	f := probe.Failure{Outcome: probe.Wrong, Reason: "status", Detail: strings.TrimSpace(fmt.Sprintf("status %d %s", status, http.StatusText(status)))}
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusUnavailableForLegalReasons:
		f.Outcome = probe.Blocked
	case http.StatusRequestTimeout:
		f.Outcome = probe.Unreachable
	}
	if status >= http.StatusInternalServerError {
		f.Outcome = probe.Unreachable
	}
	return f
}

// apply gives what is wrong with a reply, or "".
func apply(c *probe.Check, reply probe.Reply) string {
	if err := Validate(c); err != nil {
		return "the check can't be applied: " + err.Error()
	}
	if c.Test == probe.Status {
		return unless(c.Value.Equal(value.Int(int64(reply.Status))), "status %d, not %s", reply.Status, c.Value)
	}
	subject, name := value.Text(reply.Text), "the answer"
	if c.Path != "" {
		subject, _ = probe.Lookup(document(reply), c.Path)
		if name = c.Path; subject.IsAbsent() {
			return "the answer has no JSON value at " + c.Path
		}
	}
	parts := []value.V{subject}
	if c.In != "" {
		if parts = matches(c.In, subject.String()); parts == nil {
			return fmt.Sprintf("%s has nothing that matches %q", name, c.In)
		}
	}
	for _, part := range parts {
		if complaint := test(c, part); complaint != "" {
			return name + " " + complaint
		}
	}
	return ""
}

func test(c *probe.Check, subject value.V) string {
	text, wanted := subject.String(), c.Value.String()
	switch c.Test {
	case probe.Says:
		return unless(says(text, wanted), "doesn't say %q", wanted)
	case probe.NeverSays:
		return unless(!says(text, wanted), "says %q", wanted)
	case probe.Matches:
		return unless(regexp.MustCompile(wanted).MatchString(text), "doesn't match %q", wanted)
	case probe.NeverMatches:
		return unless(!regexp.MustCompile(wanted).MatchString(text), "matches %q", wanted)
	case probe.Equals:
		return unless(equal(c, subject), "is %s, not %s", probe.Clip(string(subject.AppendJSON(nil)), 100), c.Value.AppendJSON(nil))
	case probe.Date:
		return testDate(c, text)
	}
	return testNumber(c, subject)
}

// equal compares JSON values by type and value, and text by its characters.
func equal(c *probe.Check, subject value.V) bool {
	if c.Path == "" || c.In != "" {
		return strings.TrimSpace(subject.String()) == c.Value.String()
	}
	if moment, ok := value.ParseTime(subject.String()); ok && c.Value.Kind() == value.KindText && c.SQL != "" {
		wanted, _ := value.ParseTime(c.Value.String())
		return moment.Equal(wanted)
	}
	return subject.Equal(c.Value)
}

func unless(fine bool, format string, args ...any) string {
	if fine {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

var fenced = regexp.MustCompile("(?s)^\\s*```(?:json)?(.*)```\\s*$")

// document is the JSON around the answer, or else the answer read as JSON. It is absent if there is neither.
func document(reply probe.Reply) value.V {
	text := reply.JSON
	if text == "" {
		text = fenced.ReplaceAllString(reply.Text, "$1")
	}
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		return value.Absent()
	}
	return v
}

// matches gives each match's first group, or all of it if the pattern has none.
func matches(pattern, text string) (parts []value.V) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		parts = append(parts, value.Text(match[min(1, len(match)-1)]))
	}
	return parts
}
