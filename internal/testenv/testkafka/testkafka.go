// Package testkafka gives tests a Kafka: a real one where there is one, and otherwise kfake.
package testkafka

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"holdout/internal/broker"
)

// BrokersVariable names running brokers that tests may share, as --kafka takes them.
const BrokersVariable = "HOLDOUT_TEST_KAFKA"

// Brokers gives those of BrokersVariable, or else a kfake cluster that ends with the test. Others may use
// the same brokers, so name topics and groups with Name.
func Brokers(t testing.TB) string {
	if brokers := os.Getenv(BrokersVariable); brokers != "" {
		return brokers
	}
	return strings.Join(Fake(t).ListenAddrs(), ",")
}

// Fake starts a kfake cluster of the test's own, into which it can inject faults.
func Fake(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(minSession)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}

// Name gives a prefix, topic or group that no other test has.
func Name() string { return "test-" + strings.ToLower(rand.Text()[:12]) }

// Client connects to brokers, or to config's if those are set, until the test ends.
func Client(t testing.TB, brokers string, config broker.Config) *broker.Client {
	t.Helper()
	if config.Brokers == nil {
		config.Brokers = strings.Split(brokers, ",")
	}
	client, err := broker.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}
