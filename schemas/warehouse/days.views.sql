CREATE VIEW day_operations AS
FROM backfill_days
QUALIFY dense_rank() OVER (PARTITION BY system ORDER BY measured_at DESC, backfill_id DESC) = 1;

CREATE VIEW days AS
SELECT system, day, bool_or(learned) AS learned,
    sum(total)::BIGINT AS total, sum(covered)::BIGINT AS covered, sum(matched)::BIGINT AS matched, sum(tested)::BIGINT AS tested,
    sum(matched) / sum(total) AS fidelity, model_hash, data_hash
FROM day_operations
WHERE kind <> 'creation'
GROUP BY system, day, model_hash, data_hash;
