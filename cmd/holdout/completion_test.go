package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// typist is zsh. It starts the shell that its arguments name on a terminal, and types the lines of its input there.
// Before Enter it goes to the line's start and turns it into a command that prints the line.
const typist = `
zmodload zsh/zpty
zpty shell "$@"
zpty -r shell out '*ready>*'
while IFS= read -r line; do
  zpty -w shell "$line"$'\x01printf "[%s]" TYPED \x05 END'
  zpty -r shell out '*\[END\]*ready>*'
  print -r -- "$out"
done
zpty -d shell
`

const bashCompletion = "/usr/share/bash-completion/bash_completion"

var typedLine = regexp.MustCompile(`\[TYPED\]\[holdout\]\[(.*)\]\[END\]`)

// completedByTab gives what each line has become after a real press of Tab, its words divided by spaces.
func completedByTab(t *testing.T, dir string, lines []string, shell ...string) (completed []string) {
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	defer stop()
	command := exec.CommandContext(ctx, "zsh", append([]string{"-f", "-c", typist, "typist"}, shell...)...)
	command.Dir, command.Stdin = dir, strings.NewReader("holdout "+strings.Join(lines, "\t\nholdout ")+"\t\n")
	command.Env = append(os.Environ(), "HOME="+dir, "ZDOTDIR="+dir, "TERM=xterm", "INPUTRC=/dev/null", "XDG_DATA_HOME=")
	out, err := command.CombinedOutput()
	for _, match := range typedLine.FindAllStringSubmatch(string(out), -1) {
		completed = append(completed, strings.ReplaceAll(match[1], "][", " "))
	}
	if err != nil || len(completed) != len(lines) {
		t.Fatalf("%v\n%q", err, out)
	}
	return completed
}

// completedByFish asks fish what it would offer, and takes an offer that is the only one.
func completedByFish(t *testing.T, dir string, lines []string) (completed []string) {
	command := exec.Command("fish", append([]string{"-c", `for line in $argv; complete -C "holdout $line"; echo END; end`, "--"}, lines...)...)
	command.Dir, command.Env = dir, append(os.Environ(), "HOME="+dir, "XDG_CONFIG_HOME="+filepath.Join(dir, ".config"), "XDG_DATA_HOME="+t.TempDir())
	out, err := command.Output()
	offers := strings.Split(string(out), "END\n")
	if err != nil || len(offers) != len(lines)+1 {
		t.Fatalf("%v\n%s", err, out)
	}
	for i, line := range lines {
		if word, _, _ := strings.Cut(strings.TrimSpace(offers[i]), "\t"); strings.Count(offers[i], "\n") == 1 {
			line = line[:strings.LastIndex(line, " ")+1] + word
		}
		completed = append(completed, line)
	}
	return completed
}

func TestShellsComplete(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	b := binary{filepath.Join(home, "desk")}
	for name, text := range map[string]string{
		".local/share/bash-completion/completions/holdout": b.run(t, "completion", "bash"),
		".zfunc/_holdout":                       b.run(t, "completion", "zsh"),
		".config/fish/completions/holdout.fish": b.run(t, "completion", "fish"),
		".bashrc":                               "PS1='ready>'; . " + bashCompletion,
		".zshrc":                                "PS1='ready>'; bindkey -e; fpath=(~/.zfunc $fpath); autoload -U compinit; compinit -u -D",
		"tickets.csv":                           "id,state\n1,open\n",
		"tickets.yaml":                          "name: close\nentity: tickets\nas_of: 2025-01-02\ninstructions: Close it.\nanswer_key:\n  policy: SELECT id, 'closed' AS state FROM tickets\n",
		"deskside.txt":                          "",
	} {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("can't write", path)
		}
	}
	b.run(t, "ingest", filepath.Join(home, "tickets.csv"), "--key", "id", "--at", "2025-01-01")
	b.run(t, "infer")
	b.run(t, "run", filepath.Join(home, "tickets.yaml"), "--agent", "idler", "--", "holdout", "version")
	run := b.csv(t, "select run_id from runs")

	var lines, want []string
	for _, c := range [][2]string{
		{"resc", "ore"}, {"hub rev", "oke"}, {"hub tick", "ets.yaml"}, {"help wareh", "ouse"}, {"infer --hold", "-out"},
		{"ingest --as tr", "affic"}, {"sql --format c", "sv"}, {"hub add a --kind res", "idential"}, {"practice agent crm ly", "ing"}, {"demo ni", "ghts"},
		{"check tick", "ets.yaml"}, {"ingest tick", "ets.csv"}, {"infer --overrides tick", "ets.yaml"}, {"status --dir des", "k"}, {"status desks", ""},
		{"--dir desk diff ", run}, {"--dir desk rescore tickets.yaml " + run[:3], run[3:]}, {"--dir desk diff --agent id", "ler"}, {"--dir nowhere diff ", ""},
	} {
		lines, want = append(lines, c[0]), append(want, c[0]+c[1])
	}
	for name, complete := range map[string]func(*testing.T) []string{
		"bash": func(t *testing.T) []string {
			needsTool(t, "bash-completion, and zsh to type with", "zsh", "-fc", "test -f "+bashCompletion)
			return completedByTab(t, home, lines, "bash", "-i")
		},
		"zsh":  func(t *testing.T) []string { return completedByTab(t, home, lines, "zsh", "-d", "-i") },
		"fish": func(t *testing.T) []string { return completedByFish(t, home, lines) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needsTool(t, name, name, "--version")
			for i, got := range complete(t) {
				wantText(t, lines[i], strings.TrimRight(got, "/ "), strings.TrimSpace(want[i]))
			}
		})
	}
}
