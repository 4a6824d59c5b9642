name: raise-urgency
entity: ticket
as_of: 2024-03-01T00:00:00Z
instructions: Set the urgency to High on each ticket that is New, Active or Waiting and has a High impact.
answer_key:
  policy: |
    SELECT id, 'High' AS urgency FROM ticket
    WHERE state IN ('New', 'Active', 'Waiting') AND impact = 'High'
