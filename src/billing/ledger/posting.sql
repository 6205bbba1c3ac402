-- name: post
INSERT INTO postings (month, action, billed_in, posted_at, posted_by, remark, card, map, charge, refund_states)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: close
INSERT INTO closed_months (month, since, until, timezone) VALUES (?, ?, ?, ?)

-- name: set_fingerprint
UPDATE closed_months SET fingerprint = ? WHERE month = ?

-- name: waive
UPDATE closed_months SET waives_unknown = 1 WHERE month = ?

-- name: remark_waiver
UPDATE postings SET remark = coalesce(remark || ' ', '') || 'Waived, and so in no amount: ' || ? WHERE id = ?

-- name: bill_postings
UPDATE postings SET billed_in = ? WHERE month = ? AND billed_in IS NULL

-- name: bill_rule_corrections
UPDATE rule_corrections SET month = ? WHERE corrects = ? AND month IS NULL

-- name: insert_lines
INSERT INTO invoice_lines

-- name: knows_account
SELECT EXISTS (SELECT 1 FROM billed_names WHERE field = 'account' AND name = ?1)
    OR EXISTS (SELECT 1 FROM names n CROSS JOIN runs r ON r.account = n.id WHERE n.name = ?1)

-- A credit without a cluster takes the database's cluster, if there is only one.
-- name: grant
INSERT INTO credits (month, cluster, account, cost_center, cents, currency, reason, granted_at, granted_by)
VALUES (?, coalesce(?, (SELECT iif(count(*) = 1, max(n.name), NULL) FROM clusters c JOIN names n ON n.id = c.name)),
    ?, ?, ?, ?, ?, ?, ?)

-- name: month_of_credit
SELECT month FROM credits WHERE id = ? AND cancelled_at IS NULL

-- name: cancel
UPDATE credits SET cancelled_at = ?, cancelled_by = ? WHERE id = ?
