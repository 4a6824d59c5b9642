-- What `holdout watch` stores. Late events add rows to a window, so read the views, which sum them.

CREATE TABLE window_counts (
  window_start TIMESTAMPTZ, -- shareable
  window_end TIMESTAMPTZ, -- shareable
  stored_at TIMESTAMPTZ, -- shareable
  model_hash VARCHAR, -- shareable
  proven BOOLEAN, -- shareable
  kind VARCHAR, -- shareable
  -- The name of an operation that the model lacks is a path, which can hold a record's contents.
  operation VARCHAR,
  total BIGINT, -- shareable
  covered BIGINT, -- shareable
  matched BIGINT, -- shareable
  baseline BIGINT, -- shareable
  late BIGINT, -- shareable
  unchecked BIGINT -- shareable
);

CREATE TABLE window_field_counts (
  window_start TIMESTAMPTZ, -- shareable
  operation VARCHAR, -- shareable
  -- The members of an answer can be named after its contents.
  field VARCHAR,
  wrong BIGINT -- shareable
);
