-- name: gpu_runs_of_day
SELECT r.id, r.held_from, r.held_from + r.held_span, r.cluster, r.node_list, r.gpu_peak_busy_ms > 0
FROM day_runs m CROSS JOIN runs r
WHERE m.day = ? AND r.id BETWEEN m.block << 5 AND (m.block << 5) + 31 AND (m.members >> (r.id & 31)) & 1
    AND r.gpus > 0 AND r.held_span > 0

-- name: sizes
SELECT node, min(gpus) FROM node_configs WHERE gpus > 0 GROUP BY node
