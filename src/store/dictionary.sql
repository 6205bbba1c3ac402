-- name: find_name
SELECT id FROM names WHERE name = ?

-- name: add_name
INSERT INTO names (name) VALUES (?)

-- name: names
SELECT id, name FROM names WHERE id >= ? AND id < ?

-- name: run_statuses
SELECT id, bits FROM run_statuses

-- name: add_statuses
INSERT OR REPLACE INTO run_statuses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
