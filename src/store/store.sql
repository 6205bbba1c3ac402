-- name: setting
SELECT value FROM settings WHERE key = ?

-- name: set
INSERT OR REPLACE INTO settings VALUES (?, ?)

-- name: unset
DELETE FROM settings WHERE key = ?

-- A backup that is written to has become an original. store/backup.sql reads these settings.
-- name: note_change
DELETE FROM settings WHERE key = 'backup';
INSERT INTO settings VALUES ('change ' || hex(randomblob(8)), '');
