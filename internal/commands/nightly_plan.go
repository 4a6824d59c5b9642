package commands

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"holdout/internal/config"
	"holdout/internal/history"
	"holdout/internal/plain"
	"holdout/internal/suggest"
	"holdout/schemas"
	"holdout/score"
)

// job is one agent on one duty.
type job struct {
	history.Pair
	file  string
	agent *config.Agent
}

// nightPlan is all the jobs of a configuration, and those of them that a night runs.
type nightPlan struct{ all, chosen []*job }

func planNight(c *config.Config, options NightlyOptions) (*nightPlan, error) {
	names, err := dutyNames(c)
	faults := []error{err}
	if len(c.Duties) == 0 {
		faults = append(faults, c.Problem("duties", "there is no duty to run", "list their files under `duties`"))
	}
	if len(c.Agents) == 0 {
		faults = append(faults, c.Problem("agents", "there is no agent to run", "list one under `agents`, with its name and command"))
	}
	plan, agents := &nightPlan{}, []string{}
	for i := range c.Agents {
		a := &c.Agents[i]
		agents = append(agents, a.Name)
		for j, file := range c.Duties {
			if len(a.Duties) == 0 || slices.Contains(a.Duties, file) {
				plan.all = append(plan.all, &job{history.Pair{Agent: a.Name, Duty: names[j]}, file, a})
			}
		}
	}
	if err := errors.Join(append(faults, checkNamed("duty", options.Duties, names), checkNamed("agent", options.Agents, agents))...); err != nil {
		return nil, err
	}
	left := func(only []string, name string) bool { return len(only) > 0 && !slices.Contains(only, name) }
	plan.chosen = slices.DeleteFunc(slices.Clone(plan.all), func(j *job) bool { return left(options.Duties, j.Duty) || left(options.Agents, j.Agent) })
	if len(plan.chosen) == 0 {
		return nil, &schemas.InputError{Cause: "none of these agents does any of these duties"}
	}
	return plan, nil
}

// dutyNames names a faulty duty after its file. It fails when its turn comes, and keeps no other from running.
func dutyNames(c *config.Config) (names []string, err error) {
	for _, file := range c.Duties {
		name := file
		if duty, err := score.ReadDuty(file); err == nil {
			name = duty.Name
		}
		if at := slices.Index(names, name); at >= 0 {
			err = errors.Join(err, c.Problem("duties", fmt.Sprintf("%s and %s are both named %q", c.Duties[at], file, name), "runs and baselines go by the name"))
		}
		names = append(names, name)
	}
	return names, err
}

func checkNamed(what string, given, known []string) error {
	for _, name := range given {
		if !slices.Contains(known, name) {
			return &schemas.InputError{Cause: fmt.Sprintf("there is no %s named %q", what, name), Advice: suggest.Advice(name, known)}
		}
	}
	return nil
}

func adviseBuild(err error) error {
	if input := (*schemas.InputError)(nil); errors.As(err, &input) && input.Advice == "run `holdout infer`" {
		input.Advice = "run `holdout build`, or add --build"
	}
	return err
}

// versions gives each agent's label. One that can't be found out is left empty, which is no reason not to run.
func (n *night) versions(ctx context.Context) map[string]string {
	labels := map[string]string{}
	for _, job := range n.plan.chosen {
		if _, known := labels[job.Agent]; known {
			continue
		}
		label, err := versionOf(ctx, job.agent, n.config.Dir)
		if labels[job.Agent] = label; err != nil {
			n.Notef("The runs of %q will have no version: %v.", job.Agent, plain.Line(err.Error()))
		}
	}
	return labels
}

func versionOf(ctx context.Context, a *config.Agent, dir string) (string, error) {
	const longest = 200
	if a.VersionVariable != "" {
		if label := os.Getenv(a.VersionVariable); label != "" {
			return plain.Cut(label, longest), nil
		}
		return "", fmt.Errorf("the variable %s is not set", a.VersionVariable)
	}
	if len(a.VersionCommand) == 0 {
		return a.Version, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, a.VersionCommand[0], a.VersionCommand[1:]...)
	command.Dir, command.WaitDelay = dir, time.Second
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("version_command failed: %w", err)
	}
	line, _, _ := bytes.Cut(bytes.TrimSpace(out), []byte("\n"))
	return plain.Cut(strings.TrimSpace(string(line)), longest), nil
}

// agentsFolder gives the configuration's folder in full, or "" if that is our working folder.
func agentsFolder(c *config.Config) (string, error) {
	dir, err := filepath.Abs(c.Dir)
	if ours, _ := os.Getwd(); dir == ours {
		return "", nil
	}
	return dir, err
}
