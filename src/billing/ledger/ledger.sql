-- name: names
SELECT id, field, name FROM billed_names ORDER BY id

-- name: add_name
INSERT INTO billed_names VALUES (?, ?, ?)

-- name: runs_after_posting
SELECT r.* FROM postings p CROSS JOIN billed_runs r ON r.id BETWEEN p.id << 32 AND (p.id << 32) + 0xffffffff
WHERE p.month = ?1 AND p.id <= ?2 AND (r.replaced_by IS NULL OR r.replaced_by > ?2)

-- name: changes_of_posting
SELECT r.* FROM postings p CROSS JOIN billed_runs r ON r.id BETWEEN p.id << 32 AND (p.id << 32) + 0xffffffff
WHERE p.month = ?1 AND (p.id = ?2 OR r.replaced_by = ?2)

-- name: run
SELECT * FROM billed_runs WHERE id = ?

-- name: insert_runs
INSERT INTO billed_runs

-- name: take_back
UPDATE billed_runs SET replaced_by = ? WHERE id = ?
