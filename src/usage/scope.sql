-- An export does not say when it was made, but it cannot be older than what it shows.
-- name: last_activity
SELECT max(time) FROM (
    SELECT last_time AS time FROM imports WHERE exported <> 0 OR kind IN ('sacct text', 'job JSON')
    UNION ALL SELECT submit_time + 1 FROM waiting_runs)

-- name: running_until
SELECT max(held_until) FROM unfinished_runs
