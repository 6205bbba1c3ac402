-- The controller saw a waiting job when it listed it; accounting (rank 2 and up) at any time until its last export.
-- name: unstarted_columns
r.submit_time, iif(r.status, NULL, coalesce(r.end_time, r.submit_time)), r.seen, r.source_flags & 7 >= 2, iif(r.id_form = 1, task_count(r.tasks), 1)

-- name: has_snapshots
SELECT EXISTS (SELECT 1 FROM runs WHERE status > 0 AND seen >= ?1 AND coalesce(submit_time, seen) < ?2)
