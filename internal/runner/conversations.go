package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"holdout/ingest"
	"holdout/internal/toollog"
	"holdout/schemas"
)

// labelled is a conversation under the name by which users and duties ask for it.
type labelled struct {
	*toollog.Conversation
	label string
}

// readConversations names each by its task, else its id, else its number. The repeats of a name get .2, .3 and so on.
func readConversations(file string) ([]labelled, error) {
	conversations, err := ingest.Conversations(file)
	if err != nil {
		return nil, err
	}
	var all []labelled
	repeats := map[string]int{}
	for i, c := range conversations {
		label := cmp.Or(c.Task, c.ID, strconv.Itoa(i+1))
		if repeats[label]++; repeats[label] > 1 {
			label += "." + strconv.Itoa(repeats[label])
		}
		all = append(all, labelled{c, label})
	}
	return all, nil
}

// taskLine starts the instructions of a duty that was made of a conversation.
const taskLine = "Task: "

var taskIn = regexp.MustCompile(`(?m)^` + taskLine + `(.+)$`)

// Play makes the calls of a recorded conversation on the tools at MCP_URL, whatever they answer. With no name it
// takes the file's only conversation, or the one that the instructions name. It gives the recorded agent's last message.
func (e Env) Play(ctx context.Context, file, name string, instructions io.Reader) (report string, err error) {
	all, err := readConversations(file)
	if err != nil {
		return "", err
	}
	client, err := connectTools(ctx, "")
	if err != nil {
		return "", err
	}
	defer client.Close()
	c, err := chooseConversation(all, name, instructions)
	if fault, ok := errors.AsType[*schemas.InputError](err); ok {
		fault.File = file
	}
	if err != nil {
		return "", err
	}
	for _, call := range c.Calls {
		// The recorded agent went on after an error too.
		if _, err := client.Call(ctx, call.Name, call.Arguments.AppendJSON(nil)); err != nil && client.Has(call.Name) {
			return "", fmt.Errorf("call %s: %w", call.Name, err)
		}
	}
	return c.Closing, nil
}

func chooseConversation(all []labelled, name string, instructions io.Reader) (labelled, error) {
	if name == "" && len(all) == 1 {
		return all[0], nil
	}
	advice := fmt.Sprintf("name one of its %d with --conversation, such as %q", len(all), all[0].label)
	if name == "" {
		text, err := io.ReadAll(instructions)
		if err != nil {
			return labelled{}, err
		}
		line := taskIn.FindSubmatch(text)
		if line == nil {
			return labelled{}, &schemas.InputError{Cause: "the instructions don't say which conversation to play", Advice: advice}
		}
		name = string(line[1])
	}
	for _, matches := range []func(labelled) bool{func(c labelled) bool { return c.label == name }, func(c labelled) bool { return c.ID == name }} {
		if at := slices.IndexFunc(all, matches); at >= 0 {
			return all[at], nil
		}
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(all) && all[0].Task == "" {
		return all[n-1], nil
	}
	return labelled{}, &schemas.InputError{Cause: fmt.Sprintf("the file has no conversation %q", name), Advice: advice}
}
