-- name: clusters
SELECT cluster FROM node_snapshots UNION SELECT cluster FROM node_events

-- An event that an old export showed as open ended when the next began.
-- name: sizes
SELECT cluster, since, coalesce(until, lead(since) OVER (PARTITION BY cluster ORDER BY since)), cpus, gpus, nodes
FROM node_events WHERE node = '' ORDER BY since

-- name: clusters_with_events
SELECT DISTINCT cluster FROM node_events WHERE NOT from_snapshot

-- name: tracks_gpus
SELECT EXISTS (SELECT 1 FROM gpu_clusters WHERE name = ?)
