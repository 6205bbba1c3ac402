-- name: add
INSERT INTO run_changes VALUES (?, ?, ?, ?, ?)
