-- name: exported_names
SELECT cluster, account, user, grp, part, qos, wckey FROM amended_runs WHERE run = ?

-- name: stored_names
SELECT cluster, account, user, grp, part, qos, wckey FROM runs WHERE id = ?

-- name: set_exported_names
INSERT OR REPLACE INTO amended_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: drop_exported_names
DELETE FROM amended_runs WHERE run = ?

-- name: note_move
INSERT OR IGNORE INTO cluster_moves VALUES (?, ?)

-- name: add_cluster
INSERT OR IGNORE INTO clusters VALUES (?)

-- A fingerprint is of sums, which stay the same if two runs swap their accounts, or one gets another user.
-- name: ask_for_recount
UPDATE closed_months SET fingerprint = -1 WHERE ?1 < until AND ?2 >= since AND fingerprint IS NOT NULL
