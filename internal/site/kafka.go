package site

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"holdout/internal/broker"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	bindingFile   = "kafka.json"
	bindingFormat = 1
)

// bound is the workspace's memory of its log on Kafka.
type bound struct {
	Format int    `json:"format"`
	Prefix string `json:"prefix"`
	// Log tells the log from any other with its prefix. It is empty until the log has an entry.
	Log string `json:"log,omitempty"`
	// Brokers are only for messages: addresses change, and the cluster stays.
	Brokers string `json:"brokers"`
}

// readBound gives an empty one for a workspace that has not been used with Kafka.
func readBound(w *workspace.Workspace) (b bound, err error) {
	data, err := workspace.ReadIfThere(w.Path(bindingFile))
	switch {
	case data == nil:
		return b, err
	case json.Unmarshal(data, &b) != nil || b.Format < 1 || b.Prefix == "":
		return b, &schemas.InputError{File: w.Path(bindingFile), Cause: "this file names no log", Advice: "delete it, and give --kafka-prefix once"}
	case b.Format > bindingFormat:
		return b, &schemas.InputError{File: w.Path(bindingFile), Cause: "this file is from a newer release", Advice: "upgrade Holdout"}
	}
	return b, nil
}

// checkLocal refuses to take a workspace whose log is on Kafka for an empty one.
func checkLocal(w *workspace.Workspace) error {
	b, err := readBound(w)
	if err != nil || b.Prefix == "" {
		return err
	}
	advice := "give --kafka " + b.Brokers
	if b.Log == "" {
		advice += ", or, if nothing has been ingested there, delete " + w.Path(bindingFile)
	}
	return &schemas.InputError{File: w.Path(), Cause: fmt.Sprintf("this workspace's log is on Kafka, under the prefix %s", b.Prefix), Advice: advice}
}

// binding ties a workspace to one log on Kafka. It reads its file each time, since a command that held the
// lock first may have written it.
type binding struct {
	env   Env
	w     *workspace.Workspace
	noted sync.Once
}

func (b *binding) Prefix(making bool) (string, error) {
	if _, err := os.Stat(b.w.Path(workspace.LogDir, "manifest.json")); err == nil {
		return "", &schemas.InputError{File: b.w.Path(), Cause: "this workspace has a local log", Advice: "leave out --kafka, or name another workspace with --dir"}
	}
	have, err := readBound(b.w)
	named := b.env.Kafka.Config().Prefix
	switch {
	case err != nil:
		return "", err
	case named != "" && have.Log != "" && named != have.Prefix:
		return "", &schemas.InputError{
			File: b.w.Path(), Cause: fmt.Sprintf("this workspace's log has the prefix %s, not %s", have.Prefix, named),
			Advice: "leave out --kafka-prefix, or name another workspace with --dir",
		}
	case named != "" || have.Prefix != "" || !making:
		return cmp.Or(named, have.Prefix), nil
	}
	fresh := bound{Format: bindingFormat, Prefix: inventPrefix(b.w.Path()), Brokers: b.env.Kafka.String()}
	err = workspace.CreateFile(b.w.Path(bindingFile), fresh.text())
	if errors.Is(err, fs.ErrExist) {
		return b.Prefix(false)
	}
	if err == nil {
		b.env.Notef("This workspace's topics have the prefix %s. Give --kafka-prefix %[1]s to use its log from another.", fresh.Prefix)
	}
	return fresh.Prefix, err
}

func (b bound) text() []byte {
	data, _ := json.Marshal(b) // it has only texts and a number
	return append(data, '\n')
}

var notInPrefix = regexp.MustCompile(`[^a-z0-9]+`)

// inventPrefix is random, since the workspaces of different systems often have the same name.
func inventPrefix(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = strings.TrimSuffix(abs, string(filepath.Separator)+".holdout")
	}
	name := filepath.Base(dir)
	return notInPrefix.ReplaceAllString(strings.ToLower(fmt.Sprintf("holdout-%.30s-%s", name, rand.Text()[:8])), "-")
}

func (b *binding) Found(prefix, id string) error {
	have, err := readBound(b.w)
	switch {
	case err != nil || have.Log == id && id != "":
		return err
	case have.Log != "":
		cause := fmt.Sprintf("Kafka at %s has no log with the prefix %s", b.env.Kafka, prefix)
		if id != "" {
			cause = fmt.Sprintf("the log with the prefix %s at %s is not the one that this workspace knows", prefix, b.env.Kafka)
		}
		return &schemas.InputError{
			File: b.w.Path(), Cause: cause,
			Advice: fmt.Sprintf("its log was at %s; if those topics were deleted or made anew, use a new workspace", have.Brokers),
		}
	case id == "":
		if b.env.Kafka.Config().Prefix != "" {
			b.noted.Do(func() { b.env.Notef("Kafka at %s has no log with the prefix %s yet.", b.env.Kafka, prefix) })
		}
		return nil
	case !b.w.Exists(): // a command that only reads leaves no workspace behind
		return nil
	}
	return workspace.WriteBytes(b.w.Path(bindingFile), bound{bindingFormat, prefix, id, b.env.Kafka.String()}.text())
}

// KafkaPrefix starts the names of this system's topics and groups. A workspace that has none gets one.
func (e Env) KafkaPrefix() (string, error) {
	if e.Kafka == nil {
		return "", &schemas.InputError{Cause: "this needs Kafka", Advice: "name its brokers with --kafka"}
	}
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return "", err
	}
	return (&binding{env: e, w: w}).Prefix(true)
}

// KnownPrefix gives "" if the workspace has no prefix yet.
func (e Env) KnownPrefix(w *workspace.Workspace) (string, error) {
	return (&binding{env: e, w: w}).Prefix(false)
}

// EventsTopic gives "" for a local log, or one that has no topics yet.
func (e Env) EventsTopic(w *workspace.Workspace) (string, error) {
	if e.Kafka == nil {
		return "", nil
	}
	prefix, err := e.KnownPrefix(w)
	if prefix == "" {
		return "", err
	}
	return broker.EventsTopic(prefix), err
}

// ShareLog is broker's Share for the log's events, whose partitions are those of its Extent. The group's
// name is the prefix, a dot and name.
func (e Env) ShareLog(ctx context.Context, name string, work broker.Work) error {
	prefix, err := e.KafkaPrefix()
	if err != nil {
		return err
	}
	return e.Kafka.Share(ctx, prefix+"."+name, broker.EventsTopic(prefix), work)
}
