-- name: add_cluster
INSERT OR IGNORE INTO clusters VALUES (?)

-- name: adopt_cluster
UPDATE runs SET cluster = ? WHERE cluster IS NULL

-- name: stored_ids
SELECT (SELECT min(job_id) FROM runs WHERE job_id IS NOT NULL), (SELECT max(job_id) FROM runs),
    EXISTS (SELECT 1 FROM runs WHERE job_id IS NULL)

-- name: name_rejected_job
UPDATE rejected_rows SET job = ?, task = ? WHERE id = last_insert_rowid()

-- name: has_other_clusters
SELECT EXISTS (SELECT 1 FROM clusters WHERE name <> ?)

-- name: adopt_exported_cluster
UPDATE amended_runs SET cluster = ? WHERE cluster IS NULL

-- name: lower_version
UPDATE runs SET version = ?1 WHERE id = ?2 AND (version IS NULL OR version > ?1)
