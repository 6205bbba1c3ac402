-- The clusters for which an export of jobs covers some of a period; NULL for several.
-- name: exported_clusters
SELECT (SELECT name FROM names WHERE id = cluster) FROM imports
WHERE coalesce(first_end, last_submit) IS NOT NULL AND first_time < ?2 AND last_time > ?1
UNION
SELECT nullif(cluster, '') FROM collected WHERE since < ?2 AND until > ?1
