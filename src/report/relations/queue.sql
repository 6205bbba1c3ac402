-- The controller saw a waiting job when it listed it; accounting at any time until its last export.
-- name: unstarted_columns
r.submit_time, iif(r.is_finished, coalesce(r.end_time, r.submit_time), NULL), r.seen, r.is_from_accounting,
iif(r.is_array_remainder, task_count(r.tasks), 1)

-- name: has_snapshots
SELECT EXISTS (SELECT 1 FROM unfinished_runs WHERE seen >= ?1 AND coalesce(submit_time, seen) < ?2)
