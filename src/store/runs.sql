-- name: run
SELECT * FROM runs WHERE id = ?

-- name: last_id
SELECT max(id) FROM runs

-- A ninth row tells the caller that the id has more runs than this returns.
-- name: with_job_id
SELECT * FROM runs WHERE job_id = ?1 AND (cluster IS NULL OR cluster = ?2) LIMIT 9

-- name: near_time
SELECT * FROM (
    SELECT * FROM runs WHERE job_id = ?1 AND (cluster IS NULL OR cluster = ?2)
        AND coalesce(submit_time, start_time, end_time, 0) BETWEEN 1 AND ?3
    ORDER BY coalesce(submit_time, start_time, end_time, 0) DESC LIMIT 4)
UNION ALL
SELECT * FROM (
    SELECT * FROM runs WHERE job_id = ?1 AND (cluster IS NULL OR cluster = ?2)
        AND coalesce(submit_time, start_time, end_time, 0) > ?3
    ORDER BY coalesce(submit_time, start_time, end_time, 0) LIMIT 4)
UNION ALL
SELECT * FROM runs WHERE job_id = ?1 AND (cluster IS NULL OR cluster = ?2)
    AND coalesce(submit_time, start_time, end_time, 0) = 0

-- name: with_task
SELECT * FROM runs
WHERE leader = ?1 AND task = ?2 AND id_form = ?3 AND (cluster IS NULL OR cluster = ?4) AND (job_id IS NULL OR ?5 IS NULL)

-- name: with_digest
SELECT id FROM runs
WHERE job_id = ? AND coalesce(submit_time, start_time, end_time, 0) = ? AND cluster IS ? AND digest = ?

-- name: steps
SELECT * FROM run_steps WHERE id BETWEEN ?1 << 20 AND (?1 << 20) + 1048575

-- name: count_steps
SELECT (id & 1048575) + 1 FROM run_steps WHERE id BETWEEN ?1 << 20 AND (?1 << 20) + 1048575 ORDER BY id DESC LIMIT 1

-- name: erase_steps
DELETE FROM run_steps WHERE id BETWEEN ?1 << 20 AND (?1 << 20) + 1048575

-- name: erase_run
DELETE FROM runs WHERE id = ?

-- name: insert_runs
INSERT OR REPLACE INTO runs

-- name: insert_steps
INSERT OR REPLACE INTO run_steps
