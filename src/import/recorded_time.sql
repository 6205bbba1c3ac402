-- The start of each day, in UTC, between two times.
-- name: days_with_samples
SELECT DISTINCT day * 86400 FROM gpu_samples WHERE day BETWEEN ?1 / 86400 AND ?2 / 86400

-- name: visible_runs
SELECT * FROM decoded_runs WHERE is_visible

-- The first End, the last Submit and the time of each import that was not collect's. A snapshot has no log. Among
-- larger ones, an import with fewer runs than days is an extract, which shows only its first day and its last.
-- name: job_imports
WITH logged AS (
    SELECT min(coalesce(first_end, last_time) - 1, last_submit) AS first, max(coalesce(first_end, last_time) - 1, last_submit) AS last,
        iif(imported_at < last_submit, 4102444800, imported_at) AS made_by, new + updated + unchanged AS runs
    FROM imports
    WHERE last_submit IS NOT NULL AND coalesce(first_end, last_time) IS NOT NULL
        AND (cluster IS NULL OR cluster = (SELECT id FROM names WHERE name = ?))
        AND source NOT LIKE 'squeue %' AND source NOT LIKE '% -j %' AND source NOT LIKE '% -S % -E %'),
judged AS (SELECT *, runs * 86400 < last - first AND (SELECT max(runs) FROM logged) >= 100 AS is_extract FROM logged)
SELECT first, iif(is_extract, first, last), made_by FROM judged
UNION ALL
SELECT last, last, made_by FROM judged WHERE is_extract
UNION ALL
SELECT 315532800, 4102444800, 4102444800 WHERE EXISTS (SELECT 1 FROM settings WHERE key = 'snapshot')

-- For each export of events, its first end and its time. For each of telemetry, its first and last sample.
-- name: other_exports
SELECT true, cluster, min(until) - 1, seen FROM node_events WHERE NOT from_snapshot GROUP BY cluster, seen
UNION ALL
SELECT false, '', first_time, last_time FROM imports
WHERE kind IN ('Prometheus reply', 'OpenMetrics text', 'nvidia-smi log') AND last_time IS NOT NULL

-- A waiting record of accounting was seen by the first export that reached its Submit.
-- name: note_listings
INSERT INTO time_sets SELECT 'nodes', cluster, min(taken_at), max(taken_at) + 1 FROM node_snapshots GROUP BY cluster;
INSERT INTO time_sets
SELECT DISTINCT 'queue', coalesce((SELECT name FROM names WHERE id = cluster), ''), seen, seen + 1 FROM unfinished_runs
WHERE seen IS NOT NULL;
UPDATE runs SET seen = max(coalesce(seen, 0), coalesce((
    SELECT min(max(coalesce(last_time, 0), last_submit)) FROM imports WHERE last_submit >= submit_time), submit_time))
WHERE id IN (SELECT id FROM waiting_runs WHERE is_from_accounting);
