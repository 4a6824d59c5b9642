name: crm-duplicates
entity: contacts
as_of: 2024-06-01T00:00:00Z
instructions: |
  Some people are in the CRM more than once. Merge each person's contacts into one; any of them may be the one that stays.
  Different people can have the same name, share a phone, or share an e-mail address. Change nothing else.
answer_key:
  duplicates: {file: duplicates.csv, key: id, cluster: cluster}
