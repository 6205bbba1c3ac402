-- From the node in the cluster's last snapshot; no row if that did not have it.
-- name: differs
SELECT (cpus, gpus, gpu_mix, partitions) IS NOT (?4, ?5, ?6, ?7)
FROM node_configs
WHERE node = ?3 AND config = (SELECT config FROM node_snapshots WHERE cluster = ?1 AND taken_at <= ?2 ORDER BY taken_at DESC LIMIT 1)

-- name: add_node
INSERT OR IGNORE INTO node_configs VALUES (?, ?, ?, ?, ?, ?)

-- name: add_snapshot
INSERT OR IGNORE INTO node_snapshots VALUES (?, ?, ?)
