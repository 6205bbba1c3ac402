-- name: clusters_of_runs
SELECT (SELECT count(*) FROM clusters), (SELECT name FROM clusters), EXISTS (SELECT 1 FROM runs)

-- name: snapshots
SELECT DISTINCT renamed(cluster), taken_at, config FROM node_snapshots ORDER BY 2, 1, 3

-- name: nodes
SELECT node, cpus, gpus, gpu_mix, partitions FROM node_configs WHERE config = ?
