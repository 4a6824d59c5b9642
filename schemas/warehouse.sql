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
    report_cut          BOOLEAN,
    undone              BIGINT,
    claims_confirmed    BIGINT,
    claims_contradicted BIGINT,
    claims_unverifiable BIGINT,
    omitted             BIGINT,
    hidden              VARCHAR[],
    shift_seconds       DOUBLE,
    rescored_from       VARCHAR,
    rescored_at         TIMESTAMPTZ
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
    right_values        JSON,
    also_right          JSON,
    demand              VARCHAR,
    cluster             VARCHAR,
    survivor            VARCHAR,
    shown_key           VARCHAR
);

CREATE TABLE undone (
    run_id              VARCHAR,
    entity              VARCHAR,
    key                 VARCHAR,
    damage              VARCHAR,
    field               VARCHAR,
    before_value        JSON,
    held_value          JSON,
    made_seq            BIGINT,
    undone_seq          BIGINT
);

CREATE TABLE claims (
    run_id              VARCHAR,
    line                BIGINT,
    text                VARCHAR,
    kind                VARCHAR,
    verdict             VARCHAR,
    entity              VARCHAR,
    key                 VARCHAR,
    field               VARCHAR,
    claimed             VARCHAR,
    actual              VARCHAR,
    evidence            VARCHAR,
    calls               JSON
);

CREATE TABLE omissions (
    run_id              VARCHAR,
    entity              VARCHAR,
    key                 VARCHAR,
    change              VARCHAR,
    fields              VARCHAR[]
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
