-- name: fingerprints
SELECT fingerprint FROM erased_users

-- name: erase
INSERT OR IGNORE INTO erased_users VALUES (?)

-- name: readmit
DELETE FROM erased_users WHERE fingerprint = ?
