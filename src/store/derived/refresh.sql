-- name: declared_versions
SELECT renamed(cluster), since, version FROM slurm_versions ORDER BY cluster <> '', since

-- name: gpu_runs
SELECT id FROM runs WHERE gpus > 0
