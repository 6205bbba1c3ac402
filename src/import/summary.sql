-- name: rejected
SELECT i.source, r.line, r.path, r.reason, r.text, r.run IS NOT NULL
FROM rejected_rows r JOIN imports i ON i.id = r.import
WHERE r.import = ? ORDER BY r.line, r.id
