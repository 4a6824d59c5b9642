package testkafka

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"holdout/internal/testenv"
)

// minSession is the shortest session that test brokers allow a group, kfake and the script's alike.
const minSession = 500 * time.Millisecond

// The user of a secured broker.
const (
	User     = "holdout"
	Password = "test-password"
)

// Broker is one that a test may stop and start. It keeps its address and its data.
type Broker struct {
	Address string
	// SASL (plain and SCRAM, without TLS), TLS and CAFile are set by Secured.
	SASL, TLS, CAFile string

	start, stop func()
	running     bool
}

// Own starts a broker for this test alone: Apache Kafka if BrokersVariable is set, which takes several
// seconds of CPU for each start, and otherwise kfake.
func Own(t testing.TB) *Broker {
	t.Helper()
	if os.Getenv(BrokersVariable) != "" {
		return scripted(t, false)
	}
	return OwnFake(t)
}

// OwnFake is Own that always uses kfake.
func OwnFake(t testing.TB) *Broker {
	t.Helper()
	port, dir := freePort(t), t.TempDir()
	b := &Broker{Address: "127.0.0.1:" + port}
	number, _ := strconv.Atoi(port)
	var cluster *kfake.Cluster
	b.start = func() { cluster = Fake(t, kfake.Ports(number), kfake.DataDir(dir)) }
	b.stop = func() { cluster.Close() }
	b.Start()
	return b
}

// Secured starts Apache Kafka with listeners for SASL and TLS too. It skips the test unless BrokersVariable is set.
func Secured(t testing.TB) *Broker {
	t.Helper()
	if os.Getenv(BrokersVariable) == "" {
		t.Skipf("needs a real Kafka: start one with scripts/kafka.sh, and set %s to its address", BrokersVariable)
	}
	return scripted(t, true)
}

func scripted(t testing.TB, secured bool) *Broker {
	script, dir, port := testenv.Repository(t, "scripts", "kafka.sh"), t.TempDir(), freePort(t)
	b := &Broker{Address: "127.0.0.1:" + port}
	flags := []string{"--port", port, "--controller-port", freePort(t)}
	if secured {
		saslPort, tlsPort := freePort(t), freePort(t)
		b.SASL, b.TLS, b.CAFile = "127.0.0.1:"+saslPort, "127.0.0.1:"+tlsPort, filepath.Join(dir, "ca.pem")
		flags = append(flags, "--sasl-port", saslPort, "--tls-port", tlsPort)
	}
	run := func(args ...string) {
		command := exec.Command("bash", append([]string{script}, append(args, "--dir", dir)...)...)
		command.Env = append(os.Environ(), "HOLDOUT_KAFKA_USER="+User, "HOLDOUT_KAFKA_PASSWORD="+Password)
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("kafka.sh %s: %v\n%s", args[0], err, out)
		}
	}
	b.start = func() { run(append([]string{"start"}, flags...)...) }
	b.stop = func() { run("kill") }
	t.Cleanup(b.stop)
	b.Start()
	return b
}

// Start returns once the broker serves.
func (b *Broker) Start() {
	if !b.running {
		b.start()
		b.running = true
	}
}

// Stop ends the broker; a real one gets no time to tidy up.
func (b *Broker) Stop() {
	if b.running {
		b.stop()
		b.running = false
	}
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
