package pipelines

import "holdout/internal/broker"

// Kafka is a client of the brokers that hold a log. [NewKafka] makes one.
type Kafka broker.Client

// KafkaOptions are the flags --kafka, --kafka-prefix and so on, which docs/kafka.md describes.
type KafkaOptions struct {
	// Brokers are host:port.
	Brokers []string
	// Prefix starts the names of the system's topics. By default it is the workspace's own, made up on first use.
	Prefix string
	// Partitions and Replicas are for new topics. Zero means the default.
	Partitions, Replicas int
	// TLS is implied by any of the PEM files. Without CAFile the system's authorities are trusted.
	TLS                       bool
	CAFile, CertFile, KeyFile string
	// SASL is plain, scram-sha-256 or scram-sha-512.
	SASL, User, Password string
}

// NewKafka checks the options, and connects to nothing yet.
func NewKafka(o KafkaOptions) (*Kafka, error) {
	client, err := broker.New(broker.Config{
		Brokers: o.Brokers, Prefix: o.Prefix, Partitions: o.Partitions, Replicas: o.Replicas,
		TLS: o.TLS, CAFile: o.CAFile, CertFile: o.CertFile, KeyFile: o.KeyFile, SASL: o.SASL, User: o.User, Password: o.Password,
	})
	return (*Kafka)(client), err
}

// Close drops the connections that are not in use.
func (k *Kafka) Close() { (*broker.Client)(k).Close() }
