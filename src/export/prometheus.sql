-- name: imports
SELECT max(imported_at), max(last_time) FILTER (WHERE coalesce(first_end, last_submit) IS NOT NULL),
    (SELECT count(*) FROM rejected_rows)
FROM imports
