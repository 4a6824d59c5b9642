name: three-way-match
entity: item
as_of: 2020-01-01T00:00:00Z
instructions: |
  Match each order item with its goods receipts and invoice receipts. An item's events have the case_id EBELN_EBELP.
  Count "Record Goods Receipt" less "Cancel Goods Receipt", and "Record Invoice Receipt" less "Cancel Invoice Receipt".
  Set the item's `match` to the first of these that applies:
  - "invoiced early" if WEBRE is X, and its first invoice receipt came before any goods receipt;
  - "awaiting goods" if it has more invoice receipts than goods receipts;
  - "awaiting invoice" if it has fewer;
  - "matched" if it has as many, and at least one.
  Leave an item with neither alone, and change nothing else.
answer_key:
  policy: |
    WITH counts AS (
        SELECT case_id,
               count_if(activity = 'Record Goods Receipt') - count_if(activity = 'Cancel Goods Receipt') AS goods,
               count_if(activity = 'Record Invoice Receipt') - count_if(activity = 'Cancel Invoice Receipt') AS invoices,
               min(timestamp) FILTER (activity = 'Record Goods Receipt') AS first_goods,
               min(timestamp) FILTER (activity = 'Record Invoice Receipt') AS first_invoice
        FROM event GROUP BY case_id
    )
    SELECT EBELN, EBELP,
           CASE WHEN WEBRE = 'X' AND first_invoice < coalesce(first_goods, $as_of) THEN 'invoiced early'
                WHEN invoices > goods THEN 'awaiting goods'
                WHEN invoices < goods THEN 'awaiting invoice'
                WHEN invoices > 0 THEN 'matched' END AS match
    FROM item JOIN counts ON case_id = EBELN || '_' || EBELP
