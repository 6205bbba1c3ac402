-- name: clusters
SELECT n.name FROM clusters c JOIN names n ON n.id = c.name ORDER BY 1

-- name: last_import
SELECT max(imported_at) FROM imports
