-- name: count_runs
SELECT count(*) FROM decoded_runs WHERE is_visible

-- name: list_clusters
DELETE FROM clusters;
INSERT INTO clusters SELECT DISTINCT cluster FROM runs WHERE cluster IS NOT NULL;

-- name: superseded_runs
SELECT id FROM runs WHERE status > 0 AND status = 2

-- name: runs_after
SELECT * FROM runs WHERE id > ? ORDER BY id LIMIT 4096
