-- name: setting
SELECT value FROM settings WHERE key = ?

-- name: set
INSERT OR REPLACE INTO settings VALUES (?, ?)

-- name: unset
DELETE FROM settings WHERE key = ?

-- A backup that is written to has become an original. store/backup.c reads these settings.
-- name: note_change
INSERT OR REPLACE INTO settings
SELECT 'changed', max(?, coalesce((SELECT value + 1 FROM settings WHERE key = 'changed'), 0))

-- name: note_original
DELETE FROM settings WHERE key = 'backup';
INSERT OR IGNORE INTO settings VALUES ('created', hex(randomblob(16)));
