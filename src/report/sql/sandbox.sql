-- name: public_columns
SELECT v.name || ' (' || (SELECT group_concat(name, ', ') FROM pragma_table_info(v.name)) || ')'
FROM sqlite_master v
WHERE v.name IN ('jobs', 'steps', 'tres', 'usage_daily') AND ?1 REGEXP '(?i)\b' || v.name || '\b'
