-- name: imports
SELECT max(imported_at), (SELECT count(*) FROM rejected_rows) FROM imports
