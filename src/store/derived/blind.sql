-- name: groups
SELECT month, cluster, part, gpu_mix FROM blind_groups

-- name: add_group
INSERT INTO blind_groups VALUES (?, ?, ?, ?)

-- name: remove_group
DELETE FROM blind_groups WHERE month = ? AND cluster = ? AND part = ? AND gpu_mix = ?

-- name: remove_groups
DELETE FROM blind_groups

-- name: runs_judged_blind
SELECT id FROM runs WHERE statuses IN (SELECT id FROM run_statuses WHERE gpu_peak_reason = 'blind')

-- name: zeros_of_days
SELECT r.id, r.cluster, r.part, r.gpu_mix
FROM (SELECT DISTINCT block FROM day_runs WHERE day BETWEEN ? AND ?) m
CROSS JOIN runs r
WHERE r.id BETWEEN m.block << 5 AND (m.block << 5) + 31 AND r.gpu_peak_busy_ms = 0
