CREATE TABLE fidelity (
    measured_at         TIMESTAMPTZ, -- shareable
    model_hash          VARCHAR,     -- shareable
    data_hash           VARCHAR,     -- shareable
    total               BIGINT,      -- shareable
    covered             BIGINT,      -- shareable
    matched             BIGINT,      -- shareable
    proven              BOOLEAN,     -- shareable
    report              JSON,
    replay_id           VARCHAR      -- shareable
);

CREATE TABLE fidelity_parts (
    replay_id           VARCHAR,     -- shareable
    kind                VARCHAR,     -- shareable
    name                VARCHAR,     -- shareable
    total               BIGINT,      -- shareable
    covered             BIGINT,      -- shareable
    matched             BIGINT       -- shareable
);

CREATE TABLE mismatches (
    replay_id           VARCHAR,     -- shareable
    kind                VARCHAR,     -- shareable
    scope               VARCHAR,     -- shareable
    cause               VARCHAR,
    events              BIGINT,      -- shareable
    examples            JSON
);

CREATE TABLE models (
    model_id            VARCHAR,     -- shareable
    seen_at             TIMESTAMPTZ, -- shareable
    model_hash          VARCHAR,     -- shareable
    data_hash           VARCHAR,     -- shareable
    learned             BIGINT,      -- shareable
    held_out            BIGINT       -- shareable
);

CREATE TABLE rules (
    model_id            VARCHAR,     -- shareable
    place               BIGINT,      -- shareable
    entity              VARCHAR,     -- shareable
    field               VARCHAR,     -- shareable
    route               VARCHAR,     -- shareable
    kind                VARCHAR,     -- shareable
    says                VARCHAR,
    weak                BOOLEAN,     -- shareable
    cases               BIGINT,      -- shareable
    right_cases         BIGINT       -- shareable
);
