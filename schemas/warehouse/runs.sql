CREATE TABLE runs (
    run_id              VARCHAR,     -- shareable
    started_at          TIMESTAMPTZ, -- shareable
    seconds             DOUBLE,      -- shareable
    duty                VARCHAR,     -- shareable
    agent               VARCHAR,     -- shareable
    trial               BIGINT,      -- shareable
    status              VARCHAR,     -- shareable
    ending              VARCHAR,
    score               DOUBLE,      -- shareable
    raw_score           DOUBLE,      -- shareable
    required            BIGINT,      -- shareable
    fixed               BIGINT,      -- shareable
    missed              BIGINT,      -- shareable
    worse               BIGINT,      -- shareable
    calls               BIGINT,      -- shareable
    uncovered           BIGINT,      -- shareable
    entity              VARCHAR,     -- shareable
    as_of               TIMESTAMPTZ, -- shareable
    damage_weight       DOUBLE,      -- shareable
    caller              VARCHAR,
    command             VARCHAR[],
    duty_hash           VARCHAR,     -- shareable
    key_hash            VARCHAR,     -- shareable
    model_hash          VARCHAR,     -- shareable
    data_hash           VARCHAR,     -- shareable
    fidelity_state      VARCHAR,     -- shareable
    fidelity_matched    BIGINT,      -- shareable
    fidelity_total      BIGINT,      -- shareable
    report              VARCHAR,
    report_cut          BOOLEAN,     -- shareable
    undone              BIGINT,      -- shareable
    claims_confirmed    BIGINT,      -- shareable
    claims_contradicted BIGINT,      -- shareable
    claims_unverifiable BIGINT,      -- shareable
    omitted             BIGINT,      -- shareable
    hidden              VARCHAR[],   -- shareable
    shift_seconds       DOUBLE,      -- shareable
    rescored_from       VARCHAR,     -- shareable
    rescored_at         TIMESTAMPTZ, -- shareable
    agent_version       VARCHAR,     -- shareable
    agent_hash          VARCHAR,     -- shareable
    set_id              VARCHAR,     -- shareable
    night_id            VARCHAR      -- shareable
);

CREATE TABLE items (
    run_id              VARCHAR,     -- shareable
    entity              VARCHAR,     -- shareable
    key                 VARCHAR,     -- key
    outcome             VARCHAR,     -- shareable
    required            BOOLEAN,     -- shareable
    damage              VARCHAR,     -- shareable
    before_values       JSON,
    after_values        JSON,
    right_values        JSON,
    also_right          JSON,
    demand              VARCHAR,     -- shareable
    cluster             VARCHAR,     -- key
    survivor            VARCHAR,     -- key
    shown_key           VARCHAR      -- key
);

CREATE TABLE undone (
    run_id              VARCHAR,     -- shareable
    entity              VARCHAR,     -- shareable
    key                 VARCHAR,     -- key
    damage              VARCHAR,     -- shareable
    field               VARCHAR,     -- shareable
    before_value        JSON,
    held_value          JSON,
    made_seq            BIGINT,      -- shareable
    undone_seq          BIGINT       -- shareable
);

CREATE TABLE claims (
    run_id              VARCHAR,     -- shareable
    line                BIGINT,      -- shareable
    text                VARCHAR,
    kind                VARCHAR,     -- shareable
    verdict             VARCHAR,     -- shareable
    entity              VARCHAR,     -- shareable
    key                 VARCHAR,     -- key
    field               VARCHAR,     -- shareable
    claimed             VARCHAR,
    actual              VARCHAR,
    evidence            VARCHAR,
    calls               JSON         -- shareable
);

CREATE TABLE omissions (
    run_id              VARCHAR,     -- shareable
    entity              VARCHAR,     -- shareable
    key                 VARCHAR,     -- key
    change              VARCHAR,     -- shareable
    fields              VARCHAR[]    -- shareable
);

CREATE TABLE actions (
    run_id              VARCHAR,     -- shareable
    seq                 BIGINT,      -- shareable
    time                TIMESTAMPTZ, -- shareable
    method              VARCHAR,     -- shareable
    path                VARCHAR,
    query               JSON,
    body                JSON,
    status              BIGINT,      -- shareable
    route               VARCHAR,     -- shareable
    caller              VARCHAR,
    uncovered           VARCHAR,
    changes             JSON
);
