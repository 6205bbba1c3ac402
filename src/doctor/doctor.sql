-- name: clusters
SELECT c.name, n.name FROM clusters c JOIN names n ON n.id = c.name ORDER BY n.name
