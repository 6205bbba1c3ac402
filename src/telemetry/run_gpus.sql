-- name: has_attributions
SELECT 1 FROM gpu_attributions WHERE run = ? LIMIT 1
