-- The parts of a scan's statement. The columns are put before them.

-- name: from_unfinished_runs
FROM unfinished_runs r WHERE true

-- name: and_held
AND (?3 = 0 OR r.gpus IS NOT 0) AND r.statuses IS NOT NULL

-- name: and_held_in_window
AND (?4 IS NULL OR (r.held_from < ?5 AND r.held_from + max(r.held_span, 1) > ?4))

-- name: and_present_in_window
AND (?4 IS NULL OR (coalesce(r.submit_time, r.held_from) < ?5 AND r.held_from + max(r.held_span, 1) > ?4))


-- name: from_unstarted_runs
FROM unstarted_runs r
WHERE r.waits_until >= coalesce(?4, 0)
    AND (?4 IS NULL OR (coalesce(r.submit_time, r.end_time) < ?5 AND coalesce(r.end_time, r.seen, r.submit_time) >= ?4))

-- name: and_array_task
 AND r.is_array_task
