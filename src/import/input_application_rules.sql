-- name: forget_all
DELETE FROM application_rules

-- name: add
INSERT INTO application_rules (pattern, application) VALUES (?, ?)
