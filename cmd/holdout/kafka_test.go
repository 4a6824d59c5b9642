package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"holdout/internal/broker"
	"holdout/internal/commands"
	"holdout/internal/testenv"
	"holdout/internal/testenv/testkafka"
)

// logged is a workspace with the flags of its log.
type logged struct {
	binary
	flags []string
}

func onKafka(t *testing.T, brokers string, flags ...string) logged {
	return logged{binary{t.TempDir()}, append([]string{"--kafka", brokers}, flags...)}
}

// onBothLogs runs the test on the local log, and on Kafka.
func onBothLogs(t *testing.T, test func(*testing.T, logged)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		test(t, logged{binary: binary{t.TempDir()}})
	})
	t.Run("kafka", func(t *testing.T) {
		t.Parallel()
		test(t, onKafka(t, testkafka.Brokers(t), "--kafka-partitions", "3"))
	})
}

func (l logged) command(args ...string) *exec.Cmd {
	return l.binary.command(slices.Concat(l.flags, args)...)
}

func (l logged) run(t *testing.T, args ...string) string {
	t.Helper()
	return l.binary.run(t, slices.Concat(l.flags, args)...)
}

func (l logged) csv(t *testing.T, query string) string {
	t.Helper()
	return l.binary.csv(t, query, l.flags...)
}

func (l logged) status(t *testing.T) (status commands.Status) {
	t.Helper()
	if err := json.Unmarshal([]byte(l.run(t, "status", "--json")), &status); err != nil || status.Problems != nil {
		t.Fatal(err, status.Problems)
	}
	return status
}

// wantExit runs a command, and demands its exit code and parts of its output.
func wantExit(t *testing.T, command *exec.Cmd, code int, parts ...string) string {
	t.Helper()
	out, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code {
		t.Fatalf("%q: exit code %d, want %d\n%s", command.Args, got, code, out)
	}
	wantParts(t, string(out), parts...)
	return string(out)
}

var ticketHistory = []string{"--as", "history", "--entity", "ticket", "--key", "id", "--time", "at"}

func ingestTickets(file string) []string { return append([]string{"ingest", file}, ticketHistory...) }

func TestScriptsOnKafka(t *testing.T) {
	t.Parallel()
	brokers := testkafka.Brokers(t)
	run := func(file string, variables ...string) {
		testscript.Run(t, testscript.Params{
			Files: []string{file},
			Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
			Setup: func(env *testscript.Env) error {
				env.Vars = append(env.Vars, variables...)
				return nil
			},
		})
	}
	run("testdata/kafka.txtar", "BROKERS="+brokers, "OTHER="+testkafka.Fake(t).ListenAddrs()[0], "PREFIX="+testkafka.Name())
	run("testdata/script/withdraw.txtar", "HOLDOUT_KAFKA="+brokers, "HOLDOUT_KAFKA_PARTITIONS=2")
}

// everyEighth keeps the incidents whose numbers divide by eight.
func everyEighth(t *testing.T, history string) string {
	file, err := os.Open(history)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var kept strings.Builder
	for lines := bufio.NewScanner(plain); lines.Scan(); {
		key, _, _ := strings.Cut(lines.Text(), ",")
		if number, _ := strconv.Atoi(strings.TrimPrefix(key, "INC")); number%8 == 0 { // the header's counts as 0
			kept.WriteString(lines.Text() + "\n")
		}
	}
	return fileWith(t, "incidents.csv", kept.String())
}

func TestRealHelpDeskThroughKafkaEqualsTheLocalLog(t *testing.T) {
	history := testenv.Shared(t, "data", "servicenow", "incident_event_log.csv.gz")
	needsTool(t, "Python", "python3", "--version")
	t.Parallel()
	figures := []string{`"total":29992`, `"matched":29979`, "90.9,121,11,"}
	if !testenv.Thorough() {
		history, figures = everyEighth(t, history), []string{`"proven":true`, ",11,"}
	}
	examples := testenv.Repository(t, "examples", "helpdesk")
	outcome := func(l logged) map[string]string {
		l.run(t, "ingest", history, "--entity", "incident", "--key", "number", "--time", "sys_updated_at", "--actor", "sys_updated_by")
		l.run(t, "infer")
		got := map[string]string{"fidelity": l.run(t, "replay", "--json")}
		l.run(t, "run", filepath.Join(examples, "close-resolved.yaml"), "--", filepath.Join(examples, "agent.py"), "--stray", "11")
		got["score"] = l.csv(t, "select round(score, 1), fixed, worse, key_hash, (select md5(string_agg(key || outcome order by key)) from items) from runs")
		tables, _ := filepath.Glob(filepath.Join(l.dir, "tables", "*", "*.arrow"))
		for _, path := range append(tables, filepath.Join(l.dir, "model.yaml")) {
			data, _ := os.ReadFile(path)
			got[strings.TrimPrefix(path, l.dir)] = string(data)
		}
		return got
	}
	want, got := outcome(logged{binary: binary{t.TempDir()}}), outcome(onKafka(t, testkafka.Brokers(t)))
	wantParts(t, want["fidelity"]+want["score"], figures...)
	for name := range want {
		if got[name] != want[name] || len(want) < 4 {
			t.Errorf("%s differs, of %d results", name, len(want))
		}
	}
}

func TestAnExpiredLogIsAnError(t *testing.T) {
	t.Parallel()
	brokers, prefix := testkafka.Brokers(t), testkafka.Name()
	l, ingest := onKafka(t, brokers, "--kafka-prefix", prefix, "--kafka-partitions", "1"), ingestTickets(fileWith(t, "tickets.csv", smallHistory))
	l.run(t, ingest...)
	testkafka.Expire(t, brokers, prefix+".events", 0, 2)
	for _, args := range [][]string{{"infer"}, {"status"}, {"backfill"}, ingest} {
		wantExit(t, l.command(args...), exitFailure, "offsets 0 to 1 of partition 0 of the topic "+prefix+".events have expired")
	}
}

func TestSecuredAndUnreachableBrokers(t *testing.T) {
	t.Parallel()
	server := testkafka.Secured(t)
	l, prefix := onKafka(t, server.Address), testkafka.Name()
	via := func(address, password string, args ...string) *exec.Cmd {
		command := l.binary.command(append([]string{"--kafka", address, "--kafka-prefix", prefix}, args...)...)
		command.Env = append(os.Environ(), broker.UserVariable+"="+testkafka.User, broker.PasswordVariable+"="+password)
		return command
	}
	wantExit(t, via(server.TLS, "", append(ingestTickets(fileWith(t, "tickets.csv", smallHistory)), "--kafka-ca", server.CAFile)...), 0)
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		wantExit(t, via(server.SASL, testkafka.Password, "--kafka-sasl", mechanism, "status"), 0, "4 events")
		out := wantExit(t, via(server.SASL, "hunter2", "--kafka-sasl", mechanism, "status"), exitInput, `refused the credentials of "holdout"`)
		if strings.Contains(out, "hunter2") {
			t.Errorf("the password is in %s", out)
		}
	}
	// A group's connections are made apart from the others, and need the same settings.
	wantExit(t, via(server.SASL, testkafka.Password, "--kafka-sasl", "scram-sha-512", "backfill", "--json"), 0, `"events":4`)
	wantExit(t, via(server.TLS, "", "--kafka-ca", server.CAFile, "--dir", t.TempDir(), "backfill", "--json"), 0, `"events":4`)
	wantExit(t, via(server.SASL, "", "--kafka-timeout", "1s", "status"), exitFailure, "--kafka-sasl")
	wantExit(t, via(server.TLS, "", "--kafka-timeout", "1s", "status"), exitFailure, "--kafka-tls")
	wantExit(t, via(server.TLS, "", "--kafka-tls", "status"), exitInput, "certificate", "--kafka-ca")
	wantExit(t, via(server.Address, testkafka.Password, "--kafka-sasl", "plain", "status"), exitInput, "doesn't offer SASL plain")
	if binding, _ := os.ReadFile(filepath.Join(l.dir, "kafka.json")); !bytes.Contains(binding, []byte(prefix)) || bytes.Contains(binding, []byte(testkafka.Password)) {
		t.Errorf("the workspace keeps %s", binding)
	}

	server.Stop()
	wantExit(t, l.command("--kafka-timeout", "1s", "infer"), exitFailure, "Kafka at "+server.Address, "tries over", "connection refused")
	fresh := onKafka(t, server.Address, "--kafka-timeout", "1s")
	wantExit(t, fresh.command(ingestTickets(fileWith(t, "tickets.csv", smallHistory))...), exitFailure, "connection refused")
	if entries, _ := os.ReadDir(fresh.dir); len(entries) > 0 {
		t.Errorf("the failed ingest left %v", entries)
	}
}

// The producer is the page's own example, run with kcat.
func TestAnotherProducerWritesTheDocumentedFormat(t *testing.T) {
	needsTool(t, "kcat", "kcat", "-V")
	t.Parallel()
	brokers, prefix := testkafka.Brokers(t), testkafka.Name()
	for _, suffix := range []string{".events", ".control"} {
		testkafka.MakeTopic(t, brokers, prefix+suffix, int32(1+2*strings.Count(suffix, "events")), map[string]string{"retention.ms": "-1"})
	}
	page, err := os.ReadFile(testenv.Repository(t, "docs", "log-format.md"))
	if err != nil {
		t.Fatal(err)
	}
	example := string(regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)[1])
	produce := func(script string) {
		wantExit(t, exec.Command("sh", "-ec", strings.NewReplacer("localhost:9092", brokers, "billing.", prefix+".").Replace(script)), 0)
	}
	l := onKafka(t, brokers, "--kafka-prefix", prefix)
	produce(example)
	produce(example) // as after a restart
	l.run(t, ingestTickets(fileWith(t, "tickets.csv", smallHistory))...)
	wantParts(t, l.run(t, "status"), "8 events", "open history")
	const invoices = "select id, amount, state, typeof(due) from invoice"
	for _, build := range []string{"infer", "backfill"} {
		l.run(t, build)
		wantText(t, "the invoices", l.csv(t, invoices), "INV-1,120.50,paid,TIMESTAMP WITH TIME ZONE")
	}

	produce(`printf '%s\n' 'not JSON' '{"format":1,"source":"typo","position":1}' | kcat -P -b localhost:9092 -t billing.events -p 1`)
	wantExit(t, l.command("infer"), exitInput, "of partition 1 of the topic "+prefix+".events can't be read: it is not a JSON object")
	wantParts(t, l.run(t, "withdraw", "--unreadable"), "set aside: 2")
	wantParts(t, l.run(t, "purge", "invoice", "INV-2"), "2 rows")
	wantParts(t, l.run(t, "withdraw", "erp"), "Withdrew 2 events")
	produce(example)
	l.run(t, "infer")
	if status := l.status(t); status.Events != 6 || status.Sources[1].Name != "erp" {
		t.Errorf("declared anew, with a record purged: %+v", status)
	}
}
