package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"holdout/internal/agent"
	"holdout/internal/secret"
	"holdout/internal/settings"
)

func (r *reader) readAgent(path string, node ast.Node) {
	var a Agent
	seen := r.Mapping(path, node, []settings.Setting{
		set("name", r.Text(&a.Name)),
		set("command", r.command(&a.Command)),
		set("version", r.Text(&a.Version)),
		set("version_env", r.variable(&a.VersionVariable)),
		set("version_command", r.command(&a.VersionCommand)),
		set("env", r.Each(r.variableOf(&a))),
		set("duties", r.duties(&a.Duties)),
		set("trials", r.trials(&a.Trials)),
		set("proxy", r.Flag(&a.Proxy)),
		set("system_hosts", r.Names(&a.SystemHosts)),
		set("allow_hosts", r.Names(&a.AllowHosts)),
	})
	r.c.Agents = append(r.c.Agents, a)
	if seen == nil {
		return
	}
	for _, name := range []string{"name", "command"} {
		if !seen[name] {
			r.Refuse(path, "the agent has no "+name, "")
		}
	}
	if seen["version"] && seen["version_env"] || seen["version_command"] && (seen["version"] || seen["version_env"]) {
		r.Refuse(path, "only one of version, version_env and version_command can give the label", "")
	}
	if !a.Proxy && len(a.SystemHosts)+len(a.AllowHosts) > 0 {
		r.Refuse(path, "system_hosts and allow_hosts are the proxy's, and there is none", "add `proxy: true`")
	}
}

// command reads a list of words, or one line of them. No shell reads it, so a line can't have a shell's syntax.
func (r *reader) command(into *[]string) settings.Read {
	return func(path string, node ast.Node) {
		if list, ok := node.(*ast.SequenceNode); ok {
			if len(list.Values) == 0 {
				r.Refuse(path, "has no value", "")
			}
			r.literals(into)(path, node)
			return
		}
		line, _ := r.Scalar(path, node)
		if *into = strings.Fields(line); strings.ContainsAny(line, "\"'`$|&;<>\\") {
			r.Refuse(path, "no shell reads this line", `write its words as a list, or as [sh, -c, "LINE"]`)
		}
	}
}

// literals reads a list of texts that may be empty.
func (r *reader) literals(into *[]string) settings.Read {
	return r.Each(func(path string, node ast.Node) {
		if text, ok := r.Literal(path, node); ok {
			*into = append(*into, text)
		}
	})
}

func (r *reader) variableOf(a *Agent) settings.Read {
	return func(path string, node ast.Node) {
		if node.Type() == ast.MappingType {
			r.Refuse(path, "expected a list of NAME or NAME=VALUE", `for example: env: [MODEL_API_KEY, "DESK_URL={BASE_URL}"]`)
			return
		}
		setting, ok := r.Scalar(path, node)
		if !ok {
			return
		}
		a.Env = append(a.Env, setting)
		name, text, _ := strings.Cut(setting, "=")
		if text != "" && !strings.Contains(text, "{") && (secret.Telling(name) || strings.HasSuffix(strings.ToUpper(name), "API_KEY")) {
			r.Refuse(path, name+" is named like a secret, which doesn't belong in this file", "write the name alone, and set the variable where Holdout runs")
			return
		}
		// Whether a variable is set matters only when the agent runs.
		if _, err := agent.NewEnvironment([]string{name + "=" + text}); err != nil {
			r.Refuse(path, strings.TrimPrefix(err.Error(), "--env "), "")
		}
	}
}

func (r *reader) checkAgents() {
	for i, a := range r.c.Agents {
		if a.Name != "" && slices.ContainsFunc(r.c.Agents[:i], func(other Agent) bool { return other.Name == a.Name }) {
			r.Refuse(fmt.Sprintf("agents.%d.name", i), fmt.Sprintf("another agent is named %q", a.Name), "runs and baselines go by the name")
		}
		for _, file := range a.Duties {
			if !slices.Contains(r.c.Duties, file) {
				r.Refuse(fmt.Sprintf("agents.%d.duties", i), file+" is not among the file's duties", "list it under the top-level `duties` too")
			}
		}
	}
}
