-- name: closing
SELECT posted_at, posted_by, card, map, charge, refund_states, remark FROM postings WHERE id = ?

-- name: restatements
SELECT posted_at, posted_by, remark FROM postings
WHERE month = ? AND action = 'restate' AND billed_in IS ?
ORDER BY id

-- name: credit
SELECT account, cents, currency, granted_at, granted_by, reason FROM credits WHERE id = ?
