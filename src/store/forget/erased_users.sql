-- name: fingerprints
SELECT fingerprint FROM erased_users

-- name: erase
INSERT OR IGNORE INTO erased_users VALUES (?)

-- An earlier backup still has the erasure, and must go on passing for an earlier one.
-- name: note_readmission
INSERT OR IGNORE INTO settings SELECT 'change ' || fingerprint, '' FROM erased_users WHERE fingerprint = ?

-- name: readmit
DELETE FROM erased_users WHERE fingerprint = ?
