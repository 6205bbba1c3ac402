-- name: in_force
SELECT max(edition) FROM sheets WHERE kind = ?

-- name: add
INSERT INTO sheets (kind, edition, imported_at, imported_by, source, date_order, text) VALUES (?, ?, ?, ?, ?, ?, ?)

-- name: texts
SELECT edition, source, text, date_order FROM sheets WHERE kind = ?

-- name: history
SELECT s.edition, s.source, s.imported_at, s.imported_by, next.imported_at, next.imported_by
FROM sheets s LEFT JOIN sheets next ON next.kind = s.kind AND next.edition = s.edition + 1
WHERE s.kind = ?1 AND s.edition = coalesce(?2, s.edition)
ORDER BY s.edition
