package config

import (
	"fmt"
	"math"
	"slices"

	"github.com/goccy/go-yaml/ast"

	"holdout/internal/alert"
	"holdout/internal/schedule"
	"holdout/internal/settings"
	"holdout/internal/wellformed"
)

// format is the newest one that this release reads.
const format = 1

type reader struct {
	*settings.Reader
	c *Config
}

var set = settings.Of

func (r *reader) read(root ast.Node) {
	c, written := r.c, format
	r.Mapping("", root, []settings.Setting{
		set("sources", r.Each(r.readSource)),
		set("drop", r.Names(&c.Drop)),
		set("pseudonym", r.Names(&c.Pseudonym)),
		set("overrides", r.path(&c.Overrides)),
		set("hold_out", r.Number(&c.HoldOut, math.Nextafter(1, 0), "a share from 0 to below 1, such as 0.25")),
		set("min_fidelity", r.Number(&c.MinFidelity, 1, "a share from 0 to 1, such as 0.98")),
		set("duties", r.duties(&c.Duties)),
		set("agents", r.Each(r.readAgent)),
		set("trials", r.trials(&c.Trials)),
		set("confirm", r.Flag(&c.Confirm)),
		set("parallel", r.Count(&c.Parallel, 1)),
		set("schedule", r.readSchedule),
		set("alerts", r.Each(r.readHook)),
		set("warehouse", r.path(&c.Warehouse)),
		set("system", r.Text(&c.System)),
		set("format", r.Count(&written, 1)),
	})
	if written > format {
		r.Refuse("format", "the file is for a newer release", "upgrade Holdout")
	}
	if c.Overrides != "" {
		r.expand("overrides", c.Overrides)
	}
	r.checkAgents()
}

func (r *reader) trials(into *int) settings.Read {
	return func(path string, node ast.Node) {
		if r.Count(into, 1)(path, node); *into > MostTrials {
			r.Refuse(path, fmt.Sprintf("a night takes up to %d trials of a duty", MostTrials), "")
		}
	}
}

func (r *reader) duties(into *[]string) settings.Read {
	return r.Each(func(path string, node ast.Node) {
		var pattern string
		if r.path(&pattern)(path, node); pattern == "" {
			return
		}
		for _, file := range r.expand(path, pattern) {
			if !slices.Contains(*into, file) {
				*into = append(*into, file)
			}
		}
	})
}

func (r *reader) readSchedule(path string, node ast.Node) {
	cron, zone, cronPath := "", "", path
	if node.Type() != ast.MappingType {
		r.Text(&cron)(path, node)
	} else {
		seen := r.Mapping(path, node, []settings.Setting{set("cron", r.Text(&cron)), set("zone", r.Text(&zone)), set("grace", r.Duration(&r.c.Grace))})
		if cronPath += ".cron"; !seen["cron"] {
			r.Refuse(path, "has no cron", `add one such as cron: "30 2 * * *"`)
		}
	}
	if _, err := schedule.Parse("@daily", zone); err != nil {
		r.Check(path+".zone", err)
		zone = ""
	}
	if cron != "" {
		var err error
		r.c.Schedule, err = schedule.Parse(cron, zone)
		r.Check(cronPath, err)
	}
}

// variable doesn't repeat a faulty value, which may be the secret itself.
func (r *reader) variable(into *string) settings.Read {
	return func(path string, node ast.Node) {
		if r.Text(into)(path, node); *into != "" && !wellformed.Variable(*into) {
			r.Refuse(path, "this is not the name of an environment variable", "write the name alone, with no $")
		}
	}
}

func (r *reader) readHook(path string, node ast.Node) {
	var hook alert.Hook
	seen := r.Mapping(path, node, []settings.Setting{
		set("url_env", r.variable(&hook.Variable)),
		set("url", r.Text(&hook.URL)),
		set("format", r.Parsed("json or slack", func(text string) bool {
			hook.Format = alert.Format(text)
			return hook.Format == alert.JSON || hook.Format == alert.Slack
		})),
	})
	switch {
	case seen == nil:
	case seen["url"] == seen["url_env"]:
		r.Refuse(path, "a webhook needs either url_env or url", "url_env names the environment variable that holds its address")
	case hook.URL != "" && (alert.Hook{URL: hook.URL}).Check() != nil:
		r.Refuse(path+".url", "this is not a URL", "start it with https://, or name a variable with url_env")
	case slices.Contains(r.c.Alerts, hook):
		r.Refuse(path, "this webhook is listed twice", "")
	}
	r.c.Alerts = append(r.c.Alerts, hook)
}
