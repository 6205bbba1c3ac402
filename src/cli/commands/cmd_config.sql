-- name: declare_version
INSERT OR REPLACE INTO slurm_versions VALUES (?, ?, ?)

-- name: withdraw_versions
DELETE FROM slurm_versions WHERE cluster = coalesce(?1, cluster) AND since = coalesce(?2, since)

-- name: versions
SELECT version, cluster, since FROM slurm_versions ORDER BY cluster, since
