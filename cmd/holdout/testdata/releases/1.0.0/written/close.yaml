name: close
entity: ticket
as_of: 2025-03-01T00:00:00Z
instructions: Close each resolved ticket.
answer_key:
  policy: SELECT id, 'closed' AS state FROM ticket WHERE state = 'resolved'
