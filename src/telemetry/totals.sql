-- name: erase
DELETE FROM gpu_days WHERE since = ? AND device = ?

-- name: insert
INSERT INTO gpu_days VALUES (?, ?, ?, ?)

-- name: of_day
SELECT device, totals FROM gpu_days WHERE since = ?

-- name: has_day
SELECT 1 FROM gpu_days WHERE since = ? LIMIT 1
