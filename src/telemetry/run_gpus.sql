-- name: has_claims
SELECT 1 FROM gpu_claims WHERE run = ? LIMIT 1
