-- name: count_attempts
SELECT count(*) FROM (SELECT 1 FROM runs WHERE job_id = ? AND cluster IS ? LIMIT 3)

-- name: last_time
SELECT coalesce(max(last_time), 0) FROM imports WHERE cluster = ?

-- name: on_other_clusters
SELECT * FROM runs
WHERE job_id = ?1 AND coalesce(submit_time, start_time, end_time, 0) IN (?2, ?3) AND cluster <> ?4 
