-- The runs that began on a day, for which Slurm read a peak of zero while telemetry shows a mean of 5% or more.
-- name: contradicted
SELECT r.node_list FROM days d CROSS JOIN runs_by_day r CROSS JOIN run_statuses q
WHERE d.day = ?1 AND r.day = d.day
    AND (?1 = ?3 OR r.held_from >= d.since AND r.held_from < d.until) AND r.cluster IS ?2
    AND r.gpu_peak_busy_ms = 0 AND r.gpu_mean_busy_ms >= 50 * r.gpus * r.seconds AND r.gpu_mean_busy_ms > 0
    AND q.id = r.statuses AND q.gpu_peak_reason IS NOT 'mig'

-- name: unattributed
SELECT r.held_from FROM (SELECT DISTINCT run FROM gpu_attributions WHERE evidence = ?4) c CROSS JOIN runs r
WHERE r.id = c.run AND r.gpu_mean_busy_ms IS NULL AND r.cluster IS ?1
    AND (?2 IS NULL OR r.held_from + r.held_span > ?2) AND (?3 IS NULL OR r.held_from < ?3)
