-- name: imported_keys
WITH RECURSIVE keys(key) AS (
    SELECT min(key) FROM job_metrics
    UNION ALL SELECT (SELECT min(m.key) FROM job_metrics m WHERE m.key > keys.key) FROM keys WHERE key IS NOT NULL)
SELECT key FROM keys WHERE key IS NOT NULL

-- A value for an array holds for each of its tasks that has none of its own.
-- name: imported_value
SELECT m.value
FROM main.jobs j CROSS JOIN job_metrics m
WHERE j.run_id = :run_id AND m.key = :key
    AND m.job IN (j.job_id, CAST(j.job_id_raw AS TEXT), CAST(j.array_job_id AS TEXT))
    AND (renamed(m.cluster) IN ('', j.cluster) OR j.cluster IS NULL)
ORDER BY m.job = j.job_id DESC, m.job = CAST(j.job_id_raw AS TEXT) DESC, m.cluster DESC
LIMIT 1
