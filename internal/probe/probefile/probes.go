package probefile

import (
	"fmt"
	"maps"
	"slices"

	"holdout/internal/probe"
	"holdout/internal/probe/ask"
	"holdout/internal/probe/checks"
	"holdout/internal/suggest"
	"holdout/schemas/value"
)

func (r *reader) probes(list *node, shared *common) (probes []probe.Probe) {
	if list.value.Kind() != value.KindList || len(list.items) == 0 {
		r.refuse(list, "expected a list of probes, each starting with `- name:`", "")
		return nil
	}
	var names []string
	for _, n := range list.items {
		p := r.probe(n, shared)
		if p.Name != "" && slices.Contains(names, p.Name) {
			r.refuse(n, fmt.Sprintf("another probe is named %q", p.Name), "")
		}
		probes, names = append(probes, p), append(names, p.Name)
	}
	for i, p := range probes {
		for _, name := range p.DependsOn {
			if at := slices.Index(names, name); at < 0 || at == i || probes[at].Question.Target.Protocol != probe.Plain {
				r.refuse(list.items[i], fmt.Sprintf("depends_on names %q, which is no other probe of a URL", name), "add one with that name and a url")
			}
		}
	}
	return probes
}

func (r *reader) probe(n *node, shared *common) (p probe.Probe) {
	q := &p.Question
	q.Limits = shared.limits
	known := r.chooseTarget(n, shared, &q.Target)
	maps.Copy(known, settings{
		"name": r.name(&p.Name), "limits": r.limits(&q.Limits), "judge": r.text(&p.Opinion),
		"depends_on": func(n *node) {
			for _, item := range n.list() {
				p.DependsOn = append(p.DependsOn, item.value.String())
			}
		},
	})
	if n.has("conversation") {
		known["conversation"] = func(n *node) { r.conversation(n, &p) }
	} else {
		q.Prompts, p.Checks = []string{""}, [][]probe.Check{nil}
		known["ask"], known["checks"] = r.text(&q.Prompts[0]), r.checks(&p.Checks[0], true)
	}
	before := r.Problems()
	if r.mapping(n, known, "name"); r.Problems() == before && q.Target.Protocol != "" {
		r.checkWhole(n, &p)
	}
	return p
}

// chooseTarget finds the probe's target, and gives the settings that go with it.
func (r *reader) chooseTarget(n *node, shared *common, t *probe.Target) settings {
	names := slices.Sorted(maps.Keys(shared.targets))
	name := n.value.Get("target").String()
	if n.has("url") {
		t.Name, t.Protocol = n.value.Get("name").String(), probe.Plain
		if slices.Contains(names, t.Name) {
			r.refuse(n, fmt.Sprintf("a target is named %q too", t.Name), "a probe of a URL is a target of its own, so rename one")
		}
		return r.addressSettings(t)
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	*t = shared.targets[name]
	switch {
	case name == "":
		r.refuse(n, "the probe has neither a target nor a url", "")
	case t.Name == "":
		r.refuse(n, fmt.Sprintf("there is no target %q", name), suggest.Advice(name, names))
	}
	known := settings{"target": func(*node) {}}
	if t.Protocol == probe.MCP {
		known["tool"], known["arguments"] = r.text(&t.Tool), r.template(&t.Body)
	}
	return known
}

func (r *reader) conversation(list *node, p *probe.Probe) {
	if list.value.Kind() != value.KindList || len(list.items) == 0 || len(list.items) > probe.MaxTurns {
		r.refuse(list, fmt.Sprintf("expected a list of 1 to %d turns, each starting with `- ask:`", probe.MaxTurns), "")
		return
	}
	p.Question.Prompts, p.Checks = make([]string, len(list.items)), make([][]probe.Check, len(list.items))
	for i, turn := range list.items {
		r.mapping(turn, settings{"ask": r.text(&p.Question.Prompts[i]), "checks": r.checks(&p.Checks[i], i == len(list.items)-1)}, "ask")
	}
}

func (r *reader) checkWhole(n *node, p *probe.Probe) {
	t, asked := &p.Question.Target, p.Question.Prompts[0] != ""
	takes := t.Protocol == probe.OpenAI || ask.Uses(t.Body.String(), "prompt") || ask.Uses(t.Body.String(), "messages")
	switch {
	case asked && t.Protocol == probe.Plain:
		r.refuse(n, "a plain URL can't be asked anything", "declare a target of kind json, openai or mcp")
	case asked && !takes:
		r.refuse(n, fmt.Sprintf("the prompt would not be sent: target %q has no {{prompt}} or {{messages}}", t.Name), "put one into its body or arguments")
	case takes && !asked:
		r.refuse(n, "the probe has neither ask nor conversation", "")
	case t.Protocol == probe.MCP && t.Tool == "":
		r.refuse(n, "the probe names no tool, nor does its target", "")
	case !p.Checked() && p.Opinion == "":
		r.refuse(n, "the probe has no checks, so any answer would be right", "add checks, or a question for the judge")
	}
}

var tests = []probe.Test{
	probe.Says, probe.NeverSays, probe.Matches, probe.NeverMatches, probe.Equals, probe.Number, probe.AtLeast, probe.AtMost,
	probe.Date, probe.Status, probe.Fact,
}

func (r *reader) checks(into *[]probe.Check, lastTurn bool) func(*node) {
	return func(list *node) {
		for _, n := range list.list() {
			*into = append(*into, r.check(n)...)
			if n.has("status") && !lastTurn {
				r.refuse(n, "only a conversation's last turn can check the status", "")
			}
		}
	}
}

// check reads one item, which may have several tests under one scope, and several phrases for a test.
func (r *reader) check(n *node) (list []probe.Check) {
	var scope probe.Check
	var decimal string
	known := settings{
		"json": r.path(&scope.Path), "in": r.text(&scope.In), "unit": r.text(&scope.Unit),
		"decimal": r.oneOf(&decimal, "point", "comma"), "order": r.oneOf(&scope.Order, "day-first", "month-first"),
		"within": r.scalar("a number of 0 or more", func(text string) (ok bool) {
			scope.Within, ok = value.Number(text)
			return ok && !scope.Within.Decimal().IsNegative()
		}),
	}
	for _, test := range tests {
		known[string(test)] = func(*node) {}
	}
	before := r.Problems()
	r.mapping(n, known)
	scope.DecimalComma = decimal == "comma"
	for i, key := range n.keys {
		if scope.Test = probe.Test(key.value.String()); slices.Contains(tests, scope.Test) {
			list = append(list, r.values(scope, n.items[i])...)
		}
	}
	if r.Problems() > before {
		return list
	}
	has := func(wanted ...probe.Test) bool {
		return slices.ContainsFunc(list, func(c probe.Check) bool { return slices.Contains(wanted, c.Test) })
	}
	switch {
	case list == nil:
		r.refuse(n, "the check tests nothing", fmt.Sprintf("add one of %v", tests))
	case (n.has("unit") || n.has("within") || n.has("decimal")) && !has(probe.Number, probe.AtLeast, probe.AtMost, probe.Fact):
		r.refuse(n, "unit, within and decimal go with a test of numbers", "")
	}
	return list
}

func (r *reader) values(c probe.Check, n *node) (list []probe.Check) {
	items := []*node{n}
	if slices.Contains(tests[:4], c.Test) {
		items = n.list()
	}
	for _, item := range items {
		c.Line, c.SQL, c.Value = item.line, "", value.Absent()
		switch {
		case c.Test == probe.Fact:
			r.text(&c.SQL)(item)
		case item.has("sql") && len(item.keys) == 1:
			r.text(&c.SQL)(item.items[0])
		default:
			c.Value = item.value
			if err := checks.Validate(&c); err != nil {
				r.refuse(item, err.Error(), "")
			}
		}
		list = append(list, c)
	}
	return list
}
