-- name: add_cluster
INSERT OR IGNORE INTO clusters VALUES (?)

-- name: adopt_cluster
UPDATE runs SET cluster = ? WHERE cluster IS NULL

-- name: stored_ids
SELECT (SELECT min(job_id) FROM runs WHERE job_id IS NOT NULL), (SELECT max(job_id) FROM runs),
    EXISTS (SELECT 1 FROM runs WHERE job_id IS NULL)

-- name: name_rejected_job
UPDATE rejected_rows SET job = ?, task = ? WHERE id = last_insert_rowid()

-- name: set_digest
UPDATE runs SET digest = ? WHERE id = ?

-- name: lower_version
UPDATE runs SET version = ?1 WHERE id = ?2 AND (version IS NULL OR version > ?1)
