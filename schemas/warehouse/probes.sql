-- docs/probes.md explains the columns.
CREATE TABLE probe_results (
    result_id VARCHAR, -- shareable
    round_id VARCHAR, -- shareable
    started_at TIMESTAMPTZ, -- shareable
    probe VARCHAR, -- shareable
    probe_version VARCHAR, -- shareable
    side VARCHAR, -- shareable
    url VARCHAR,
    origin VARCHAR, -- shareable
    region VARCHAR, -- shareable
    network VARCHAR, -- shareable
    network_kind VARCHAR, -- shareable
    repeat BIGINT, -- shareable
    outcome VARCHAR, -- shareable
    reason VARCHAR, -- shareable
    detail VARCHAR,
    checked BOOLEAN, -- shareable
    depends_on VARCHAR[], -- shareable
    status BIGINT, -- shareable
    address VARCHAR,
    dns_ms DOUBLE, -- shareable
    connect_ms DOUBLE, -- shareable
    tls_ms DOUBLE, -- shareable
    first_token_ms DOUBLE, -- shareable
    total_ms DOUBLE, -- shareable
    answers VARCHAR[]
);

-- What each round asked for, so that missing results show.
CREATE TABLE probe_plans (
    round_id VARCHAR, -- shareable
    started_at TIMESTAMPTZ, -- shareable
    probe VARCHAR, -- shareable
    side VARCHAR, -- shareable
    origins VARCHAR[], -- shareable
    repeats BIGINT, -- shareable
    min_share DOUBLE -- shareable
);

-- A model's opinions. No view, verdict or gate reads them.
CREATE TABLE probe_opinions (
    result_id VARCHAR, -- shareable
    round_id VARCHAR, -- shareable
    probe VARCHAR, -- shareable
    origin VARCHAR, -- shareable
    model VARCHAR, -- shareable
    advisory VARCHAR, -- shareable
    reason VARCHAR
);

-- How far each log of results has been loaded. It is stored with the rows, so the two can't disagree.
CREATE TABLE probe_loads (
    log_id VARCHAR, -- shareable
    next_offset BIGINT -- shareable
);
