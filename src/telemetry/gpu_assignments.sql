-- name: insert
INSERT OR IGNORE INTO gpu_assignments VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: supersede
DELETE FROM gpu_assignments
WHERE job = 0 AND host = ? AND slurm_index = ? AND cluster = ? AND (uuid <> ? OR position <> ?)
