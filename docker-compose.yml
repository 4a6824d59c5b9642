# Kafka, the practice CRM with staff at work on it, and a watcher of its copy. See docs/watch.md.
name: holdout

x-holdout: &holdout
  build: .
  volumes: ["workspace:/data"]

x-check: &check
  interval: 3s
  timeout: 15s
  retries: 40

services:
  kafka:
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://kafka:19092,CONTROLLER://kafka:19093,OUTSIDE://0.0.0.0:9092
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT,OUTSIDE:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_LOG_DIRS: /tmp/kafka-data
    healthcheck:
      <<: *check
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]

  # The real system.
  crm:
    <<: *holdout
    command: holdout practice serve --listen 0.0.0.0:8600
    ports: ["127.0.0.1:8600:8600"]
    healthcheck:
      <<: *check
      test: curl -sS -o /dev/null http://crm:8600/

  export:
    <<: *holdout
    depends_on:
      kafka: {condition: service_healthy}
    command:
      - sh
      - -ec
      - |
        holdout practice write crm files --recorded > /dev/null
        holdout --kafka kafka:19092 --kafka-prefix practice ingest --as export --key id --at 2024-06-01 \
          files/users.csv files/companies.csv files/contacts.csv files/notes.csv

  recorder:
    <<: *holdout
    depends_on:
      crm: {condition: service_healthy}
      export: {condition: service_completed_successfully}
    command: holdout --kafka kafka:19092 record --to http://crm:8600 --listen 0.0.0.0:8700
    healthcheck:
      <<: *check
      # It only connects: a request would be recorded.
      test: [CMD, bash, -c, ": < /dev/tcp/recorder/8700"]

  learn:
    <<: *holdout
    depends_on:
      recorder: {condition: service_healthy}
    command:
      - sh
      - -ec
      - |
        holdout practice traffic http://recorder:8700
        sleep 2 # the recorder commits once a second
        holdout --kafka kafka:19092 infer
        holdout --kafka kafka:19092 replay

  traffic:
    <<: *holdout
    depends_on:
      learn: {condition: service_completed_successfully}
    command: holdout practice staff http://recorder:8700 --rate ${RATE:-20}

  watcher:
    <<: *holdout
    depends_on:
      learn: {condition: service_completed_successfully}
    command: holdout --kafka kafka:19092 watch --window ${WINDOW:-10s} --lateness 3s --listen 0.0.0.0:8710
    ports: ["127.0.0.1:8710:8710"]
    healthcheck:
      <<: *check
      test: curl -fsS http://watcher:8710/healthz

volumes:
  workspace:
