-- The clusters that have runs, as those spell them, and the others that have time of that kind.
-- name: clusters
WITH with_runs AS (SELECT n.name FROM clusters c JOIN names n ON n.id = c.name)
SELECT name FROM (
    SELECT name FROM with_runs
    UNION SELECT renamed(cluster) FROM time_sets
    WHERE (name = ?1 OR (?1 = 'jobs' AND name IN ('own days', 'edges', 'reach'))) AND renamed(cluster) COLLATE NOCASE NOT IN with_runs)
ORDER BY name = '', name
