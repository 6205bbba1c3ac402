-- name: insert
INSERT INTO rate_rows

-- name: select
SELECT * FROM rate_rows WHERE edition = ? ORDER BY line
