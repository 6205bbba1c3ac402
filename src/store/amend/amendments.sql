-- name: terms
SELECT a.id, a.since, a.until, a.id IN (SELECT amendment FROM renames WHERE field = 'cluster'),
    t.clause, t.role, t.field, t.value, t.owner, t.since, t.until
FROM amendments a JOIN amendment_terms t ON t.amendment = a.id
WHERE a.undone_at IS NULL
ORDER BY a.id, t.clause
