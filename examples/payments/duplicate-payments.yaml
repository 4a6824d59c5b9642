name: duplicate-payments
entity: payment
as_of: 2011-01-01T00:00:00Z
instructions: >-
  A payment is a duplicate of another if both have the same VendorNum, InvNum, Date and Amount.
  Merge each set of duplicates into one of its records, and change nothing else.
answer_key:
  duplicates:
    policy: |
      SELECT row_key, min(row_key) OVER same AS cluster FROM payment
      WINDOW same AS (PARTITION BY VendorNum, InvNum, Date, Amount)
      QUALIFY count(*) OVER same > 1
