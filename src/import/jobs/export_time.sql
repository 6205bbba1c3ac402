-- The step leaves room for the repeats within a file, which count a millisecond each.
-- name: after_latest
SELECT max(exported_ms) + 10 FROM imports WHERE id > (SELECT max(id) FROM imports) - 20 AND exported_ms < ?

-- name: has_head
SELECT 1 FROM imports WHERE head_hash = ? LIMIT 1

-- Each copy takes over the time, unless --at gave it another.
-- name: time_of_copy
SELECT exported_ms FROM imports WHERE head_hash = ? AND content_hash = ? ORDER BY id DESC LIMIT 1

-- name: store
UPDATE imports SET exported_ms = ?, head_hash = ?, content_hash = ? WHERE id = ?
