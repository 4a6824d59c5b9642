package main

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"holdout/internal/practice/crm"
	"holdout/internal/testenv/testkafka"
)

var composeFile = filepath.Join("..", "..", "docker-compose.yml")

func TestComposeFileIsValid(t *testing.T) {
	t.Parallel()
	needsTool(t, "docker-compose", "docker-compose", "version")
	out, err := exec.Command("docker-compose", "--file", composeFile, "config", "--format", "json").Output()
	var config struct {
		Services map[string]struct {
			Environment map[string]string
			Build       struct{ Context, Dockerfile string }
			Ports       []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	if err != nil || json.Unmarshal(out, &config) != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, service := range config.Services {
		for _, port := range service.Ports {
			wantText(t, "the address of "+name, port.HostIP, "127.0.0.1")
		}
		if _, err := os.Stat(filepath.Join(service.Build.Context, service.Build.Dockerfile)); name != "kafka" && err != nil {
			t.Error(err)
		}
	}
	wantText(t, "Kafka's roles", config.Services["kafka"].Environment["KAFKA_PROCESS_ROLES"], "broker,controller")
}

// composeCommand is a command line, or a program with its arguments.
type composeCommand []string

func (c *composeCommand) UnmarshalYAML(read func(any) error) error {
	if read((*[]string)(c)) == nil {
		return nil
	}
	var line string
	err := read(&line)
	*c = []string{"sh", "-c", "exec " + line}
	return err
}

type composeService struct {
	Command     composeCommand
	DependsOn   map[string]struct{ Condition string } `yaml:"depends_on"`
	Healthcheck struct{ Test composeCommand }
}

// nativeCompose runs the services as processes, on loopback, with one folder for their volume.
type nativeCompose struct {
	*testing.T
	Services map[string]composeService
	dir      string
	rewrite  *strings.Replacer
	started  map[string]*daemon
}

func newNativeCompose(t *testing.T) *nativeCompose {
	data, err := os.ReadFile(composeFile)
	var file struct{ Services map[string]composeService }
	if err == nil {
		err = yaml.Unmarshal(data, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	pairs := []string{"kafka:19092", testkafka.Brokers(t), "--kafka-prefix practice", "--kafka-prefix " + testkafka.Name()}
	for name, port := range map[string]string{"crm": "8600", "recorder": "8700", "watcher": "8710"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		free := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
		pairs = append(pairs, name+":"+port, "127.0.0.1:"+free, "0.0.0.0:"+port, "127.0.0.1:"+free, name+"/"+port, "127.0.0.1/"+free)
	}
	return &nativeCompose{T: t, Services: file.Services, dir: t.TempDir(), rewrite: strings.NewReplacer(pairs...), started: map[string]*daemon{}}
}

// unrewritten finds an address that would lead off the test's own servers.
var unrewritten = regexp.MustCompile(`0\.0\.0\.0|(://|/dev/tcp/|--kafka )[a-z]`)

func (c *nativeCompose) command(words composeCommand) *exec.Cmd {
	var args []string
	for _, word := range words {
		if unrewritten.MatchString(c.rewrite.Replace(word)) {
			c.Fatalf("%q has an address that the test doesn't know", word)
		}
		if word != "CMD" {
			args = append(args, c.rewrite.Replace(word))
		}
	}
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Env = c.dir, append(os.Environ(), "RATE=120", "WINDOW=1s", "no_proxy=127.0.0.1")
	return command
}

// up starts a service once those that it depends on are as it asks. The test's broker stands for Kafka.
func (c *nativeCompose) up(name string) *daemon {
	if c.started[name] != nil {
		return c.started[name]
	}
	for other, needs := range c.Services[name].DependsOn {
		switch {
		case other == "kafka":
		case needs.Condition == "service_healthy":
			c.healthy(other)
		default:
			d := c.up(other)
			if <-d.ended; d.err != nil {
				c.Fatalf("%s: %v\n%s", other, d.err, d)
			}
		}
	}
	c.started[name] = startDaemon(c.T, c.command(c.Services[name].Command))
	return c.started[name]
}

func (c *nativeCompose) healthy(name string) *daemon {
	d := c.up(name)
	d.await(c.T, name+" is healthy", func() bool { return c.command(c.Services[name].Healthcheck.Test).Run() == nil })
	return d
}

func (c *nativeCompose) setDefaultStage(stage string) {
	request, _ := http.NewRequest(http.MethodPatch, c.rewrite.Replace("http://crm:8600/settings"), strings.NewReader(`{"default_stage":"`+stage+`"}`))
	request.Header.Set("Authorization", "Bearer "+crm.Token)
	answer, err := http.DefaultClient.Do(request)
	if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusOK {
		c.Fatalf("%+v, %v", answer, err)
	}
}

func TestComposeCommandsWatchAnAPIDrift(t *testing.T) {
	t.Parallel()
	needsTool(t, "curl", "curl", "--version")
	c := newNativeCompose(t)
	watcher := c.healthy("watcher")
	for name := range c.Services {
		if name != "kafka" {
			c.up(name)
		}
	}
	metrics := c.rewrite.Replace("http://watcher:8710/metrics")
	created := regexp.MustCompile(`events_total\{operation="POST /api/v1/contacts",result="matched"\} \d{2,}\n`)
	watcher.await(t, "live calls", func() bool { return created.MatchString(pageAt(metrics)) })
	if strings.Contains(watcher.String(), "Fidelity") {
		t.Fatalf("the unchanged system raised an alert:\n%s", watcher)
	}
	c.setDefaultStage("prospect")
	wantText(t, "the alert", watcher.awaitOutput(t, "Fidelity fell: (.*)\n")[1], "data.stage in POST /api/v1/contacts")
	c.setDefaultStage("lead")
	watcher.awaitOutput(t, "Fidelity recovered: data.stage in POST /api/v1/contacts\n")
	for _, name := range []string{"traffic", "recorder", "watcher", "crm"} {
		c.started[name].stop(t)
	}
	wantParts(t, watcher.String(), "Alerts raised: 1.")
}
