-- name: has_other_value
SELECT value IS NOT ?4 FROM job_metrics WHERE key = ?1 AND job = ?2 AND cluster = ?3

-- name: save
INSERT OR REPLACE INTO job_metrics VALUES (?, ?, ?, ?)
