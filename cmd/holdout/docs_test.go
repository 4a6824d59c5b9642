package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kgo"

	"holdout/internal/testenv"
	"holdout/internal/testenv/testkafka"
)

const docScripts = "testdata/docs"

// TestDocs runs the commands of the README, docs/ and examples/, as they stand there, in bash. Each script in
// testdata/docs sets up what a reader would have, and has these commands besides those of TestScripts:
//
//	page PATH                  what follows is about this page
//	block TEXT                 runs what is left of the block that has TEXT
//	run START [ARG...]         runs the next command that starts so, with further arguments
//	fails CODE START           the same, demanding that exit code
//	start START READY [ARG...] starts it, and waits for output that matches READY, whose named groups become variables
//	end                        stops all that was started, and demands a clean end
//	shows TEXT                 demands that the last step printed the block that has TEXT
//	save TEXT FILE [HEAD]      writes that block to FILE, after the content of the file HEAD
//	swap OLD NEW               replaces a text from now on, such as an address by one of the test's own
//	needs WHAT...              skips without a program, a python:MODULE or loopbacks; kafka sets $BROKERS, and mock sets $MOCK
//	topic FILE TIME            makes a topic of the file's lines, dated so, and sets $TOPIC
//	keep-runs WORKSPACE        keeps its runs for the README's figures
//	keep-replay NAME           the same for the last replay
//	unrun START REASON         lists the commands that start so as not run
//	tested TEXT TEST           lists the blocks that have TEXT as run by another test
//	prose TEXT WHAT            lists a block that is no command, such as a formula
//
// $REPO is the checkout, $FILES has small constructed files, and [thorough] holds under HOLDOUT_TEST_THOROUGH.
// TestDocsHaveNoBlockWithoutAScript holds the scripts to the pages.
func TestDocs(t *testing.T) {
	t.Parallel()
	commands := map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "shared": shared}
	for verb, step := range docSteps {
		commands[verb] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated || len(args) < step.least {
				ts.Fatalf("%s takes at least %d arguments, and no !", verb, step.least)
			}
			r := ts.Value(docReaderKey{}).(*docReader)
			r.ts, r.verb = ts, verb
			step.do(r, args)
		}
	}
	testscript.Run(t, testscript.Params{Dir: docScripts, Cmds: commands, Condition: thorough, Setup: func(env *testscript.Env) error {
		env.Values[scriptTest{}] = env.T()
		env.Values[docReaderKey{}] = &docReader{t: env.T().(testing.TB), pages: map[string]*docPage{}}
		env.Setenv("REPO", checkout)
		env.Setenv("FILES", checkout+"/cmd/holdout/"+docScripts+"/files")
		return nil
	}})
}

func thorough(condition string) (bool, error) {
	if condition != "thorough" {
		return false, fmt.Errorf("there is no condition %q", condition)
	}
	return testenv.Thorough(), nil
}

var docSteps = map[string]struct {
	least int
	do    func(*docReader, []string)
}{
	"page": {1, (*docReader).open}, "block": {1, (*docReader).run}, "run": {1, (*docReader).run}, "fails": {2, (*docReader).fails},
	"start": {2, (*docReader).start}, "end": {0, (*docReader).end}, "shows": {1, (*docReader).shows}, "save": {2, (*docReader).save},
	"swap": {2, (*docReader).swap}, "needs": {1, (*docReader).needs}, "topic": {2, (*docReader).topic},
	"keep-runs": {1, (*docReader).keepRuns}, "keep-replay": {1, (*docReader).keepReplay},
	"unrun": {2, (*docReader).list}, "tested": {2, (*docReader).list}, "prose": {2, (*docReader).list},
}

type docReaderKey struct{}

// docReader is one script's reader of pages.
type docReader struct {
	t       testing.TB
	ts      *testscript.TestScript
	verb    string
	pages   map[string]*docPage
	page    *docPage
	swaps   []string
	started []*daemon
}

func (r *docReader) open(args []string) {
	if r.pages[args[0]] == nil {
		page, err := readDocPage(args[0])
		r.ts.Check(err)
		r.pages[args[0]] = page
	}
	r.page = r.pages[args[0]]
}

func (r *docReader) take(wanted string) ([]*docBlock, []*docCommand) {
	blocks, commands, err := r.page.take(r.verb, wanted)
	r.ts.Check(err)
	return blocks, commands
}

func (r *docReader) list(args []string) { r.take(args[0]) }

func (r *docReader) swap(args []string) { r.swaps = slices.Concat(args[:2], r.swaps) }

var hostInURL = regexp.MustCompile(`\b(?:https?|socks5)://(?:[^/\s@]*@)?([^/:\s"']+)`)

// local makes the swaps, and refuses a text that could then lead off the machine.
func (r *docReader) local(text string) string {
	text = strings.NewReplacer(r.swaps...).Replace(text)
	for _, match := range hostInURL.FindAllStringSubmatch(text, -1) {
		if match[1] != "127.0.0.1" {
			r.ts.Fatalf("swap %s for a server of the test's own in\n%s", match[0], text)
		}
	}
	return text
}

func (r *docReader) run(args []string) {
	_, commands := r.take(args[0])
	for _, c := range commands {
		r.execute(c, "0", args[1:])
	}
}

func (r *docReader) fails(args []string) {
	_, commands := r.take(args[1])
	r.execute(commands[0], args[0], args[2:])
}

var exported = regexp.MustCompile(`^export (\w+)=`)

func (r *docReader) execute(c *docCommand, code string, more []string) {
	line := r.local(strings.Join(append([]string{c.text}, more...), " "))
	r.ts.Logf("%s:%d: %s", r.page.path, c.line, line)
	variable := exported.FindStringSubmatch(line)
	if variable != nil {
		line += `; printf %s "$` + variable[1] + `"`
	}
	exits(r.ts, false, []string{code, "bash", "-eo", "pipefail", "-c", line})
	stdout, stderr := r.ts.ReadFile("stdout"), r.ts.ReadFile("stderr")
	if variable != nil {
		r.ts.Setenv(variable[1], stdout)
	}
	if c.output != "" && steady(stdout) != steady(c.output) {
		r.ts.Fatalf("%s:%d shows\n%s", r.page.path, c.line, c.output)
	}
	fmt.Fprint(r.ts.Stdout(), stdout)
	fmt.Fprint(r.ts.Stderr(), stderr)
}

var unsteady = regexp.MustCompile(`\d{8}-\d{6}-[0-9a-z]{8}|\bin [\dm.]+s\b`)

// steady leaves out what differs from run to run, which is ids and durations, and blank lines.
func steady(text string) string {
	lines := strings.FieldsFunc(unsteady.ReplaceAllString(text, "…"), func(r rune) bool { return r == '\n' })
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return "\n" + strings.Join(lines, "\n") + "\n"
}

func (r *docReader) shows(args []string) {
	blocks, _ := r.take(args[0])
	if printed := r.ts.ReadFile("stdout") + r.ts.ReadFile("stderr"); !strings.Contains(steady(printed), steady(blocks[0].text)) {
		r.ts.Fatalf("%s:%d shows\n%s", r.page.path, blocks[0].line, blocks[0].text)
	}
}

func (r *docReader) save(args []string) {
	blocks, _ := r.take(args[0])
	text := r.local(blocks[0].text)
	if len(args) > 2 {
		text = r.ts.ReadFile(args[2]) + text
	}
	r.ts.Check(os.WriteFile(r.ts.MkAbs(args[1]), []byte(text), 0o600))
}

func (r *docReader) start(args []string) {
	_, commands := r.take(args[0])
	r.ts.Check(r.ts.Exec("env", "-0"))
	// For a single command bash becomes that program, which so gets the signals.
	command := exec.Command("bash", "-c", r.local(strings.Join(append([]string{commands[0].text}, args[2:]...), " ")))
	command.Dir, command.Env = r.ts.MkAbs("."), strings.Split(strings.TrimSuffix(r.ts.ReadFile("stdout"), "\x00"), "\x00")
	d := startDaemon(r.t, command)
	r.ts.Defer(d.kill) // before the script's folder goes
	r.started = append(r.started, d)
	match := d.awaitOutput(r.t, args[1])
	for i, name := range regexp.MustCompile(args[1]).SubexpNames() {
		if name != "" {
			r.ts.Setenv(name, match[i])
		}
	}
	fmt.Fprint(r.ts.Stdout(), d)
}

func (r *docReader) end([]string) {
	for _, d := range slices.Backward(r.started) {
		d.stop(r.t)
		fmt.Fprint(r.ts.Stdout(), d)
	}
	r.started = nil
}

func (r *docReader) needs(args []string) {
	for _, what := range args {
		module, isModule := strings.CutPrefix(what, "python:")
		switch _, missing := exec.LookPath(what); {
		case what == "kafka":
			r.ts.Setenv("BROKERS", testkafka.Brokers(r.t))
			r.ts.Setenv("PREFIX", testkafka.Name())
		case what == "loopbacks":
			needsLoopbackAddresses(r.t)
		case what == "mock":
			r.mock()
		case isModule && exec.Command("python3", "-c", "import "+module).Run() != nil, !isModule && missing != nil:
			r.t.Skipf("needs %s", what)
		}
	}
}

func (r *docReader) topic(args []string) {
	brokers, name := r.ts.Getenv("BROKERS"), testkafka.Name()
	at, err := time.Parse(time.DateOnly, args[1])
	r.ts.Check(err)
	testkafka.MakeTopic(r.t, brokers, name, 1, map[string]string{"retention.ms": "-1"})
	var records []*kgo.Record
	for line := range strings.Lines(r.ts.ReadFile(args[0])) {
		records = append(records, &kgo.Record{Topic: name, Value: []byte(line), Timestamp: at})
	}
	r.ts.Check(testkafka.Franz(r.t, brokers).ProduceSync(r.t.Context(), records...).FirstErr())
	r.ts.Setenv("TOPIC", name)
}

// mock stands for any web server, a webhook and a model that does nothing.
func (r *docReader) mock() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"I made no changes."}}]}`)
	}))
	r.ts.Defer(server.Close)
	r.ts.Setenv("MOCK", server.URL)
}
