-- name: unstarted_extent
SELECT min(coalesce(submit_time, end_time)), max(coalesce(end_time, (SELECT seen FROM runs WHERE id = r.id), submit_time))
FROM unstarted_runs r WHERE waits_until >= 0

-- An export does not say when it was made, but it cannot be older than what it shows.
-- name: last_activity
SELECT max(time) FROM (
    SELECT last_time AS time FROM imports WHERE exported <> 0 OR kind IN ('sacct text', 'job JSON')
    UNION ALL SELECT submit_time + 1 FROM waiting_runs)

-- name: reach_of_running
SELECT max(held_until) FROM unfinished_runs
