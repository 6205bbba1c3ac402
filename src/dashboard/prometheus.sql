-- name: imports
SELECT max(imported_at), max(last_time), (SELECT count(*) FROM rejected_rows) FROM imports
