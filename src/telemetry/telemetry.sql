-- name: next_day
SELECT min(day) FROM gpu_samples WHERE day > ?

-- name: last_day
SELECT max(day) FROM gpu_samples

-- name: measures
SELECT evidence, since, until, observed, busy FROM gpu_attributions WHERE run = ?

-- A heterogeneous job has at most 128 components, whose raw ids follow their leader's.
-- name: runs_of_job
SELECT id FROM runs WHERE job_id = ?1
UNION ALL
SELECT id FROM runs WHERE leader = ?2 AND task = ?3
UNION ALL
SELECT id FROM decoded_runs WHERE leader BETWEEN ?1 - 127 AND ?1 AND leader + task = ?1 AND is_component

-- The runs of a day that have GPU assignments but cannot be found by host: the telemetry names the host otherwise, such
-- as by its address, or the run has no list of nodes.
-- name: runs_by_record
SELECT r.id FROM runs_by_day r CROSS JOIN gpu_assignments h
WHERE EXISTS (SELECT 1 FROM gpu_assignments) AND r.day = ? AND r.gpus > 0 AND h.job IN (r.job_id, r.task_key)
    AND (r.node_list IS NULL OR EXISTS (SELECT 1 FROM gpu_devices WHERE h.uuid <> '' AND uuid = h.uuid AND host <> h.host))

-- name: erase_attributions
DELETE FROM gpu_attributions WHERE run = ?

-- name: insert_attribution
INSERT INTO gpu_attributions VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: stale_attributions
SELECT DISTINCT c.run, d.host, c.since, c.until
FROM gpu_attributions c CROSS JOIN gpu_devices d LEFT JOIN runs r ON r.id = c.run
WHERE d.id = c.device AND (r.id IS NULL OR (d.cluster <> '' AND renamed(d.cluster) <> (SELECT name FROM names WHERE id = r.cluster)))

-- name: next_total
SELECT since, until FROM gpu_days WHERE since > ? ORDER BY since LIMIT 1

-- name: erase_totals
DELETE FROM gpu_days

-- name: forget_samples
DELETE FROM gpu_samples WHERE day < ?

-- name: forget_totals
DELETE FROM gpu_days WHERE since < ?

-- name: forget_assignments
DELETE FROM gpu_assignments WHERE time < ?1 AND job IN (
    SELECT job FROM job_gpu_assignments a
    WHERE time < ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE job_id = a.job)
        AND NOT EXISTS (SELECT 1 FROM runs r WHERE r.leader = a.leader AND r.task = a.task))

-- The samples of runs that are kept must stay.
-- name: first_attribution
SELECT min(c.since) FROM gpu_attributions c CROSS JOIN runs r WHERE r.id = c.run AND c.since < ?

-- name: hosts_of_cluster
SELECT DISTINCT host FROM gpu_devices WHERE cluster = ?

-- name: runs_on_cluster_gpus
SELECT run FROM gpu_attributions WHERE device IN (SELECT id FROM gpu_devices WHERE cluster = ?)

-- name: forget_cluster_attributions
DELETE FROM gpu_attributions WHERE device IN (SELECT id FROM gpu_devices WHERE cluster = ?)

-- name: forget_cluster_samples
DELETE FROM gpu_samples WHERE device IN (SELECT id FROM gpu_devices WHERE cluster = ?)

-- name: forget_cluster_totals
DELETE FROM gpu_days WHERE device IN (SELECT id FROM gpu_devices WHERE cluster = ?)

-- name: forget_cluster_assignments
DELETE FROM gpu_assignments WHERE cluster = ?

-- name: forget_cluster_devices
DELETE FROM gpu_devices WHERE cluster = ?

-- name: erase_all_attributions
DELETE FROM gpu_attributions
