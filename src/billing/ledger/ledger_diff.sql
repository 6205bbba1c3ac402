-- name: lowest_job_id
SELECT min(job_id) FROM runs


-- The finished runs, or if the last parameter is true, the unfinished ones too.
-- name: runs_of_job
SELECT (SELECT name FROM names WHERE id = cluster), submit_time, held_from, held_span FROM decoded_runs
WHERE iif(?4, is_visible, is_finished) AND id IN (
    SELECT id FROM runs WHERE job_id = ?1
    UNION ALL
    SELECT id FROM runs WHERE leader = ?2 AND task = ?3)

-- name: was_set
SELECT EXISTS (SELECT 1 FROM amendment_terms WHERE role = 'set' AND field = ?1 AND value IN (?2, ?3))

-- Whether an amendment or a later export may have taken the value ?2 from the job ?3.
-- name: was_corrected
SELECT EXISTS (SELECT 1 FROM amendment_terms WHERE role = 'set' AND field = ?1 AND value IN (?2, ''))
    OR EXISTS (SELECT 1 FROM runs r JOIN run_changes c ON c.run = r.id WHERE r.job_id = ?3 AND c.field = ?1 AND c.old_value = ?2)
