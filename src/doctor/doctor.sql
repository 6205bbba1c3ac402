-- name: clusters
SELECT c.name, n.name FROM clusters c JOIN names n ON n.id = c.name ORDER BY n.name

-- name: has_cluster
SELECT 1 FROM names WHERE name = ? AND id IN clusters
