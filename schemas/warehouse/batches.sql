CREATE TABLE batches (
    batch_id            VARCHAR,
    added_at            TIMESTAMPTZ  -- shareable
);
