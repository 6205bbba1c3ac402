-- name: labelled_devices
SELECT DISTINCT device FROM gpu_samples WHERE job > 0 AND job IN (?, ?) AND day BETWEEN ? AND ?

-- The runs of other clusters that had the same id at the same time.
-- name: same_id_elsewhere
SELECT node_list FROM runs
WHERE id IN (SELECT id FROM runs WHERE job_id = ?1
             UNION SELECT id FROM decoded_runs WHERE leader = ?2 AND task = ?6 AND is_array_task)
    AND coalesce((SELECT home FROM amended_runs WHERE run = id), cluster) IS NOT ?3
    AND gpus > 0 AND held_from < ?5 AND held_from + held_span > ?4

-- Each record with the row of the site's map that explains its index, if there is one.
-- name: assignments
SELECT h.host, renamed(h.cluster), h.slurm_index, coalesce(m.uuid, h.uuid), coalesce(m.position, h.position), h.job, h.time
FROM gpu_assignments h
LEFT JOIN gpu_assignments m ON m.job = 0 AND m.host = h.host AND m.slurm_index = h.slurm_index 
    AND renamed(m.cluster) IN ('', ?6)
WHERE h.job IN (nullif(?1, 0), nullif(?2, 0)) AND h.time >= ?3 AND h.time < ?4 AND (?5 IS NULL OR h.step = ?5)

-- name: holds_index
SELECT 1 FROM gpu_assignments WHERE job = ? AND time = ? AND host = ? AND slurm_index = ?

-- name: devices_with_uuid
SELECT id FROM gpu_devices WHERE uuid = ?
