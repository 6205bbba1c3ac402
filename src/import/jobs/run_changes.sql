-- name: add_former_user
INSERT INTO run_changes SELECT ?1, coalesce(?2, 0), 'user', ?3, ?4
WHERE NOT EXISTS (SELECT 1 FROM run_changes WHERE run = ?1 AND field = 'user' AND old_value = ?3)

-- name: add
INSERT INTO run_changes VALUES (?, ?, ?, ?, ?)
