-- name: insert_lines
INSERT INTO invoice_lines

-- name: of_month
SELECT * FROM invoice_lines WHERE month = ?

-- name: billed_for_month
SELECT * FROM invoice_lines
WHERE month IN (SELECT billed_in FROM postings WHERE month = ?1) AND coalesce(corrects, month) = ?1 AND credit IS NULL
