-- name: has_gpus
SELECT 1 FROM gpu_clusters WHERE name = coalesce(?, 0)

-- name: has_gpu_nodes
SELECT 1 FROM node_configs
WHERE gpus > 0 AND config IN (SELECT config FROM node_snapshots WHERE renamed(cluster) IN ('', ?)) LIMIT 1

-- name: declared_version
SELECT 1 FROM slurm_versions WHERE renamed(cluster) IN ('', ?) LIMIT 1

-- The plus keeps SQLite from indexing all runs by cluster, and then reading every one of them for each day.
-- name: gpu_runs
SELECT q.bits, r.held_from, r.user, r.nodes, r.gpus, r.seconds, r.gpu_peak_busy_ms, r.version, r.node_list
FROM days d CROSS JOIN runs_by_day r CROSS JOIN run_statuses q
WHERE d.day BETWEEN ?2 AND ?3 AND r.day = d.day AND r.held_from >= d.since AND r.held_from < d.until
    AND +r.cluster IS ?1 AND r.gpu_peak_busy_ms IS NOT NULL AND q.id = r.statuses
