-- Every backfill stores all its days. docs/backfill.md explains the columns.
CREATE TABLE backfill_days (
    backfill_id VARCHAR, -- shareable
    measured_at TIMESTAMPTZ, -- shareable
    model_hash VARCHAR, -- shareable
    data_hash VARCHAR, -- shareable
    day DATE, -- shareable
    entity VARCHAR, -- shareable
    operation VARCHAR,
    learned BOOLEAN, -- shareable
    kind VARCHAR, -- shareable
    total BIGINT, -- shareable
    covered BIGINT, -- shareable
    matched BIGINT, -- shareable
    tested BIGINT, -- shareable
    wrong_fields JSON
);
