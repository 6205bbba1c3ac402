-- A row without a position takes that of another row with its UUID. A row without a cluster takes its host's cluster,
-- if the host has only one. Of the rows of a GPU, the fullest comes first.
-- name: devices
SELECT id, uuid, d.host, renamed(d.cluster), model, position, slice, minor,
    CASE WHEN d.cluster = '' AND h.first = h.last THEN h.first ELSE renamed(d.cluster) END AS place,
    CASE WHEN d.host = '' AND uuid <> '' THEN -1
         WHEN position >= 0 THEN position
         ELSE (SELECT coalesce(min(o.position), -1) FROM gpu_devices o
               WHERE o.uuid = d.uuid AND o.host = d.host AND o.position >= 0) END AS slot
FROM gpu_devices d
LEFT JOIN (
    SELECT host, min(renamed(cluster)) AS first, max(renamed(cluster)) AS last FROM gpu_devices WHERE cluster <> '' GROUP BY host) h
    ON h.host = d.host
ORDER BY d.host, place, slot, CASE WHEN slot < 0 THEN uuid END, slice, model = '', uuid = '', uuid, model
