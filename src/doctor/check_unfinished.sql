-- name: unfinished
SELECT r.job_id, r.held_from, r.held_from + r.held_span, q.runaway, r.time_limit
FROM unfinished_runs r JOIN run_statuses q ON q.id = r.statuses
WHERE r.cluster IS ?1 AND (?3 IS NULL OR r.held_from < ?3)
    AND (?2 IS NULL OR r.held_from + CASE WHEN q.runaway THEN r.held_span ELSE coalesce(r.time_limit, ?2) END >= ?2)
ORDER BY r.held_from
