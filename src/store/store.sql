-- name: new_file
PRAGMA page_size = 16384;

-- name: connection
PRAGMA cache_size = -16384;
PRAGMA secure_delete = FAST;

-- name: identity
SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_master)
FROM pragma_application_id, pragma_user_version

-- name: setting
SELECT value FROM settings WHERE key = ?

-- name: set
INSERT OR REPLACE INTO settings VALUES (?, ?)

-- name: unset
DELETE FROM settings WHERE key = ?
