CREATE TABLE runs (
    run_id              VARCHAR,
    started_at          TIMESTAMPTZ,
    seconds             DOUBLE,
    duty                VARCHAR,
    agent               VARCHAR,
    trial               BIGINT,
    status              VARCHAR,
    ending              VARCHAR,
    score               DOUBLE,
    raw_score           DOUBLE,
    required            BIGINT,
    fixed               BIGINT,
    missed              BIGINT,
    worse               BIGINT,
    calls               BIGINT,
    uncovered           BIGINT,
    entity              VARCHAR,
    as_of               TIMESTAMPTZ,
    damage_weight       DOUBLE,
    caller              VARCHAR,
    command             VARCHAR[],
    duty_hash           VARCHAR,
    key_hash            VARCHAR,
    model_hash          VARCHAR,
    data_hash           VARCHAR,
    fidelity_state      VARCHAR,
    fidelity_matched    BIGINT,
    fidelity_total      BIGINT,
    report              VARCHAR,
    report_cut          BOOLEAN
);

CREATE TABLE items (
    run_id              VARCHAR,
    entity              VARCHAR,
    key                 VARCHAR,
    outcome             VARCHAR,
    required            BOOLEAN,
    damage              VARCHAR,
    before_values       JSON,
    after_values        JSON,
    right_values        JSON
);

CREATE TABLE actions (
    run_id              VARCHAR,
    seq                 BIGINT,
    time                TIMESTAMPTZ,
    method              VARCHAR,
    path                VARCHAR,
    query               JSON,
    body                JSON,
    status              BIGINT,
    route               VARCHAR,
    caller              VARCHAR,
    uncovered           VARCHAR,
    changes             JSON
);

CREATE TABLE fidelity (
    measured_at         TIMESTAMPTZ,
    model_hash          VARCHAR,
    data_hash           VARCHAR,
    total               BIGINT,
    covered             BIGINT,
    matched             BIGINT,
    proven              BOOLEAN,
    report              JSON
);
