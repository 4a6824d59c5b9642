// Package broker talks to Kafka through kafka-go, with bounded retries, and with none of that library's
// defaults that lose data.
package broker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"holdout/schemas"
)

// The variables that hold SASL's credentials.
const (
	UserVariable     = "HOLDOUT_KAFKA_USER"
	PasswordVariable = "HOLDOUT_KAFKA_PASSWORD"
)

// DefaultPartitions is how many partitions a topic of events gets unless the user chooses.
const DefaultPartitions = 6

// Config says how to reach a cluster and how to make topics on it. Only Brokers is required.
type Config struct {
	// Brokers are host:port.
	Brokers []string
	// TLS is implied by any of the PEM files. Without CAFile the system's authorities are trusted.
	TLS                       bool
	CAFile, CertFile, KeyFile string
	// SASL is plain, scram-sha-256 or scram-sha-512.
	SASL, User, Password string

	// Prefix is the one that the user named. A workspace remembers its own, so this is often empty.
	Prefix string
	// Partitions and Replicas are for new topics. No Replicas means the cluster's default.
	Partitions, Replicas int
	// Compression is zstd (the default), lz4, snappy, gzip or none.
	Compression string

	// Patience bounds the retries of one request: by default 10 s until a broker has answered, then 60 s.
	Patience time.Duration
	// Session is how long a group waits for a silent member; 10 s by default.
	Session time.Duration
	// Notef, if set, is told of retries and of checks that could not be made.
	Notef func(format string, args ...any)
}

var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,199}$`)

func badConfig(advice, format string, args ...any) error {
	return &schemas.InputError{Cause: fmt.Sprintf(format, args...), Advice: advice}
}

func (c *Config) check() error {
	if len(c.Brokers) == 0 {
		return badConfig("give --kafka HOST:PORT", "no Kafka broker is named")
	}
	for _, address := range c.Brokers {
		if strings.Contains(address, "@") { // what stands before it may be a password, so it isn't repeated
			return badConfig("give HOST:PORT, and credentials in "+UserVariable+" and "+PasswordVariable, "a broker's address holds an @")
		}
		host, port, err := net.SplitHostPort(address)
		if n, _ := strconv.ParseUint(port, 10, 64); err != nil || host == "" || n == 0 || n > 65535 {
			return badConfig("write it like localhost:9092, with commas between several", "%q is not a broker's address", address)
		}
	}
	switch {
	case c.Partitions < 0 || c.Partitions > 10_000:
		return badConfig("give 1 to 10000", "a topic can't have %d partitions", c.Partitions)
	case c.Replicas < 0 || c.Replicas > 1000:
		return badConfig("give at most the number of brokers", "a topic can't have %d replicas", c.Replicas)
	case c.Patience < 0 || c.Session < 0:
		return badConfig("give one like 30s", "a Kafka timeout can't be negative")
	case c.Prefix != "":
		return CheckPrefix(c.Prefix)
	}
	return nil
}

// CheckPrefix refuses what Kafka would refuse as the start of a topic's name.
func CheckPrefix(prefix string) error {
	if !prefixPattern.MatchString(prefix) {
		return badConfig("use up to 200 letters, digits, dots, dashes and underscores", "%q can't start a topic's name", prefix)
	}
	return nil
}

func (c *Config) compression() (codec kafka.Compression, err error) {
	name := strings.ToLower(cmp.Or(c.Compression, "zstd"))
	if codec.UnmarshalText([]byte(name)) != nil {
		return 0, badConfig("give zstd, lz4, snappy, gzip or none", "%q is not a compression that Kafka has", c.Compression)
	}
	return codec, nil
}

func (c *Config) tlsConfig() (*tls.Config, error) {
	if !c.TLS && c.CAFile == "" && c.CertFile == "" && c.KeyFile == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, badConfig("", "the brokers' certificate authority can't be read: %v", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, &schemas.InputError{File: c.CAFile, Cause: "this holds no certificate", Advice: "give a PEM file"}
		}
	}
	if c.CertFile != "" || c.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(c.CertFile, cmp.Or(c.KeyFile, c.CertFile))
		if err != nil {
			return nil, badConfig("give --kafka-cert and --kafka-key as PEM files", "the client's certificate can't be used: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (c *Config) mechanism() (sasl.Mechanism, error) {
	name := strings.ToLower(c.SASL)
	algorithm, isSCRAM := map[string]scram.Algorithm{"scram-sha-256": scram.SHA256, "scram-sha-512": scram.SHA512}[name]
	switch {
	case name == "":
		return nil, nil
	case !isSCRAM && name != "plain":
		return nil, badConfig("give plain, scram-sha-256 or scram-sha-512", "%q is not a SASL mechanism that Holdout has", c.SASL)
	case c.User == "" || c.Password == "":
		return nil, badConfig("set "+UserVariable+" and "+PasswordVariable, "SASL needs a user and a password")
	case !isSCRAM:
		return plain.Mechanism{Username: c.User, Password: c.Password}, nil
	}
	mechanism, err := scram.Mechanism(algorithm, c.User, c.Password)
	if err != nil { // whose text quotes the password
		return nil, badConfig("check "+UserVariable+" and "+PasswordVariable, "the user or the password has a character that SCRAM forbids")
	}
	return mechanism, nil
}
