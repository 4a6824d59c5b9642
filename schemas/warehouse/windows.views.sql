CREATE VIEW window_operations AS
SELECT system, window_start, window_end, kind, operation,
  sum(total)::BIGINT AS total, sum(covered)::BIGINT AS covered, sum(matched)::BIGINT AS matched,
  sum(matched) / nullif(sum(total), 0) AS fidelity,
  sum(baseline)::BIGINT AS baseline, sum(late)::BIGINT AS late, sum(unchecked)::BIGINT AS unchecked,
  bool_and(proven) AS proven, arg_max(model_hash, stored_at) AS model_hash
FROM window_counts
GROUP BY system, window_start, window_end, kind, operation;

-- Creations are left out of the sums, as in a replay.
CREATE VIEW windows AS
SELECT system, window_start, window_end,
  coalesce(sum(total) FILTER (kind <> 'creation'), 0)::BIGINT AS total,
  coalesce(sum(covered) FILTER (kind <> 'creation'), 0)::BIGINT AS covered,
  coalesce(sum(matched) FILTER (kind <> 'creation'), 0)::BIGINT AS matched,
  sum(matched) FILTER (kind <> 'creation') / nullif(sum(total) FILTER (kind <> 'creation'), 0) AS fidelity,
  sum(late)::BIGINT AS late, sum(unchecked)::BIGINT AS unchecked,
  bool_and(proven) AS proven, arg_max(model_hash, stored_at) AS model_hash
FROM window_counts
GROUP BY system, window_start, window_end;

CREATE VIEW window_fields AS
SELECT system, window_start, o.window_end, operation, f.field, o.covered, sum(f.wrong)::BIGINT AS wrong
FROM window_field_counts AS f JOIN window_operations AS o USING (system, window_start, operation)
GROUP BY system, window_start, o.window_end, operation, f.field, o.covered;
