package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"holdout/internal/broker"
	"holdout/schemas"
)

// kafkaFlags are --kafka and its relatives. Each has a variable: HOLDOUT_KAFKA_PREFIX for --kafka-prefix.
type kafkaFlags struct {
	set     *pflag.FlagSet
	brokers string
	config  broker.Config
}

func (k *kafkaFlags) add(to *pflag.FlagSet) {
	f, c := pflag.NewFlagSet("kafka", pflag.ContinueOnError), &k.config
	f.StringVar(&k.brokers, "kafka", "", "keep the log on Kafka, at these `brokers` (HOST:PORT,...); 'holdout help kafka' has more flags")
	f.StringVar(&c.Prefix, "kafka-prefix", "", "the `name` that starts this system's topics (default: the workspace's own, made up on first use)")
	f.IntVar(&c.Partitions, "kafka-partitions", broker.DefaultPartitions, "the `number` of partitions of a new log")
	f.IntVar(&c.Replicas, "kafka-replicas", 0, "the `number` of replicas of new topics (default: the cluster's)")
	f.StringVar(&c.Compression, "kafka-compression", "zstd", "the `codec`: zstd, lz4, snappy, gzip or none")
	f.BoolVar(&c.TLS, "kafka-tls", false, "connect with TLS, trusting the system's authorities")
	f.StringVar(&c.CAFile, "kafka-ca", "", "connect with TLS, trusting the authority in this PEM `file`")
	f.StringVar(&c.CertFile, "kafka-cert", "", "the client's certificate, a PEM `file`")
	f.StringVar(&c.KeyFile, "kafka-key", "", "the client's private key, a PEM `file`")
	f.StringVar(&c.SASL, "kafka-sasl", "", "log in by this `mechanism`: plain, scram-sha-256 or scram-sha-512")
	f.DurationVar(&c.Patience, "kafka-timeout", 0, "how long to retry a request (default: 10s until a broker has answered, then 1m)")
	f.DurationVar(&c.Session, "kafka-session", 0, "how long a group of workers waits for a silent member (default 10s)")
	f.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "kafka" })
	k.set = f
	to.AddFlagSet(f)
}

func (k *kafkaFlags) help() string {
	shown := pflag.NewFlagSet("kafka", pflag.ContinueOnError)
	k.set.VisitAll(func(flag *pflag.Flag) {
		visible := *flag
		visible.Hidden = false
		visible.Usage, _, _ = strings.Cut(flag.Usage, "; ")
		shown.AddFlag(&visible)
	})
	return "With --kafka, every command keeps its log on Kafka, and gives the same results as on the local log.\n\n" + shown.FlagUsages() +
		"\nEach flag has a variable, such as HOLDOUT_KAFKA and HOLDOUT_KAFKA_PREFIX. SASL's user and password come\nonly from " +
		broker.UserVariable + " and " + broker.PasswordVariable + ".\n\nExamples:\n" +
		"  holdout --kafka localhost:9092 ingest history.csv\n" +
		"  holdout --kafka kafka1:9093,kafka2:9093 --kafka-prefix helpdesk --kafka-tls --kafka-sasl scram-sha-512 infer"
}

// client gives nil if the log is local.
func (k *kafkaFlags) client(g *globals) (_ *broker.Client, err error) {
	given := ""
	k.set.VisitAll(func(flag *pflag.Flag) {
		variable := "HOLDOUT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if text := os.Getenv(variable); flag.Changed && flag.Name != "kafka" {
			given = cmp.Or(given, flag.Name)
		} else if !flag.Changed && text != "" && flag.Value.Set(text) != nil {
			err = &schemas.InputError{Cause: fmt.Sprintf("%s=%q is not a value for --%s", variable, text, flag.Name), Advice: "see `holdout help kafka`"}
		}
	})
	switch {
	case err != nil:
		return nil, err
	case k.brokers == "" && given != "":
		return nil, &schemas.InputError{Cause: "--" + given + " has no effect without --kafka", Advice: "name the brokers"}
	case k.brokers == "":
		return nil, nil
	case k.config.Partitions == 0:
		return nil, &schemas.InputError{Cause: "a topic can't have 0 partitions", Advice: "give 1 or more"}
	}
	config := k.config
	config.Brokers = strings.Fields(strings.ReplaceAll(k.brokers, ",", " "))
	config.User, config.Password = os.Getenv(broker.UserVariable), os.Getenv(broker.PasswordVariable)
	config.Notef = func(format string, args ...any) { fmt.Fprintln(g.stderr, safe(fmt.Sprintf(format, args...))) }
	return broker.New(config)
}
