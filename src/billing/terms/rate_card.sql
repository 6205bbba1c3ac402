-- name: insert
INSERT INTO rate_rows

-- name: select
SELECT * FROM rate_rows WHERE edition = ? ORDER BY line

-- name: renames
SELECT old_name, new_name FROM renames
WHERE field = 'cluster' AND last_posting < ?1 AND coalesce(last_posting_undone >= ?1, true)
ORDER BY amendment
