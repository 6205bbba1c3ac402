-- The columns are put before this. A run is listed under each of its days, and the runs of a block are stored together.
-- name: from_runs_of_days
FROM (SELECT block, bit_or(members) AS members FROM day_runs WHERE day BETWEEN ?1 AND ?2 GROUP BY block) m
CROSS JOIN runs r
WHERE r.id BETWEEN m.block << 5 AND (m.block << 5) + 31 AND (m.members >> (r.id & 31)) & 1

-- name: from_unfinished_runs
FROM runs r WHERE r.status > 0 AND r.status < 2

-- name: and_held
AND (?3 = 0 OR r.gpus IS NOT 0) AND r.statuses IS NOT NULL

-- name: and_held_in_window
AND (?4 IS NULL OR (r.held_from < ?5 AND r.held_from + max(r.held_span, 1) > ?4))

-- name: and_present_in_window
AND (?4 IS NULL OR (coalesce(r.submit_time, r.held_from) < ?5 AND r.held_from + max(r.held_span, 1) > ?4))

-- The expression is that of the index runs_unstarted.
-- name: from_unstarted_runs
FROM runs r
WHERE r.statuses IS NULL AND coalesce(r.end_time, 1099511627776) >= coalesce(?4, 0) AND +r.status < 2
    AND (?4 IS NULL OR coalesce(r.submit_time, r.end_time) < ?5)

-- name: and_array_task
 AND r.id_form = 2
