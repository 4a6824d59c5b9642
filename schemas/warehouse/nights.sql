CREATE TABLE nights (
    night_id            VARCHAR,     -- shareable
    started_at          TIMESTAMPTZ, -- shareable
    finished_at         TIMESTAMPTZ, -- shareable
    passed              BOOLEAN,     -- shareable
    partial             BOOLEAN,     -- shareable
    pinned              BOOLEAN,     -- shareable
    problem             VARCHAR
);

CREATE TABLE verdicts (
    night_id            VARCHAR,     -- shareable
    started_at          TIMESTAMPTZ, -- shareable
    place               BIGINT,      -- shareable
    duty                VARCHAR,     -- shareable
    agent               VARCHAR,     -- shareable
    agent_version       VARCHAR,     -- shareable
    verdict             VARCHAR,     -- shareable
    reason              VARCHAR,
    accepted            BOOLEAN,     -- shareable
    set_id              VARCHAR,     -- shareable
    run_ids             VARCHAR[],   -- shareable
    trials              BIGINT,      -- shareable
    complete            BIGINT,      -- shareable
    passes              BIGINT,      -- shareable
    mean                DOUBLE,      -- shareable
    spread              DOUBLE,      -- shareable
    baseline_set_id     VARCHAR,     -- shareable
    baseline_run_ids    VARCHAR[],   -- shareable
    baseline_mean       DOUBLE,      -- shareable
    broke               BIGINT,      -- shareable
    healed              BIGINT,      -- shareable
    flaky               BIGINT,      -- shareable
    changed             VARCHAR[],   -- shareable
    rule                JSON         -- shareable
);

CREATE TABLE regressions (
    night_id            VARCHAR,     -- shareable
    started_at          TIMESTAMPTZ, -- shareable
    duty                VARCHAR,     -- shareable
    agent               VARCHAR,     -- shareable
    entity              VARCHAR,     -- shareable
    key                 VARCHAR,     -- key
    change              VARCHAR,     -- shareable
    run_id              VARCHAR,     -- shareable
    outcome             VARCHAR,     -- shareable
    wrong               BIGINT,      -- shareable
    trials              BIGINT,      -- shareable
    baseline_run_id     VARCHAR,     -- shareable
    baseline_outcome    VARCHAR,     -- shareable
    baseline_wrong      BIGINT,      -- shareable
    baseline_trials     BIGINT       -- shareable
);

CREATE TABLE baselines (
    accepted_at         TIMESTAMPTZ, -- shareable
    duty                VARCHAR,     -- shareable
    agent               VARCHAR,     -- shareable
    set_id              VARCHAR,     -- shareable
    run_ids             VARCHAR[],   -- shareable
    how                 VARCHAR      -- shareable
);
