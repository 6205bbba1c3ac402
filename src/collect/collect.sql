-- name: own_cluster
SELECT cluster FROM collected WHERE command = ? AND cluster <> '' ORDER BY until DESC LIMIT 1

-- name: marker
SELECT max(until) FROM collected WHERE cluster = ?1 OR (cluster = '' AND command = ?2)

-- name: earliest_marker
SELECT min(until) FROM (SELECT max(until) AS until FROM collected GROUP BY cluster)

-- name: latest_import
SELECT max(last_submit) FROM imports

-- Whether the time just before ?3 was collected.
-- name: is_collected
SELECT 1 FROM collected WHERE (cluster = ?1 OR (cluster = '' AND command = ?2)) AND since < ?3 AND until >= ?3

-- name: name_cluster
UPDATE collected SET cluster = ?1 WHERE cluster = '' AND command = ?2

-- The new period is merged with those that it touches. No period may end in the future, as after a wrong clock.
-- name: add_period
INSERT INTO collected
SELECT ?1, ?2, min(?3, coalesce(min(since), ?3)), min(?5, max(?4, coalesce(max(until), ?4)))
FROM collected WHERE cluster = ?1 AND command = ?2 AND since <= ?4 AND until >= ?3

-- name: drop_merged_periods
DELETE FROM collected
WHERE cluster = ?1 AND command = ?2 AND ((since <= ?4 AND until >= ?3) OR since > ?5) AND rowid <> last_insert_rowid()

-- The unfinished runs that were not seen running at ?2 or later. And, as sacct leaves out the steps that ended before
-- its window, those that were under way at ?3, on day ?4.
-- name: incomplete
SELECT coalesce(job_id, leader), min(coalesce(submit_time, start_time, 0)) AS since FROM (
    SELECT job_id, leader, cluster, submit_time, start_time FROM unfinished_runs
    WHERE NOT (source_rank = ?5 AND coalesce(start_time + elapsed + coalesce(suspended, 0), 0) >= ?2)
    UNION ALL
    SELECT r.job_id, r.leader, r.cluster, r.submit_time, r.start_time FROM runs_by_day r
    WHERE r.day = ?4 AND r.held_from < ?3 AND r.held_until >= ?3)
WHERE cluster IS NULL OR cluster IN (SELECT id FROM names WHERE id IN clusters AND name = ?1 COLLATE NOCASE)
    OR (?1 IS NULL AND (SELECT count(*) FROM clusters) = 1)
GROUP BY 1
ORDER BY since
