-- name: reject
INSERT INTO rejected_rows (import, line, path, reason, text) VALUES (?, nullif(?, 0), ?, ?, ?)

-- name: clusters
SELECT name FROM clusters
