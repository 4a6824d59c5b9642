CREATE VIEW probe_grid AS
WITH planned AS (
    SELECT system, round_id, started_at, probe, side, unnest(origins) AS origin, repeats AS asked, min_share FROM probe_plans
), counted AS (
    SELECT system, round_id, probe, side, origin, min(started_at) AS started_at,
        min(region) AS region, min(network) AS network, min(network_kind) AS network_kind, bool_and(checked) AS checked,
        count(*) FILTER (outcome = 'right') AS answered_right, count(*) FILTER (outcome = 'wrong') AS wrong,
        count(*) FILTER (outcome = 'blocked') AS blocked, count(*) FILTER (outcome = 'unreachable') AS unreachable,
        count(*) FILTER (outcome = 'node_fault') AS node_fault,
        median(first_token_ms) FILTER (outcome <> 'node_fault') AS first_token_ms, median(total_ms) FILTER (outcome <> 'node_fault') AS total_ms
    FROM probe_results GROUP BY system, round_id, probe, side, origin
)
SELECT system, round_id, coalesce(planned.started_at, counted.started_at) AS started_at, probe, side, origin, region, network, network_kind,
    checked, asked, min_share, coalesce(answered_right, 0) AS answered_right, coalesce(wrong, 0) AS wrong, coalesce(blocked, 0) AS blocked,
    coalesce(unreachable, 0) AS unreachable, coalesce(node_fault, 0) AS node_fault, first_token_ms, total_ms
FROM planned FULL JOIN counted USING (system, round_id, probe, side, origin);
