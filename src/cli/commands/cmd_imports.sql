-- name: log
SELECT i.id, i.imported_at, i.imported_by, i.source, i.kind, i.first_time, i.last_time, i.new, i.updated, i.unchanged,
    (SELECT count(*) FROM rejected_rows WHERE import = i.id), i.steps, i.bytes
FROM imports i
WHERE (?1 IS NULL OR i.imported_at >= ?1) AND (?2 IS NULL OR i.imported_at < ?2) AND (?3 IS NULL OR i.id = ?3)
ORDER BY i.id

-- name: rejected
SELECT i.id, i.imported_at, i.source, r.line, r.path, r.reason, r.text
FROM imports i JOIN rejected_rows r ON r.import = i.id
WHERE (?1 IS NULL OR i.imported_at >= ?1) AND (?2 IS NULL OR i.imported_at < ?2) AND (?3 IS NULL OR i.id = ?3)
ORDER BY i.id, r.id

-- name: markers
SELECT cluster, max(until) FROM time_sets WHERE name = 'collected' GROUP BY cluster ORDER BY cluster
