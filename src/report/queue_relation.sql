-- An export does not say when it was made, but it cannot be older than what it shows.
-- name: last_activity
SELECT max(time) FROM (
    SELECT last_time AS time FROM imports WHERE exported <> 0 OR kind IN ('sacct text', 'job JSON')
    UNION ALL SELECT submit_time + 1 FROM runs WHERE quality IS NULL AND coalesce(end_time, 1099511627776) = 1099511627776)

-- The controller saw a waiting job when it listed it; accounting (rank 2 and up) at any time until its last export.
-- name: unstarted_columns
r.submit_time, r.end_time, r.seen, r.marks & 7 >= 2, iif(r.id_form = 1, task_count(r.tasks), 1)

-- name: has_snapshots
SELECT EXISTS (SELECT 1 FROM runs WHERE standing > 0 AND seen >= ?1 AND coalesce(submit_time, seen) < ?2)
