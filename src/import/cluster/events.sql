-- 1 if it says something new, 0 if not, and no row if the event is new.
-- name: is_changed
SELECT coalesce(?5 > coalesce(until, 0), 0) OR (cpus IS NULL AND ?6 IS NOT NULL)
FROM node_events WHERE cluster = ?1 AND node = ?2 AND since = ?3 AND from_snapshot = ?4

-- name: save
INSERT INTO node_events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (cluster, node, since, from_snapshot) DO UPDATE SET
    until = coalesce(max(until, excluded.until), until, excluded.until),
    seen = max(seen, excluded.seen),
    state = iif((excluded.seen, excluded.state) > (seen, state), coalesce(excluded.state, state), coalesce(state, excluded.state)),
    reason = iif((excluded.seen, excluded.reason) > (seen, reason), coalesce(excluded.reason, reason), coalesce(reason, excluded.reason)),
    cpus = coalesce(max(cpus, excluded.cpus), cpus, excluded.cpus),
    gpus = coalesce(max(gpus, excluded.gpus), gpus, excluded.gpus),
    nodes = coalesce(max(nodes, excluded.nodes), nodes, excluded.nodes)
