#!/usr/bin/env bash
# Runs one Apache Kafka broker on loopback, in KRaft mode, for tests and trials. Needs Java 17 and, the
# first time, Maven.
set -euo pipefail

usage() {
  cat >&2 <<'END'
usage: kafka.sh start|stop|kill|restart|fetch [--dir DIR] [--port 9092] [--controller-port PORT+1]
                [--sasl-port PORT] [--tls-port PORT] [--heap 384m]

  start    prints the broker's address once it serves; DIR keeps data, settings, kafka.log and pid
  stop     shuts it down in good order; kill doesn't wait for that
  restart  stops it, and starts it with the same data; without port flags the ports stay as they were
  fetch    only downloads the jars, into HOLDOUT_KAFKA_JARS or the user's cache

--sasl-port takes PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512 from HOLDOUT_KAFKA_USER with HOLDOUT_KAFKA_PASSWORD,
which the broker keeps in DIR: use a throwaway. --tls-port has a self-signed certificate, DIR/ca.pem.
END
  exit 2
}

die() { echo "kafka.sh: $*" >&2; exit 1; }

version=4.1.1
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
jars=${HOLDOUT_KAFKA_JARS:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/holdout-kafka}/$version
dir=${TMPDIR:-/tmp}/holdout-kafka-$UID port='' controller_port='' sasl_port='' tls_port='' heap=384m

(($#)) || usage
action=$1
shift
while (($#)); do
  (($# >= 2)) || usage
  [[ $1 != *port || $2 =~ ^[1-9][0-9]{0,4}$ ]] || die "$1 $2 is not a port"
  case $1 in
    --dir) dir=$2 ;;
    --port) port=$2 ;;
    --controller-port) controller_port=$2 ;;
    --sasl-port) sasl_port=$2 ;;
    --tls-port) tls_port=$2 ;;
    --heap) heap=$2 ;;
    *) usage ;;
  esac
  shift 2
done
[[ $dir == /* ]] || dir=$PWD/$dir

fetch() {
  [[ ! -d $jars ]] || return 0
  command -v mvn >/dev/null || die "Maven is needed to download Kafka $version"
  mkdir -p "$(dirname "$jars")"
  local partial
  partial=$(mktemp -d "$jars.XXXXXX")
  mvn --batch-mode --quiet --file "$here/kafka-pom.xml" -Dkafka.version="$version" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$partial" >&2 || { rm -rf "$partial"; die "Kafka $version could not be downloaded"; }
  if [[ -d $jars ]]; then rm -rf "$partial"; else mv "$partial" "$jars"; fi
}

# running checks the command line too, since a stale pid may belong to another process by now.
running() {
  [[ -f $dir/pid ]] && [[ $(ps -ww -o args= -p "$(<"$dir/pid")" 2>/dev/null) == *"kafka.Kafka $dir/server.properties"* ]]
}

certify() {
  [[ ! -f $dir/ca.pem ]] || return 0
  rm -f "$dir/broker.p12"
  local store=(-alias broker -keystore "$dir/broker.p12" -storepass throwaway)
  keytool -genkeypair "${store[@]}" -keyalg EC -validity 3650 -dname CN=localhost -ext SAN=ip:127.0.0.1,dns:localhost &>>"$dir/kafka.log"
  keytool -exportcert "${store[@]}" -rfc -file "$dir/ca.pem" &>>"$dir/kafka.log"
}

configure() {
  port=${port:-9092}
  controller_port=${controller_port:-$((port + 1))}
  local listeners=PLAINTEXT://127.0.0.1:$port
  [[ -z $sasl_port ]] || listeners+=,SASL_PLAINTEXT://127.0.0.1:$sasl_port
  [[ -z $tls_port ]] || listeners+=,SSL://127.0.0.1:$tls_port
  cat <<END
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$controller_port
controller.listener.names=CONTROLLER
listeners=$listeners,CONTROLLER://127.0.0.1:$controller_port
advertised.listeners=$listeners
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL
log.dirs=$dir/data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=500
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=1048576
num.network.threads=2
num.io.threads=2
END
  [[ -z $sasl_port ]] || cat <<END
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_$HOLDOUT_KAFKA_USER="$HOLDOUT_KAFKA_PASSWORD";
listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
END
  [[ -z $tls_port ]] || cat <<END
ssl.keystore.type=PKCS12
ssl.keystore.location=$dir/broker.p12
ssl.keystore.password=throwaway
END
}

format() {
  [[ ! -f $dir/data/meta.properties ]] || return 0
  # An argument file keeps the password out of the list of processes.
  {
    echo kafka.tools.StorageTool format --cluster-id "A$(od -An -N10 -tx1 /dev/urandom | tr -d ' \n')A" --config "\"$dir/server.properties\""
    for bits in ${sasl_port:+256 512}; do
      echo --add-scram "SCRAM-SHA-$bits=[name=$HOLDOUT_KAFKA_USER,password=$HOLDOUT_KAFKA_PASSWORD]"
    done
  } >"$dir/format.args"
  "${java[@]}" "@$dir/format.args" &>>"$dir/kafka.log" || die "the data folder could not be formatted: $(tail -n 5 "$dir/kafka.log")"
  rm "$dir/format.args"
}

await() {
  for _ in {1..1200}; do
    if grep -q 'Kafka Server started' "$dir/kafka.log"; then return 0; fi
    kill -0 "$1" 2>/dev/null || die "the broker has ended; from $dir/kafka.log: $(grep -m 3 -E 'ERROR|Exception|Error' "$dir/kafka.log")"
    sleep 0.1
  done
  kill -KILL "$1"
  die "the broker did not start in two minutes; see $dir/kafka.log"
}

start() {
  if ! running; then
    command -v java >/dev/null || die "Java 17 or later is needed"
    [[ -z $sasl_port || ${HOLDOUT_KAFKA_USER:-}:${HOLDOUT_KAFKA_PASSWORD:-} =~ ^[A-Za-z0-9_-]+:[A-Za-z0-9_.-]+$ ]] ||
      die "--sasl-port needs HOLDOUT_KAFKA_USER and HOLDOUT_KAFKA_PASSWORD, of letters, digits, dashes and underscores"
    fetch
    umask 077
    mkdir -p "$dir"
    : >"$dir/kafka.log"
    # The quick compiler alone and a serial collector cut the CPU that a start takes.
    java=(java "-Xmx$heap" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp "$jars/*")
    [[ -z $tls_port ]] || certify
    [[ -f $dir/server.properties && -z $port$controller_port$sasl_port$tls_port ]] || configure >"$dir/server.properties"
    format
    set -m # a process group of its own, so that the caller's Ctrl-C doesn't reach it
    nohup "${java[@]}" kafka.Kafka "$dir/server.properties" </dev/null &>>"$dir/kafka.log" &
    set +m
    echo $! >"$dir/pid"
    await $!
  fi
  sed -n 's|^advertised.listeners=PLAINTEXT://\([^,]*\).*|\1|p' "$dir/server.properties"
}

stop() {
  local signal
  for signal in "$@"; do
    if running; then kill "-$signal" "$(<"$dir/pid")"; fi
    for _ in {1..300}; do
      running || break
      sleep 0.1
    done
  done
  rm -f "$dir/pid"
}

case $action in
  fetch) fetch ;;
  start) start ;;
  stop) stop TERM KILL ;;
  kill) stop KILL ;;
  restart) stop TERM KILL; start ;;
  *) usage ;;
esac
