name: merge
entity: contact
as_of: 2025-03-01T00:00:00Z
instructions: Merge the duplicates.
answer_key:
  duplicates: {cluster: same}
damage_weight: 2
