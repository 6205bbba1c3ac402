-- name: insert
INSERT OR IGNORE INTO gpu_holdings VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: supersede
DELETE FROM gpu_holdings
WHERE job = 0 AND host = ? AND slurm_index = ? AND cluster = ? AND (uuid <> ? OR position <> ?)
