-- name: has_other_value
SELECT value IS NOT ?4 FROM job_metrics WHERE key = ?1 AND job = ?2 AND cluster = coalesce(?3, '')

-- name: save_metric
INSERT OR REPLACE INTO job_metrics VALUES (?, ?, coalesce(?, ''), ?)

-- name: delete_rules
DELETE FROM application_rules

-- name: add_rule
INSERT INTO application_rules (pattern, application) VALUES (?, ?)
