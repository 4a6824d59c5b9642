package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// folder has a name that would be a pattern, two duties and a source.
func folder(t *testing.T, text string) (file string) {
	dir := filepath.Join(t.TempDir(), "desk [1]")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"b.yaml": "", "a.yaml": "", ".hidden.yaml": "", "log 1.csv": "", DefaultFile: text} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, DefaultFile)
}

func TestEverySetting(t *testing.T) {
	c, err := Read(folder(t, "\ufeff"+strings.ReplaceAll(`sources:
  - "*.csv"
  - {files: [gone.csv], as: export, key: [a, b], actor: "", at: 2024-01-05, day_first: false, nulls: [], map: {old: Was}}
drop: email
duties: "*.yaml"
agents:
  - {name: 007, command: python3 agent.py, env: &env [KEY, "URL={BASE_URL}", "TOKEN={API_TOKEN}"], version: 1.10}
  - {name: b, command: [sh, -c, "a b", ""], env: *env, duties: b.yaml, trials: 3}
confirm: false
schedule: {cron: "30 2 * * *", zone: Europe/Rome, grace: 2h}
alerts: [{url_env: HOOK, format: slack}, {url: "http://127.0.0.1:1/x"}]
`, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	o := c.Sources[1].Options
	got := fmt.Sprintf("%q %v %v %v %v|%v %q %q %v|%q %q %v|%v %v %v %v", *o.Actor, o.At.Day(), *o.DayFirst, o.Nulls != nil, o.NewestFirst,
		c.Agents[0].Name, c.Agents[0].Command, c.Agents[0].Version, len(c.Duties), c.Agents[1].Command, c.Agents[1].Env[1], c.Agents[1].Duties[0] == c.Duties[1],
		c.Confirm, c.Schedule, c.Grace, c.Alerts)
	if want := `"" 5 false true <nil>|007 ["python3" "agent.py"] "1.10" 2|["sh" "-c" "a b" ""] "URL={BASE_URL}" true|` +
		`false 30 2 * * * (Europe/Rome) 2h0m0s [the webhook in $HOOK the webhook at 127.0.0.1:1]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if o.Map["old"] != "Was" || c.Drop[0] != "email" {
		t.Errorf("%+v", o)
	}
	sources, err := c.Expand()
	if filepath.Base(sources[0].Files[0]) != "log 1.csv" || err == nil || !strings.Contains(err.Error(), `:3:14: sources.1.files.0: no file matches "gone.csv"`) {
		t.Errorf("%v, %v", sources[0].Files, err)
	}
}

func TestAllProblemsComeAtOnceWithTheirPlaces(t *testing.T) {
	file := folder(t, `sources:
  - as: histroy
hold_out: 1
min_fidelity: 98
duties: [a.yaml, c.yaml]
agents:
  - name: a
    comand: [x]
    env: [MODEL_API_KEY=sk-s3cret, "URL={BASEURL}"]
  - name: a
    command: x "y z"
    duties: b.yaml
    trials: 0
schedule:
  cron: 30 25 * * *
  zone: Rome
alerts:
  - url_env: https://x.test/s3cret
    format: teams
  - {format: json}
workers: 2
trials: *nowhere
`)
	_, err := Read(file)
	if err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Fatal(err)
	}
	var places []string
	for line := range strings.Lines(strings.ReplaceAll(err.Error(), file+":", "")) {
		places = append(places, strings.Join(strings.Fields(line)[:2], " "))
	}
	want := "2:9: sources.0.as: 2:5: sources.0: 3:11: hold_out: 4:15: min_fidelity: 5:18: duties.1: 8:5: unknown 9:11: agents.0.env.0: 9:36: agents.0.env.1: " +
		"10:11: agents.1.name: 11:14: agents.1.command: 12:13: agents.1.duties: 13:13: agents.1.trials: 15:9: schedule.cron: 16:9: schedule.zone: " +
		"18:14: alerts.0.url_env: 19:13: alerts.0.format: 20:5: alerts.1: 21:1: unknown 22:9: trials:"
	if got := strings.Join(places, " "); got != want || !strings.Contains(err.Error(), `did you mean "command"?`) {
		t.Errorf("got  %s\nwant %s\n%v", got, want, err)
	}
}

func TestTheStarterReadsBackAndSoDoItsComments(t *testing.T) {
	command := []string{"./agent", "-x", "a: b #c", `"q" \`, "", "null", "007", "[é]", "line\nbreak"}
	text, err := Starter{Sources: []string{"log 1.csv"}, Duties: []string{"a.yaml"}, Agent: "a b", Command: command}.Text()
	if err != nil {
		t.Fatal(err)
	}
	c, err := Read(folder(t, string(text)))
	if err != nil || !slices.Equal(c.Agents[0].Command, command) || !c.Confirm {
		t.Fatalf("%+v, %v\n%s", c, err, text)
	}
	text, _ = Starter{}.Text()
	if _, err := Read(folder(t, string(text))); err != nil {
		t.Error(err)
	}
	filled := strings.NewReplacer("  # ", "  ", "# overrides: overrides", "overrides: a", "# min_f", "min_f", "# schedule", "schedule", "#   ", "  ", "duties/*.yaml", "b.yaml",
		"   # and", " # and", "   # below", " # below", "   # a first", " # a first").Replace(string(text))
	if c, err := Read(folder(t, filled)); err != nil || len(c.Agents)+len(c.Alerts)+len(c.Sources) != 3 || c.Schedule == nil {
		t.Errorf("%+v, %v\n%s", c, err, filled)
	}
}

func TestTextThatWouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"trials: 1\nsystem: Caf\xe9\n":       ":2: the file is not UTF-8 text",
		"\ufefftrials: 1\nsystem: Caf\xe9\n": ":2: the file is not UTF-8 text",
		"system:\u00a0x\ntrials: 1\n":        "no-break space",
	} {
		if _, err := Read(folder(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
