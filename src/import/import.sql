-- name: begin_entry
INSERT INTO imports (imported_at, imported_by, source, kind) VALUES (?, ?, ?, ?)

-- name: end_entry
UPDATE imports
SET bytes = ?, new = ?, updated = ?, unchanged = ?, steps = ?, clipped = ?, exported = ?, first_time = ?, last_time = ?,
    cluster = ?, first_end = ?, last_submit = ?
WHERE id = ?
