-- name: find_layout
SELECT id FROM layouts WHERE fingerprint = ?

-- name: add_layout
INSERT INTO layouts (fingerprint) VALUES (?)

-- name: add_entry
INSERT INTO layout_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: entries
SELECT kind, name, slot, rounding FROM layout_entries WHERE layout = ? ORDER BY position

-- name: find_list
SELECT id FROM tres_lists WHERE layout = ? AND packed IS ?

-- name: add_list
INSERT INTO tres_lists (layout, packed) VALUES (?, ?)

-- name: list
SELECT layout, packed FROM tres_lists WHERE id = ?
