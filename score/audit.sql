-- The verdict on every record that is required or worse. Records are numbered, and values are in their
-- canonical spelling, which is never NULL.
WITH
-- Each keyed field as it was, as it should be, and as it ended.
keyed_now AS (
    SELECT k.*, coalesce(c.new_value, k.old_value) AS new_value
    FROM keyed k LEFT JOIN cells c USING (record, field)
),
in_key AS (
    SELECT record,
           bool_or(old_value <> right_value) AS required,
           bool_and(new_value = right_value) AS all_right
    FROM keyed_now GROUP BY record
),
-- A changed field is damage unless it is right, bookkeeping, or allowed on a record in the key. Nothing
-- allows a keyed field that was right to be made wrong.
damaged AS (
    SELECT c.record, list(c.field ORDER BY c.field) AS fields
    FROM cells c
    LEFT JOIN keyed k USING (record, field)
    LEFT JOIN in_key i USING (record)
    LEFT JOIN allowed a USING (field)
    WHERE c.new_value <> c.old_value
      AND NOT c.bookkeeping
      AND c.new_value IS DISTINCT FROM k.right_value
      AND (a.field IS NULL OR i.record IS NULL OR k.old_value = k.right_value)
    GROUP BY c.record
),
verdicts AS (
    SELECT record,
           coalesce(i.required, false) AS required,
           CASE WHEN r.fate <> 'changed' THEN r.fate WHEN d.fields IS NOT NULL THEN 'changed' END AS damage,
           i.all_right,
           d.fields
    FROM in_key i
    FULL JOIN (FROM changed WHERE NOT bookkeeping) r USING (record)
    LEFT JOIN damaged d USING (record)
)
SELECT record,
       CASE WHEN damage IS NOT NULL THEN 'worse' WHEN all_right THEN 'fixed' ELSE 'missed' END AS outcome,
       required, damage, CAST(to_json(coalesce(fields, [])) AS VARCHAR) AS fields
FROM verdicts
WHERE required OR damage IS NOT NULL
