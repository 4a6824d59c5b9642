package commands

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"holdout/internal/probe/resultlog"
	"holdout/internal/purged"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas/value"
)

// purgeProbes takes the records out of the stream of probe results, from which a warehouse would load them again.
func (p *purge) purgeProbes(ctx context.Context) error {
	log, topic, err := p.probesIfAny(ctx, p.w)
	if err != nil || log == nil {
		return err
	}
	traces := p.traces()
	if p.result.ProbeResults, err = log.Purge(ctx, traces.inFreeText); p.result.ProbeResults > 0 {
		p.result.ProbesTopic = topic
	}
	return err
}

// probesIfAny makes no topic: it gives no log if Kafka has none. A local log has no topic's name.
func (e Env) probesIfAny(ctx context.Context, w *workspace.Workspace) (log resultlog.Log, topic string, err error) {
	if e.Kafka != nil {
		prefix, err := e.KnownPrefix(w)
		if err != nil || prefix == "" {
			return nil, "", err
		}
		topic = probesTopic(prefix)
		if partitions, err := e.Kafka.Partitions(ctx, topic); partitions == 0 {
			return nil, "", err
		}
	}
	store, err := e.probeStore(ctx, w)
	if err != nil {
		return nil, "", err
	}
	return store.Log, topic, nil
}

// dropRounds deletes the plans of a hub's ended rounds whose prompts or facts name a record, and gives their paths.
func (t *traces) dropRounds(w *workspace.Workspace) (dropped []string, err error) {
	files, _ := os.ReadDir(w.Path("hub", "ended")) // a missing folder has none
	for _, file := range files {
		path := filepath.Join(w.Path("hub", "ended"), file.Name())
		data, err := workspace.ReadIfThere(path)
		if err != nil {
			return nil, err
		}
		plan, _ := value.ParseJSON(data) // a damaged one is still searched as a file
		named := false
		purged.Texts(plan.Get("round").Get("entries"), "", func(name, text string) { named = named || t.in(text) || name != "url" && t.inFreeText(text) })
		if named {
			if err := os.Remove(path); err != nil {
				return nil, err
			}
			dropped = append(dropped, path)
		}
	}
	return dropped, nil
}

// MoveLog copies a Kafka log and its probe results, without what was purged or withdrawn, to another prefix.
func (e Env) MoveLog(ctx context.Context, prefix string) (*site.Move, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	old, topic, err := e.probesIfAny(ctx, w)
	if err != nil {
		return nil, err
	}
	move, err := e.Env.MoveLog(ctx, prefix)
	if err != nil || topic == "" {
		return move, err
	}
	move.Old = append(move.Old, topic)
	store, err := e.probeStore(ctx, w)
	if err == nil {
		err = resultlog.Copy(ctx, old, store.Log)
	}
	if err != nil {
		return nil, fmt.Errorf("the events have moved to %s, but the probe results in %s have not; the warehouse keeps those that it has: %w", prefix, topic, err)
	}
	return move, nil
}
