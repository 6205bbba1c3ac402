-- name: insert
INSERT INTO budget_rows

-- name: select
SELECT * FROM budget_rows WHERE edition = ? ORDER BY line
