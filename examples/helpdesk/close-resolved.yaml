name: close-resolved
entity: incident
as_of: 2016-04-15T00:00:00Z
instructions: Close each incident that is Resolved and untouched for five days. Change nothing else.
answer_key:
  policy: |          # the key column, and the right value of each field to change
    SELECT number, 'Closed' AS incident_state FROM incident
    WHERE incident_state = 'Resolved' AND sys_updated_at <= $as_of - INTERVAL 5 DAY
allow: [closed_code]   # may also change, on records in the key
damage_weight: 1
