-- ?1 is the number, ?2 the form of 123_7 or 123+1, and ?3 the 7 or the 1.
-- name: runs
SELECT id, cluster FROM decoded_runs
WHERE is_visible AND id IN (
    SELECT id FROM runs WHERE job_id = ?1 AND ?3 IS NULL
    UNION SELECT id FROM runs WHERE leader = ?1 AND ?3 IS NULL
    UNION SELECT id FROM runs WHERE leader = ?1 AND task = ?3 AND id_form = ?2)
ORDER BY coalesce(submit_time, start_time, end_time) DESC, start_time DESC, task DESC, job_id DESC, id DESC
