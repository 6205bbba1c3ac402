-- name: extent
SELECT min(since), max(coalesce(until, seen)) FROM node_events WHERE node <> ''

-- An open event lasts as far as it was seen, or until the node's next. What a snapshot shows yields to accounting.
-- name: events
SELECT cluster, node, since,
    coalesce(until, min(seen, coalesce(lead(since) OVER (PARTITION BY cluster, node ORDER BY since), seen))),
    state, reason, cpus, gpus, until IS NULL
FROM node_events e
WHERE node <> '' AND since < ?2 AND coalesce(until, seen) > ?1
    AND NOT (from_snapshot AND EXISTS (
        SELECT 1 FROM node_events a
        WHERE a.cluster = e.cluster AND a.node = e.node AND NOT a.from_snapshot
            AND a.since <= e.seen AND coalesce(a.until, a.seen) > e.since))
ORDER BY node, since
