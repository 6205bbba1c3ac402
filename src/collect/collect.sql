-- name: own_cluster
SELECT cluster FROM sacct_commands WHERE command = ?

-- name: set_own_cluster
INSERT OR REPLACE INTO sacct_commands VALUES (?, ?)

-- name: marker
SELECT max(until) FROM time_sets WHERE name = 'collected' AND cluster = ?

-- name: earliest_marker
SELECT min(until) FROM (SELECT max(until) AS until FROM time_sets WHERE name = 'collected' GROUP BY cluster)

-- name: latest_import
SELECT max(until) - 1 FROM time_sets WHERE name IN ('jobs', 'own days', 'reach')

-- name: latest_activity
SELECT max(last_time) FROM imports WHERE last_time <= imported_at

-- The month after the last closed one, but not before ?2. A site without prices may yet close the last.
-- name: first_open_month
SELECT max(?2, min(?1, coalesce(max(month) + 1, iif(EXISTS (SELECT 1 FROM sheets), ?2, ?1 - 1)))) FROM closed_months

-- The unfinished runs that were not seen running at ?2 or later, and the finished ones that lack steps which
-- slurmdbd still has.
-- name: incomplete
SELECT coalesce(job_id, leader), min(coalesce(submit_time, start_time, 0)) FROM (
    SELECT job_id, leader, cluster, submit_time, start_time FROM unfinished_runs
    WHERE NOT (source_rank = ?3 AND coalesce(start_time + elapsed + coalesce(suspended, 0), 0) >= ?2)
    UNION ALL
    SELECT job_id, leader, cluster, submit_time, start_time FROM decoded_runs
    WHERE id IN (SELECT run FROM step_windows) AND is_finished AND start_time >= ?4)
WHERE cluster IS NULL OR cluster IN (SELECT id FROM names WHERE id IN clusters AND name = renamed(?1) COLLATE NOCASE)
    OR (?1 IS NULL AND (SELECT count(*) FROM clusters) = 1)
GROUP BY 1
