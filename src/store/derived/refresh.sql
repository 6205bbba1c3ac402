-- name: declared_versions
SELECT cluster, since, version FROM slurm_versions ORDER BY cluster <> '', since

-- name: gpu_runs
SELECT id FROM runs WHERE gpus > 0

-- name: superseded_runs
SELECT id FROM runs WHERE status > 0 AND status = 2

-- name: list_clusters
DELETE FROM clusters;
INSERT INTO clusters SELECT DISTINCT cluster FROM runs WHERE cluster IS NOT NULL;
