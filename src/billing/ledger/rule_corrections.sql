-- name: closed_months
SELECT month FROM closed_months ORDER BY month


-- name: insert
INSERT INTO rule_corrections

-- name: lines
SELECT * FROM rule_corrections WHERE corrects = ? AND month IS ?
