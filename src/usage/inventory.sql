-- name: clusters_of_runs
SELECT (SELECT count(*) FROM clusters), (SELECT name FROM clusters), EXISTS (SELECT 1 FROM runs)

-- name: snapshots
SELECT cluster, taken_at, config FROM node_snapshots ORDER BY taken_at, cluster, config

-- name: nodes
SELECT node, cpus, gpus, gpu_mix, partitions FROM node_configs WHERE config = ?
