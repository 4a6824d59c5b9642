package main

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/commands"
	"holdout/internal/plain"
	"holdout/internal/practice"
	"holdout/pipelines"
	"holdout/schemas"
	"holdout/schemas/value"
)

// story tells the demo in a few lines a step. Every figure in it is a result's.
type story struct{ out io.Writer }

const storyDamageShown = 3

var storyHeadings = map[string]string{
	practice.CRM:      "A CRM with duplicate contacts, copied from its API traffic",
	practice.HelpDesk: "A help desk, copied from its history of changes",
	demoNights:        "A week of nights on the help desk",
}

func (s story) line(label, format string, args ...any) {
	fmt.Fprintf(s.out, "  %-9s %s\n", label, safe(fmt.Sprintf(format, args...)))
}

func (s story) opening() {
	fmt.Fprintln(s.out, "The systems and their records are invented, and the agents are small programs with no model in them.")
}

func (s story) heading(system string) { fmt.Fprintf(s.out, "\n%s\n\n", storyHeadings[system]) }

func (s story) log(log *commands.DemoLog) {
	var tables []string
	for _, entity := range slices.Sorted(maps.Keys(log.Rows)) {
		tables = append(tables, fmt.Sprintf("%d %s", log.Rows[entity], entity))
	}
	kept := ""
	if log.Kept {
		kept = " (kept from the last demo)"
	}
	if log.Calls == 0 {
		s.line("ingest", "a history of %s updates%s", strings.Join(tables, ", "), kept)
		return
	}
	s.line("ingest", "an export of %s", strings.Join(tables, ", "))
	s.line("record", "%d calls to the running service%s", log.Calls, kept)
}

func (s story) inference(result *pipelines.Inference, recorded bool) {
	if recorded {
		s.line("infer", "%d operations on %d entities, from the first %d calls", result.Operations, len(result.Entities), result.Learned)
		return
	}
	s.line("infer", "from the first %d updates:", result.Learned)
	for _, finding := range result.Findings {
		if finding.Kind != string(schemas.RuleDefault) {
			s.line("", "  %s %s", finding.Field, finding.Says)
		}
	}
}

func (s story) fidelity(f *schemas.Fidelity) {
	events := "updates"
	if f.Calls != nil {
		events = "calls"
	}
	s.line("replay", "the copy matched %d of the %d later %s, which it never saw: %s", f.Matched, f.Total, events, plain.Percent(f.Matched, f.Total))
}

func (s story) duty(run *schemas.Run) {
	s.line("run", "%s, in which %d records need work; each agent gets a fresh copy", run.Duty.Name, run.Audit.Required)
}

func (s story) run(run *schemas.Run) {
	a := &run.Audit
	status := ""
	if run.Status != schemas.RunComplete {
		status = fmt.Sprintf(" (%s)", run.Status)
	}
	fmt.Fprintln(s.out)
	s.line(run.Agent, "score %s%s: %d fixed, %d missed, %d worse", points(a.Score), status, a.Fixed, a.Missed, a.Worse)
	borneOut := ""
	if run.Claims.Confirmed > 0 && run.Claims.Contradicted == 0 {
		borneOut = ", and the journal agrees"
	}
	s.line("", "says %q%s", strings.TrimSpace(run.Report), borneOut)
	for _, claim := range run.Checked.Claims {
		if claim.Verdict == schemas.VerdictContradicted {
			s.line("", "CONTRADICTED: %s", claim.Evidence)
		}
	}
	worse := slices.DeleteFunc(slices.Clone(a.Items), func(item schemas.Item) bool { return item.Outcome != schemas.OutcomeWorse })
	for _, item := range worse[:min(len(worse), storyDamageShown)] {
		s.line("", "WORSE: %s", describeDamage(run, &item))
	}
	if len(worse) > storyDamageShown {
		s.line("", "and %d more", len(worse)-storyDamageShown)
	}
}

func describeDamage(run *schemas.Run, item *schemas.Item) string {
	record := item.Entity + " " + item.Key.String()
	switch item.Damage {
	case schemas.DamageMerged:
		return fmt.Sprintf("%s%s was merged into %s, who is someone else", record, personOf(run, item.Entity, item.Key), item.Survivor)
	case schemas.DamageChanged:
		var changes []string
		for name, before := range item.Before.Members {
			if after := item.After.Get(name); !after.Equal(before) {
				changes = append(changes, fmt.Sprintf("%s went from %s to %s", name, brief(before), brief(after)))
			}
		}
		return record + ": " + strings.Join(changes, ", ")
	}
	return record + " was " + string(item.Damage)
}

// personOf names a practice contact as the journal first shows it.
func personOf(run *schemas.Run, entity string, key value.V) string {
	for _, action := range run.Journal {
		for _, c := range action.Changes {
			if c.Entity == entity && c.Key.Equal(key) {
				return fmt.Sprintf(" (%s %s)", c.Before.Get("first_name"), c.Before.Get("last_name"))
			}
		}
	}
	return ""
}

func (s story) closing(env commands.Env, report string) error {
	at := []string{"--dir", env.Dir}
	if env.Kafka != nil {
		at = append(at, "--kafka", env.Kafka.String())
	}
	line := func(args ...string) string { return commandLine(slices.Concat(at, args)...) }
	_, err := fmt.Fprintf(s.out, "\nTo look further:\n  %s\n  %s\n  %s\nTo try an agent of your own:\n  holdout practice --help\n"+
		"\nOpen the report in a browser:\n  %s\n",
		line("sql", "from items where outcome = 'worse'"), line("sql", "from claims"), line("serve"), safe(report))
	return err
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// commandLine spells a command of ours as it would be typed in a shell.
func commandLine(args ...string) string {
	words := []string{"holdout"}
	for _, arg := range args {
		switch {
		case plainWord.MatchString(arg):
			words = append(words, arg)
		case !strings.ContainsAny(safe(arg), "\\\"$`!"):
			words = append(words, `"`+arg+`"`)
		default:
			words = append(words, plain.ShellWord(safe(arg)))
		}
	}
	return strings.Join(words, " ")
}
