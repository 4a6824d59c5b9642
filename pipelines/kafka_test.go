package pipelines_test

import (
	"errors"
	"strings"
	"testing"

	"holdout/ingest"
	"holdout/internal/testenv/testkafka"
	"holdout/pipelines"
	"holdout/schemas"
)

func TestASecondWorkspaceInfersFromTheLogOnKafka(t *testing.T) {
	t.Parallel()
	kafka, err := pipelines.NewKafka(pipelines.KafkaOptions{Brokers: strings.Split(testkafka.Brokers(t), ","), Prefix: testkafka.Name()})
	if err != nil {
		t.Fatal(err)
	}
	defer kafka.Close()
	writer, reader := pipelines.Env{Dir: t.TempDir(), Kafka: kafka}, pipelines.Env{Dir: t.TempDir(), Kafka: kafka}
	if _, err := writer.Ingest(t.Context(), []string{"-"}, ingest.Options{Entity: "ticket", Stdin: strings.NewReader(history())}); err != nil {
		t.Fatal(err)
	}
	if inference, err := reader.Infer(t.Context(), pipelines.InferOptions{}); err != nil || inference.Learned != 300 {
		t.Errorf("got %+v and %v, want a model learned from 300 rows", inference, err)
	}
}

func TestBadKafkaOptionsAreAFaultInTheInput(t *testing.T) {
	t.Parallel()
	_, err := pipelines.NewKafka(pipelines.KafkaOptions{Brokers: []string{"127.0.0.1:9092"}, SASL: "guess"})
	if fault := new(*schemas.InputError); !errors.As(err, fault) {
		t.Errorf("got %v, want an InputError", err)
	}
}
