package resultlog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"holdout/internal/probe"
	"holdout/internal/workspace"
)

// Shows reports whether a text names a record that is being purged.
type Shows func(text string) bool

func (shows Shows) result(r *probe.Result) bool {
	return slices.ContainsFunc(append([]string{r.URL, r.Detail}, r.Answers...), func(text string) bool { return text != "" && shows(text) })
}

// blank takes all texts, since one turn may name the record that another speaks of. Outcomes and timings stay.
func blank(r *probe.Result) { r.URL, r.Detail, r.Answers = "", "", nil }

// Purge pads each line to its old length, so that the offsets which a warehouse has stored stay right.
func (l local) Purge(ctx context.Context, shows Shows) (changed int, err error) {
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	release, err := workspace.Hold(ctx, l.path+".lock")
	if err != nil {
		return 0, err
	}
	defer release()
	err = workspace.WriteFile(l.path, func(out io.Writer) error {
		for lines := bufio.NewReader(file); ; {
			line, err := lines.ReadBytes('\n')
			if errors.Is(err, io.EOF) { // nobody was told that a torn line was stored
				return nil
			} else if err != nil {
				return err
			}
			kept, err := purgeLine(line, shows)
			if err != nil {
				return err
			}
			if !bytes.Equal(kept, line) {
				changed++
			}
			if _, err := out.Write(kept); err != nil {
				return err
			}
		}
	})
	return changed, err
}

func purgeLine(line []byte, shows Shows) (kept []byte, err error) {
	var page Page
	switch err := page.add(line); {
	case err != nil:
		return nil, err
	case page.Damaged > 0 && !shows(string(line)), page.Damaged == 0 && !shows.result(&page.Results[0]):
		return line, nil
	case page.Damaged == 0:
		blank(&page.Results[0])
		kept, err = encode(&page.Results[0])
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(kept, bytes.Repeat([]byte(" "), max(0, len(line)-1-len(kept))), []byte("\n")), nil
}

// hiddenResults lists what a purge took from a topic, whose messages can't be changed.
type hiddenResults struct {
	Format  int      `json:"format"`
	Results []string `json:"results"`
}

func (k onKafka) hidden() (h hiddenResults, err error) {
	h.Format = format
	data, err := workspace.ReadIfThere(k.hiddenFile)
	if err == nil && data != nil {
		err = json.Unmarshal(data, &h)
	}
	if err == nil && h.Format != format {
		err = fmt.Errorf("it has format %d; upgrade Holdout", h.Format)
	}
	if err != nil {
		return h, fmt.Errorf("read the purged probe results in %s: %w", k.hiddenFile, err)
	}
	return h, nil
}

func (k onKafka) hide(results []probe.Result) error {
	h, err := k.hidden()
	for i := range results {
		if _, found := slices.BinarySearch(h.Results, results[i].ID); found {
			blank(&results[i])
		}
	}
	return err
}

func (k onKafka) Purge(ctx context.Context, shows Shows) (changed int, err error) {
	h, err := k.hidden()
	if err != nil {
		return 0, err
	}
	before := len(h.Results)
	err = eachPage(ctx, k, func(results []probe.Result) error {
		for i := range results {
			if shows.result(&results[i]) {
				h.Results = append(h.Results, results[i].ID)
			}
		}
		return nil
	})
	if err != nil || len(h.Results) == before {
		return 0, err
	}
	h.Results = slices.Compact(slices.Sorted(slices.Values(h.Results)))
	return len(h.Results) - before, workspace.WriteJSON(k.hiddenFile, h)
}

// Copy appends one log's results to another, without what was purged.
func Copy(ctx context.Context, from, to Log) error {
	return eachPage(ctx, from, func(results []probe.Result) error { return to.Append(ctx, results) })
}

func eachPage(ctx context.Context, log Log, each func([]probe.Result) error) error {
	for from := int64(0); ; {
		page, err := log.Read(ctx, from)
		if err == nil && len(page.Results) > 0 {
			err = each(page.Results)
		}
		if err != nil || !page.Full {
			return err
		}
		from = page.Next
	}
}
