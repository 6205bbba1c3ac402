-- How many runs were submitted and ended on a day, up to ?3. Only an export of that day can have had them.
-- name: runs_within_day
SELECT count(*) FROM (
    SELECT 1 FROM days d CROSS JOIN runs_by_day r
    WHERE d.day = ?2 AND r.day = d.day AND r.cluster IS ?1 AND r.is_finished
        AND coalesce(r.submit_time, r.held_from) >= d.since
        AND coalesce(r.end_time, r.held_from + r.held_span) <= d.until
    LIMIT ?3)

-- The last column says that sacct was asked for just that time, so that a day without runs was a quiet one. The window
-- of any other export is known from its runs: it began before the first End, and ended after the last Submit.
-- name: exported
SELECT since, until - 1, 1 FROM collected WHERE cluster IN (?2, '') OR ?2 IS NULL
UNION ALL
SELECT min(coalesce(first_end, last_time), last_submit), max(coalesce(first_end, last_time), last_submit), 0
FROM imports
WHERE last_submit IS NOT NULL AND coalesce(first_end, last_time) IS NOT NULL AND (cluster IS NULL OR cluster = ?1)
    AND source NOT LIKE 'squeue %' AND source NOT LIKE '% -j %'

-- name: latest_day
SELECT max(day) FROM days

-- name: latest_import
SELECT max(imported_at) FROM imports WHERE last_submit IS NOT NULL
