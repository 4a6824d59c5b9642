name: fodors-zagats
entity: restaurant
as_of: 2024-01-01T00:00:00Z
instructions: >-
  The restaurant records come from two guides, and some restaurants are in both.
  Merge each set of duplicates into one of its records, and change nothing else.
answer_key:
  duplicates: {file: matches_fodors_zagats.csv, pairs: [fodors_id, zagats_id]}
