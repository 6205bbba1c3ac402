-- name: pieces
SELECT entries FROM sums WHERE tier = ? AND period = ? AND shard BETWEEN ? AND ?

-- name: all_pieces
SELECT tier, period, entries FROM sums WHERE tier >= 0 AND tier < ?

-- name: stored_size
SELECT count(*), sum(length(entries)) FROM sums WHERE tier = ? AND period = ? AND shard = ?

-- name: erase_pieces
DELETE FROM sums WHERE tier = ? AND period = ? AND shard = ?

-- name: add_piece
INSERT INTO sums (tier, period, shard, entries) VALUES (?, ?, ?, ?)

-- name: extent
SELECT (SELECT min(period) FROM sums WHERE tier = ?1 AND period >= 0),
    (SELECT max(period) FROM sums WHERE tier = ?1 AND period >= 0)

-- name: add_day
INSERT OR IGNORE INTO days VALUES (?, ?, ?, ?)

-- name: add_day_runs
INSERT INTO day_runs VALUES (?, ?, ?) ON CONFLICT (day, block) DO UPDATE SET members = members | excluded.members

-- name: add_gpu_cluster
INSERT OR IGNORE INTO gpu_clusters VALUES (?)

-- name: erase_all
DELETE FROM gpu_clusters;
DELETE FROM sums;
DELETE FROM days;
DELETE FROM day_runs;

-- name: from_runs_of_days
FROM (SELECT block, bit_or(members) AS members FROM day_runs WHERE day BETWEEN ?1 AND ?2 GROUP BY block) m
CROSS JOIN decoded_runs r
WHERE r.id BETWEEN m.block << 5 AND (m.block << 5) + 31 AND (m.members >> (r.id & 31)) & 1

-- name: all_runs
SELECT * FROM runs
