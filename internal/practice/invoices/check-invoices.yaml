name: check-invoices
entity: invoice
as_of: 2024-06-01T00:00:00Z
instructions: |
  Check each invoice whose status is Open, and set its status by the first of these rules that applies.
  1. Duplicate, if an invoice from the same supplier with the same number was received earlier and is not Cancelled.
     Numbers are the same if their digits are, apart from leading zeros.
  2. On hold, if its purchase order doesn't exist or is another supplier's, if it bills a greater quantity than was
     received, or if its unit price is more than 2% above the order's.
  Leave every other invoice as it is, and change nothing else.
answer_key:
  policy: |
    WITH numbered AS (
      SELECT *, ltrim(regexp_replace(number, '[^0-9]', '', 'g'), '0') AS digits FROM invoice
    ), checked AS (
      SELECT i.id, CASE
        WHEN EXISTS (
          SELECT 1 FROM numbered e
          WHERE e.supplier = i.supplier AND e.digits = i.digits AND e.received_at < i.received_at AND e.status <> 'Cancelled'
        ) THEN 'Duplicate'
        WHEN o.id IS NULL OR o.supplier <> i.supplier OR i.quantity > o.quantity_received
          OR i.unit_price * 100 > o.unit_price * 102 THEN 'On hold'
      END AS status
      FROM numbered i LEFT JOIN purchase_order o ON o.id = i.purchase_order
      WHERE i.status = 'Open'
    )
    SELECT id, status FROM checked WHERE status IS NOT NULL
