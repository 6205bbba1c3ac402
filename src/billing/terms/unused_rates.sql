-- name: is_allocated
SELECT EXISTS (SELECT 1 FROM layout_entries WHERE kind = 'alloc' AND name = ? COLLATE NOCASE)
