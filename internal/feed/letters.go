package feed

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/zeebo/xxh3"

	"holdout/internal/broker"
	"holdout/internal/plain"
	"holdout/internal/workspace"
)

const (
	letterFormat = 1
	// maxCause keeps a letter far below any broker's limit.
	maxCause = 4096
)

// Letter tells of a message that couldn't be read. It doesn't quote it: what can't be parsed can't be rid of secrets.
type Letter struct {
	Format int `json:"format"`
	// ID is the same when the message is delivered again.
	ID string    `json:"id"`
	At time.Time `json:"at"`
	Place
	Bytes int    `json:"bytes"`
	Cause string `json:"cause"`
}

// NewLetter takes the feed's name, and a cause that holds no secret.
func NewLetter(feed string, m *Message, cause string) Letter {
	return Letter{
		Format: letterFormat, ID: fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprint(feed, " ", m.Position, " ", len(m.Value), " ", cause))),
		At: time.Now().UTC(), Place: m.Place, Bytes: len(m.Value), Cause: plain.Cut(cause, maxCause),
	}
}

// Letters keeps dead letters in a topic if it has a Client, and otherwise in a file of JSON lines.
type Letters struct {
	Client *broker.Client
	// Name is the topic or the file, which the first letter makes.
	Name string

	ids map[string]bool
}

// Add stores, durably, the letters that aren't there yet. The caller is the file's only writer.
func (l *Letters) Add(ctx context.Context, letters []Letter) error {
	if len(letters) == 0 {
		return nil
	}
	if l.ids == nil {
		ids := map[string]bool{}
		if err := l.each(ctx, func(letter Letter) { ids[letter.ID] = true }); err != nil {
			return err
		}
		l.ids = ids
	}
	var messages []broker.Message
	for _, letter := range letters {
		data, err := json.Marshal(letter)
		if err != nil {
			return err
		}
		if !l.ids[letter.ID] {
			messages = append(messages, broker.Message{Key: []byte(letter.ID), Value: data})
		}
	}
	if err := l.write(ctx, messages); err != nil {
		return fmt.Errorf("store dead letters in %s: %w", l.Name, err)
	}
	for _, letter := range letters {
		l.ids[letter.ID] = true
	}
	return nil
}

func (l *Letters) write(ctx context.Context, messages []broker.Message) error {
	if l.Client != nil {
		topic, err := l.Client.Ensure(ctx, l.Name, 1)
		if err != nil {
			return err
		}
		return l.Client.Send(ctx, topic, messages...)
	}
	var lines []byte
	for _, m := range messages {
		lines = append(append(lines, m.Value...), '\n')
	}
	return workspace.AppendLines(l.Name, 0o600, lines)
}

func (l *Letters) each(ctx context.Context, take func(Letter)) error {
	parse := func(data []byte) {
		if letter := (Letter{}); json.Unmarshal(data, &letter) == nil {
			take(letter)
		}
	}
	if l.Client == nil {
		return l.eachLine(parse)
	}
	bounds, err := l.bounds(ctx)
	for _, held := range bounds {
		for batch, err := range l.Client.Read(ctx, l.Name, held) {
			var messages []broker.Message
			if err == nil {
				messages, err = batch.Messages()
			}
			if err != nil {
				return err
			}
			for _, m := range messages {
				parse(m.Value)
			}
		}
	}
	return err
}

func (l *Letters) eachLine(take func([]byte)) error {
	file, err := os.Open(l.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		take(line)
	}
}

func (l *Letters) bounds(ctx context.Context) ([]broker.Range, error) {
	if n, err := l.Client.Partitions(ctx, l.Name); n == 0 {
		return nil, err
	}
	return l.Client.Bounds(ctx, l.Name)
}

// Count gives the number of letters that are stored.
func (l *Letters) Count(ctx context.Context) (n int64, err error) {
	if l.Client == nil {
		err = l.eachLine(func([]byte) { n++ })
		return n, err
	}
	bounds, err := l.bounds(ctx)
	for _, held := range bounds {
		n += held.To - held.From
	}
	return n, err
}
