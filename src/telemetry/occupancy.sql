-- name: gpu_runs_of_day
SELECT r.id, r.held_from, r.held_from + r.held_span, coalesce((SELECT home FROM amended_runs WHERE run = r.id), r.cluster),
    r.node_list, r.gpu_peak_busy_ms > 0
FROM runs_by_day r
WHERE r.day = ?
    AND r.gpus > 0 AND r.held_span > 0

-- name: sizes
SELECT node, min(gpus) FROM node_configs WHERE gpus > 0 GROUP BY node
