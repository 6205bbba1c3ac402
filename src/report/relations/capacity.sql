-- name: clusters
SELECT cluster FROM node_snapshots UNION SELECT cluster FROM node_events

-- An event that an old export showed as open ended when the next began.
-- name: sizes
SELECT cluster, since, coalesce(until, lead(since) OVER (PARTITION BY cluster ORDER BY since)), cpus, gpus, nodes
FROM node_events WHERE node = '' ORDER BY since

-- name: changes_before
SELECT cluster, since
FROM (SELECT cluster, since, cpus <> lag(cpus) OVER before OR gpus <> lag(gpus) OVER before AS differs
      FROM node_events WHERE node = '' AND cpus IS NOT NULL AND since <= ?
      WINDOW before AS (PARTITION BY cluster ORDER BY since))
WHERE differs


-- name: tracks_gpus
SELECT EXISTS (SELECT 1 FROM gpu_clusters WHERE name = ?)
