-- Each trial once, under its latest answer key.
CREATE VIEW trials AS
SELECT * REPLACE (coalesce(set_id, rescored_from, run_id) AS set_id) FROM runs
QUALIFY row_number() OVER (PARTITION BY system, coalesce(rescored_from, run_id) ORDER BY rescored_at DESC NULLS LAST, run_id) = 1;

-- A row for each time that an agent did a duty, or should have. Trials that are not complete count in the mean.
CREATE VIEW scores AS
SELECT system, coalesce(s.duty, v.duty) AS duty, coalesce(s.agent, v.agent) AS agent, s.agent_version,
    coalesce(v.started_at, s.started_at) AS started_at, v.night_id, set_id,
    coalesce(s.trials, 0) AS trials, coalesce(s.complete, 0) AS complete, s.score, s.lowest, s.highest, s.worse, s.contradicted, s.proven, s.worst_run_id,
    v.verdict, v.baseline_mean AS baseline_score, v.broke, v.healed
FROM (
    SELECT system, set_id, min(duty) AS duty, min(agent) AS agent, min(agent_version) AS agent_version, min(started_at) AS started_at,
        count(*) AS trials, count(*) FILTER (status = 'complete') AS complete,
        round(avg(score), 10) AS score, min(score) AS lowest, max(score) AS highest,
        max(worse) AS worse, max(claims_contradicted) AS contradicted, bool_and(fidelity_state = 'current') AS proven,
        arg_min(run_id, (status = 'complete', raw_score, -claims_contradicted, run_id)) AS worst_run_id
    FROM trials GROUP BY system, set_id
) AS s FULL JOIN verdicts AS v USING (system, set_id);
