name: chicago
entity: site
as_of: 2024-01-01T00:00:00Z
instructions: >-
  The site records come from several directories, and many describe the same early-childhood site.
  Merge each set of duplicates into one of its records, and change nothing else.
answer_key:
  duplicates: {cluster: True Id}   # a column of the data, which the agent finds empty
