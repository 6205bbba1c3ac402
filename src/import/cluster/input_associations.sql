-- name: has_other_parent
SELECT parent <> ?3 FROM account_parents WHERE cluster = ?1 AND account = ?2

-- The latest export holds, whatever the order in which they are imported.
-- name: save
INSERT INTO account_parents VALUES (?, ?, ?, ?)
ON CONFLICT (cluster, account) DO UPDATE SET parent = excluded.parent, seen = excluded.seen
WHERE (excluded.seen, excluded.parent) > (seen, parent)
