-- name: changes
SELECT exported_at, group_concat(field || ' from ' || coalesce(old_value, 'none') || ' to ' || coalesce(new_value, 'none'), ', ')
FROM (SELECT * FROM run_changes WHERE run = ? ORDER BY rowid) GROUP BY exported_at ORDER BY exported_at

-- name: amendments
SELECT a.made_at, a.id, a.made_by, a.reason, (
    SELECT group_concat(field || ' to ' || coalesce(nullif(value, ''), 'none'), ', ') FROM amendment_terms
    WHERE amendment = a.id AND role = 'set')
FROM amended_runs r CROSS JOIN json_each(r.amendments) e JOIN amendments a ON a.id = e.value
WHERE r.run = ? ORDER BY a.id
