-- name: names
SELECT id, field, name FROM billed_names ORDER BY id

-- name: add_name
INSERT INTO billed_names VALUES (?, ?, ?)

-- name: runs_after_posting
SELECT * FROM posted_runs WHERE month = ?1 AND posting <= ?2 AND (replaced_by IS NULL OR replaced_by > ?2)

-- name: changes_of_posting
SELECT * FROM posted_runs WHERE month = ?1 AND (posting = ?2 OR replaced_by = ?2)

-- name: run_id_base
SELECT run_id_base FROM decoded_postings WHERE id = ?

-- name: run
SELECT * FROM billed_runs WHERE id = ?

-- name: insert_runs
INSERT INTO billed_runs

-- name: take_back
UPDATE billed_runs SET replaced_by = ? WHERE id = ?
