-- The second after the cluster's last event from ?2 on, if the silence from then to ?3 is more than twice the longest
-- before it. ?4 is the present, and ?5 the fewest hours with events from which that can be told.
-- name: last_event_before_silence
WITH events(time) AS (
    SELECT CASE moment.column1 WHEN 0 THEN r.submit_time WHEN 1 THEN r.start_time ELSE r.end_time END
    FROM days d CROSS JOIN runs_by_day r CROSS JOIN (VALUES (0), (1), (2)) moment
    WHERE d.until > ?2 AND r.day = d.day AND r.is_from_accounting
        AND r.cluster IN (SELECT id FROM names WHERE id IN clusters AND name = renamed(?1) COLLATE NOCASE)),
hours(time) AS (SELECT max(time) FROM events WHERE time BETWEEN ?2 AND ?4 GROUP BY time / 3600)
SELECT iif(count(*) >= ?5 AND ?3 - max(time) > 2 * max(silence), max(time) + 1, NULL)
FROM (SELECT time, time - lag(time) OVER (ORDER BY time) AS silence FROM hours)
