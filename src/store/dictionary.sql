-- name: find_name
SELECT id FROM names WHERE name = ?

-- name: add_name
INSERT INTO names (name) VALUES (?)

-- name: names
SELECT id, name FROM names WHERE id >= ? AND id < ?

-- name: qualities
SELECT id, bits FROM qualities

-- name: add_quality
INSERT INTO qualities VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
