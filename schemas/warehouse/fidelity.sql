CREATE TABLE fidelity (
    measured_at         TIMESTAMPTZ, -- shareable
    model_hash          VARCHAR,     -- shareable
    data_hash           VARCHAR,     -- shareable
    total               BIGINT,      -- shareable
    covered             BIGINT,      -- shareable
    matched             BIGINT,      -- shareable
    proven              BOOLEAN,     -- shareable
    report              JSON
);
