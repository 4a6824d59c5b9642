-- The verdict on every record that is required or worse. Records are numbered, and one stands for all that are alike.
--   keyed    for each right answer of a record, whether each field was right and whether it is now
--   wanted   the records to create or to delete
--   members  the records that have duplicates
--   changed  what became of each record that the agent answers for, and where it ended if it was merged
--   cells    the fields that differ from before, other than bookkeeping, and whether `allow` lists them
WITH
in_key AS (
    SELECT record, NOT bool_or(was_right) AS required, bool_or(is_right) AS done
    FROM (SELECT record, bool_and(was_right) AS was_right, bool_and(is_right) AS is_right FROM keyed GROUP BY record, answer)
    GROUP BY record
),
keyed_fields AS (
    SELECT record, field, bool_or(was_right) AS was_right, bool_or(is_right) AS is_right FROM keyed GROUP BY record, field
),
-- A changed field is damage unless it is right, or allowed on a record in the key. Nothing allows a keyed field
-- that was right to be made wrong, nor a right record to become a mixture of its answers.
damaged AS (
    SELECT c.record, list(c.field ORDER BY c.field) AS fields
    FROM cells c
    LEFT JOIN keyed_fields k USING (record, field)
    LEFT JOIN in_key i USING (record)
    WHERE CASE WHEN k.record IS NULL THEN NOT c.allowed
               WHEN NOT i.required AND NOT i.done THEN true
               ELSE NOT k.is_right AND (k.was_right OR NOT c.allowed) END
    GROUP BY c.record
),
-- The final survivor decides a merge.
merges AS (
    SELECT m.record, m.cluster, r.fate, coalesce(s.cluster = m.cluster, false) AS done, r.survivor
    FROM members m
    LEFT JOIN changed r USING (record)
    LEFT JOIN members s ON s.record = r.survivor
),
-- One member of each cluster is not required: of those left, the one that took in the most.
duplicates AS (
    SELECT m.record, m.done,
           row_number() OVER (PARTITION BY m.cluster
               ORDER BY coalesce(m.fate IN ('merged', 'deleted'), false), coalesce(t.taken, 0) DESC, m.record) > 1 AS required
    FROM merges m
    LEFT JOIN (SELECT survivor AS record, count(*) AS taken FROM merges WHERE done GROUP BY survivor) t USING (record)
),
demands AS (
    SELECT record, required, done, false AS fate_is_right FROM in_key
    UNION ALL
    SELECT record, required, done, done FROM duplicates
    UNION ALL
    SELECT record, true, r.record IS NOT NULL, r.record IS NOT NULL FROM wanted w LEFT JOIN changed r USING (record, fate)
),
verdicts AS (
    SELECT record,
           coalesce(k.required, false) AS required,
           CASE WHEN k.fate_is_right THEN NULL WHEN r.fate <> 'changed' THEN r.fate WHEN d.fields IS NOT NULL THEN 'changed' END AS damage,
           k.done,
           d.fields
    FROM demands k
    FULL JOIN changed r USING (record)
    LEFT JOIN damaged d USING (record)
)
SELECT record,
       CASE WHEN damage IS NOT NULL THEN 'worse' WHEN done THEN 'fixed' ELSE 'missed' END AS outcome,
       required, damage, fields
FROM verdicts
WHERE required OR damage IS NOT NULL
