-- name: lowest_job_id
SELECT min(job_id) FROM runs


-- The finished runs, or if the last parameter is true, the unfinished ones too.
-- name: runs_of_job
SELECT (SELECT name FROM names WHERE id = cluster), submit_time, held_from, held_span FROM decoded_runs
WHERE iif(?4, is_visible, is_finished) AND id IN (
    SELECT id FROM runs WHERE job_id = ?1
    UNION ALL
    SELECT id FROM runs WHERE leader = ?2 AND task = ?3)
