package pipelines

import (
	"context"
	"errors"

	"holdout/internal/broker"
)

// kafkaPrefix starts the names of this system's topics and groups. A workspace that has none gets one.
func (e Env) kafkaPrefix(context.Context) (string, error) {
	if e.Kafka == nil || e.Kafka.Config().Prefix == "" {
		return "", errors.New("the workspace has no prefix on Kafka")
	}
	return e.Kafka.Config().Prefix, nil
}

// shareLog is broker's Share for the log's events, whose partitions are those of its Extent. The group's
// name is the prefix, a dot and name.
func (e Env) shareLog(ctx context.Context, name string, work broker.Work) error {
	prefix, err := e.kafkaPrefix(ctx)
	if err != nil {
		return err
	}
	return e.Kafka.Share(ctx, prefix+"."+name, prefix+".events", work)
}
