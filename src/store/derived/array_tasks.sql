-- name: task_list
SELECT tasks FROM runs WHERE id = ?

-- Job ids wrap, so a task that was submitted before the array belongs to another.
-- name: count_records
SELECT count(DISTINCT t.task) FROM runs r CROSS JOIN runs t
WHERE r.id = ?1 AND t.leader = r.leader AND t.task BETWEEN ?2 AND ?3 AND (t.task - ?2) % ?4 = 0 AND t.id_form = 2
    AND t.cluster IS r.cluster AND t.status < 2 AND coalesce(coalesce(t.submit_time, t.start_time) >= r.submit_time - 60, true)
