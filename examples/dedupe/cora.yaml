name: cora
entity: citation
as_of: 2024-01-01T00:00:00Z
instructions: >-
  Many citation records refer to the same paper.
  Merge each set of duplicates into one of its records, and change nothing else.
answer_key:
  duplicates: {file: cora_gt.csv, pairs: true}
