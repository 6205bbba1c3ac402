-- Whether the node differs from that in the latest snapshot; no row if that snapshot lacks the node.
-- name: node_differs
SELECT (cpus, gpus, gpu_mix, partitions) IS NOT (?4, ?5, ?6, ?7)
FROM node_configs
WHERE node = ?3 AND config = (SELECT config FROM node_snapshots WHERE cluster = ?1 AND taken_at <= ?2 ORDER BY taken_at DESC LIMIT 1)

-- name: add_node
INSERT OR IGNORE INTO node_configs VALUES (?, ?, ?, ?, ?, ?)

-- name: add_snapshot
INSERT OR IGNORE INTO node_snapshots VALUES (?, ?, ?)

-- Whether the event adds to the stored one; no row if the event is new.
-- name: event_differs
SELECT coalesce(?5 > coalesce(until, 0), 0) OR (cpus IS NULL AND ?6 IS NOT NULL)
FROM node_events WHERE cluster = ?1 AND node = ?2 AND since = ?3 AND from_snapshot = ?4

-- name: save_event
INSERT INTO node_events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (cluster, node, since, from_snapshot) DO UPDATE SET
    until = coalesce(max(until, excluded.until), until, excluded.until),
    seen = max(seen, excluded.seen),
    state = iif((excluded.seen, excluded.state) > (seen, state), coalesce(excluded.state, state), coalesce(state, excluded.state)),
    reason = iif((excluded.seen, excluded.reason) > (seen, reason), coalesce(excluded.reason, reason), coalesce(reason, excluded.reason)),
    cpus = coalesce(max(cpus, excluded.cpus), cpus, excluded.cpus),
    gpus = coalesce(max(gpus, excluded.gpus), gpus, excluded.gpus),
    nodes = coalesce(max(nodes, excluded.nodes), nodes, excluded.nodes)

-- name: is_parent
SELECT EXISTS (SELECT 1 FROM account_parents WHERE parent = ?)

-- name: has_other_parent
SELECT parent <> ?3 FROM account_parents WHERE cluster = ?1 AND account = ?2

-- The latest export holds, whatever the order in which they are imported.
-- name: save_parent
INSERT INTO account_parents VALUES (?, ?, ?, ?)
ON CONFLICT (cluster, account) DO UPDATE SET parent = excluded.parent, seen = excluded.seen
WHERE (excluded.seen, excluded.parent) > (seen, parent)
