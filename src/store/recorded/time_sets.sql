-- A cluster has the time of its former names. Without exports of its own, it has the jobs' time of the clusters that
-- it was given runs of.
-- name: windows_with_amendments
SELECT since, until FROM time_sets
WHERE name = ?1 AND (renamed(cluster) = ?2 COLLATE NOCASE
    OR (?3 AND renamed(cluster) IN (SELECT source FROM cluster_moves WHERE target = ?2)
        AND NOT EXISTS (SELECT 1 FROM time_sets WHERE renamed(cluster) = ?2 COLLATE NOCASE)))
ORDER BY since

-- name: windows
SELECT since, until FROM time_sets WHERE name = ?1 AND (?2 IS NULL OR cluster = ?2) ORDER BY since

-- The rest take the set's name, the cluster, since and until.
-- name: add_union
INSERT INTO time_sets
SELECT ?1, ?2, min(?3, coalesce(min(since), ?3)), max(?4, coalesce(max(until), ?4))
FROM time_sets WHERE name = ?1 AND cluster = ?2 AND since <= ?4 AND until >= ?3

-- name: drop_united
DELETE FROM time_sets WHERE name = ?1 AND cluster = ?2 AND since <= ?4 AND until >= ?3 AND rowid <> last_insert_rowid()

-- name: keep_later_part
INSERT INTO time_sets
SELECT name, cluster, ?4, until FROM time_sets WHERE name = ?1 AND (?2 IS NULL OR cluster = ?2) AND since < ?4 AND until > ?4

-- name: drop_inner_part
DELETE FROM time_sets WHERE name = ?1 AND (?2 IS NULL OR cluster = ?2) AND since >= ?3 AND since < ?4

-- name: keep_earlier_part
UPDATE time_sets SET until = ?3 WHERE name = ?1 AND (?2 IS NULL OR cluster = ?2) AND since < ?3 AND until > ?3 AND ?3 < ?4
