-- name: months_in_ledger
SELECT min(month), max(month) FROM (
    SELECT month FROM closed_months
    UNION ALL SELECT month + 1 FROM closed_months
    UNION ALL SELECT month FROM credits WHERE cancelled_at IS NULL)
