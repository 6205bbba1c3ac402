-- name: terms
SELECT a.id, a.since, a.until, a.id IN (SELECT amendment FROM renames WHERE field = 'cluster'),
    t.clause, t.role, t.field, t.value, t.owner, t.since, t.until,
    a.id IN (SELECT amendment FROM renames WHERE field = 'user')
FROM amendments a JOIN amendment_terms t ON t.amendment = a.id
WHERE a.undone_at IS NULL
ORDER BY a.id, t.clause

-- name: had_user
SELECT EXISTS (SELECT 1 FROM run_changes WHERE run = ? AND field = 'user' AND old_value = ?)
