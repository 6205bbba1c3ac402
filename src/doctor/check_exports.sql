-- name: any_stepless_export
SELECT 1 FROM imports WHERE steps = 0 AND exported > 0 LIMIT 1

-- name: clipped_exports
SELECT first_time, last_time, clipped FROM imports
WHERE clipped > 0 AND (?1 IS NULL OR last_time >= ?1) AND (?2 IS NULL OR first_time < ?2)

-- name: clipped_runs
SELECT count(*) FROM runs WHERE standing > 0 AND standing = 1 AND (marks >> 7) & ?

-- name: set_aside
SELECT count(*), max(i.imported_at) FROM rejected_rows r JOIN imports i ON i.id = r.import
WHERE (?1 IS NULL OR coalesce(i.last_time, i.imported_at) >= ?1)
    AND (?2 IS NULL OR coalesce(i.first_time, i.imported_at) < ?2)

-- name: has_runs
SELECT EXISTS (SELECT 1 FROM runs WHERE standing < 2)
