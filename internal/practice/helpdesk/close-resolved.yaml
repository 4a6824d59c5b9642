name: close-resolved
entity: ticket
as_of: 2024-03-01T00:00:00Z
instructions: Close each ticket that is Resolved and untouched for five days. Change nothing else.
answer_key:
  policy: |
    SELECT id, 'Closed' AS state FROM ticket
    WHERE state = 'Resolved' AND updated_at <= $as_of - INTERVAL 5 DAY
