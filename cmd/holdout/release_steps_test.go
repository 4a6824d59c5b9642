package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kgo"

	"holdout/internal/broker"
	"holdout/internal/testenv/testkafka"
	"holdout/schemas/value"
)

// releaseScript sets up a script of testdata/releases. It has $BROKERS, a $PREFIX of its own, exits, and:
//
//	start NAME READY ARG...          starts holdout, waits for output that matches READY, and sets NAME to its group
//	output NAME PATTERN              sets NAME from more of that output
//	end                              stops all that was started, and demands a clean end
//	call METHOD URL [TOKEN [BODY]]   prints the answer's status and body
//	promise NAME [status]            notes the members of the JSON in the last stdout, or of a call's answer with its status
//	promises kept                    holds those notes against promise-answers.txt
//	keep NAME PATTERN FILE           sets NAME to the pattern's group in a file, or in stdout
//	swap GLOB PATTERN TEXT           replaces a pattern in the one file that matches
//	topics save|load FILE SUFFIX...  copies all messages of the topics $PREFIX.SUFFIX to a file, or back
//	topics raise SUFFIX OLD NEW      adds the topic's first message again, with that text replaced
//
// Scripts of past releases use these, so they may be added to but not changed.
func releaseScript(file string, setup func(*testscript.Env) error) testscript.Params {
	steps := map[string]func(*testscript.TestScript, bool, []string){"exits": exits}
	for name, step := range map[string]func(*releaseSteps, []string){
		"start": (*releaseSteps).start, "end": (*releaseSteps).stop, "call": (*releaseSteps).call,
		"keep": (*releaseSteps).keep, "swap": (*releaseSteps).swap, "topics": (*releaseSteps).topics,
		"output": (*releaseSteps).output, "promise": (*releaseSteps).promise, "promises": (*releaseSteps).promisesKept,
	} {
		steps[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s takes no !", name)
			}
			s := ts.Value(releaseStepsKey{}).(*releaseSteps)
			s.ts = ts
			step(s, args)
		}
	}
	return testscript.Params{Files: []string{file}, Cmds: steps, Setup: func(env *testscript.Env) error {
		s := &releaseSteps{t: env.T().(testing.TB), dir: filepath.Dir(file)}
		env.Values[releaseStepsKey{}] = s
		env.Setenv("BROKERS", testkafka.Brokers(s.t))
		env.Setenv("PREFIX", testkafka.Name())
		return setup(env)
	}}
}

type releaseStepsKey struct{}

type releaseSteps struct {
	t        testing.TB
	ts       *testscript.TestScript
	dir      string
	started  []*daemon
	promised []string
}

func (s *releaseSteps) start(args []string) {
	command := exec.Command("holdout", args[2:]...)
	command.Dir, command.Env = s.ts.MkAbs("."), []string{"PATH=" + s.ts.Getenv("PATH"), "HOLDOUT_SECRET_KEY=" + s.ts.Getenv("HOLDOUT_SECRET_KEY")}
	s.started = append(s.started, startDaemon(s.t, command))
	s.output(args)
}

func (s *releaseSteps) output(args []string) {
	s.ts.Setenv(args[0], s.started[len(s.started)-1].awaitOutput(s.t, args[1])[1])
}

func (s *releaseSteps) stop([]string) {
	for ; len(s.started) > 0; s.started = s.started[:len(s.started)-1] {
		s.started[len(s.started)-1].stop(s.t)
	}
}

func (s *releaseSteps) call(args []string) {
	args = append(args, "", "")
	request, err := http.NewRequestWithContext(s.t.Context(), args[0], args[1], strings.NewReader(args[3]))
	s.ts.Check(err)
	if args[2] != "" {
		request.Header.Set("Authorization", "Bearer "+args[2])
	}
	if args[3] != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	answer, err := http.DefaultClient.Do(request)
	s.ts.Check(err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	s.ts.Check(err)
	fmt.Fprintf(s.ts.Stdout(), "%d %s\n", answer.StatusCode, body)
}

var answered = regexp.MustCompile(`^(\d{3}) `)

func (s *releaseSteps) promise(args []string) {
	name, text := "json "+args[0], s.ts.ReadFile("stdout")
	if status := answered.FindStringSubmatch(text); status != nil {
		name, text = "route "+args[0], text[len(status[0]):]
		if s.promised = append(s.promised, name+" answers "+status[1]); status[1][0] != '2' {
			s.ts.Fatalf("%s answers %s", name, status[1])
		}
		if len(args) > 1 || !json.Valid([]byte(text)) {
			return
		}
	}
	for documents := json.NewDecoder(strings.NewReader(text)); documents.More(); {
		var document json.RawMessage
		s.ts.Check(documents.Decode(&document))
		v, err := value.ParseJSON(document)
		s.ts.Check(err)
		s.noteMembers(name+" ", v)
	}
}

func (s *releaseSteps) noteMembers(path string, v value.V) {
	names := v.Names()
	for i, item := range v.Items() {
		if names == nil {
			s.noteMembers(path+"[]", item)
		} else if path := path + "." + names[i]; plainName.MatchString(names[i]) {
			s.promised = append(s.promised, path)
			s.noteMembers(path, item)
		}
	}
}

// plainName tells a member's name from a key that is data, such as a route.
var plainName = regexp.MustCompile(`^[a-z_]+$`)

func (s *releaseSteps) promisesKept([]string) {
	keepsPromise(s.t, filepath.Join(s.dir, "promise-answers.txt"), s.promised)
}

func (s *releaseSteps) keep(args []string) {
	found := regexp.MustCompile(args[1]).FindStringSubmatch(s.ts.ReadFile(args[2]))
	if found == nil {
		s.ts.Fatalf("no match for %#q in %s", args[1], args[2])
	}
	s.ts.Setenv(args[0], found[1])
}

func (s *releaseSteps) swap(args []string) {
	files, _ := fs.Glob(os.DirFS(s.ts.MkAbs(".")), args[0])
	if len(files) != 1 {
		s.ts.Fatalf("%s matches %q", args[0], files)
	}
	text, pattern := s.ts.ReadFile(files[0]), regexp.MustCompile(args[1])
	if !pattern.MatchString(text) {
		s.ts.Fatalf("no match for %#q in %s", args[1], args[0])
	}
	s.ts.Check(os.WriteFile(s.ts.MkAbs(files[0]), []byte(pattern.ReplaceAllLiteralString(text, args[2])), 0o600))
}

// topicDump has each partition's messages, from offset 0.
type topicDump [][]dumpedMessage

type dumpedMessage struct {
	Time    time.Time          `json:"time"`
	Key     []byte             `json:"key"`
	Value   []byte             `json:"value"`
	Headers []kgo.RecordHeader `json:"headers,omitempty"`
}

// topics reads and writes with a client that shares no code with Holdout's.
func (s *releaseSteps) topics(args []string) {
	dumps, prefix := map[string]topicDump{}, s.ts.Getenv("PREFIX")+"."
	switch args[0] {
	case "load":
		s.ts.Check(json.Unmarshal([]byte(s.ts.ReadFile(args[1])), &dumps))
		for _, suffix := range args[2:] {
			testkafka.MakeTopic(s.t, s.ts.Getenv("BROKERS"), prefix+suffix, int32(len(dumps[suffix])), map[string]string{"retention.ms": "-1"})
			s.produce(prefix+suffix, dumps[suffix])
		}
	case "raise":
		first := s.dumpTopic(prefix + args[1])[0][0]
		first.Value = bytes.Replace(first.Value, []byte(args[2]), []byte(args[3]), 1)
		s.produce(prefix+args[1], topicDump{{first}})
	default:
		for _, suffix := range args[2:] {
			dumps[suffix] = s.dumpTopic(prefix + suffix)
		}
		data, err := json.MarshalIndent(dumps, "", " ")
		s.ts.Check(err)
		s.ts.Check(os.WriteFile(s.ts.MkAbs(args[1]), data, 0o600))
	}
}

func (s *releaseSteps) dumpTopic(topic string) topicDump {
	brokers := s.ts.Getenv("BROKERS")
	bounds, err := testkafka.Client(s.t, brokers, broker.Config{}).Bounds(s.t.Context(), topic)
	s.ts.Check(err)
	dump, client := make(topicDump, len(bounds)), testkafka.Franz(s.t, brokers, kgo.ConsumeTopics(topic))
	for partition := range bounds {
		for int64(len(dump[partition])) < bounds[partition].To {
			fetched := client.PollFetches(s.t.Context())
			s.ts.Check(fetched.Err())
			fetched.EachRecord(func(r *kgo.Record) {
				dump[r.Partition] = append(dump[r.Partition], dumpedMessage{r.Timestamp.UTC(), bytes.Clone(r.Key), bytes.Clone(r.Value), r.Headers})
			})
		}
	}
	return dump
}

func (s *releaseSteps) produce(topic string, dump topicDump) {
	var records []*kgo.Record
	for partition, messages := range dump {
		for _, m := range messages {
			records = append(records, &kgo.Record{Topic: topic, Partition: int32(partition), Timestamp: m.Time, Key: m.Key, Value: m.Value, Headers: m.Headers})
		}
	}
	client := testkafka.Franz(s.t, s.ts.Getenv("BROKERS"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	s.ts.Check(client.ProduceSync(s.t.Context(), records...).FirstErr())
}
