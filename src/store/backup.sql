-- Nobody else sees the copy before it is renamed, so it needs no journal.
-- name: prepare_copy
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;

-- name: mark_as_backup
INSERT OR REPLACE INTO settings VALUES ('backup', '1')

-- name: attach
ATTACH ? AS source

-- Why the file must not be replaced by a copy of `source`, or no row. `created` is drawn when a database is made,
-- and every write notes its time in `changed`. Format 1 had neither, so there the logs must show that nothing is lost.
-- name: objection
WITH target(key, value) AS (SELECT key, value FROM main.settings),
    own(key, value) AS (SELECT key, value FROM source.settings)
SELECT objection FROM (SELECT CASE
    WHEN 'snapshot' IN (SELECT key FROM target) AND 'snapshot' IN (SELECT key FROM own) THEN NULL
    WHEN 'snapshot' IN (SELECT key FROM target) THEN 'is a snapshot, and no backup'
    WHEN 'changed' NOT IN (SELECT key FROM target) THEN iif(EXISTS (
        SELECT * FROM (SELECT imported_at, kind, bytes FROM main.imports
            EXCEPT SELECT imported_at, kind, bytes FROM source.imports)
        UNION ALL SELECT * FROM (SELECT posted_at, action, month FROM main.postings
            EXCEPT SELECT posted_at, action, month FROM source.postings)
        UNION ALL SELECT * FROM (SELECT imported_at, kind, edition FROM main.sheets
            EXCEPT SELECT imported_at, kind, edition FROM source.sheets)
        UNION ALL SELECT * FROM (SELECT granted_at, cents, month FROM main.credits
            EXCEPT SELECT granted_at, cents, month FROM source.credits)),
        'has imports or billing records that this database lacks', NULL)
    WHEN 'backup' NOT IN (SELECT key FROM target) THEN 'is a database in use, and no backup'
    WHEN (SELECT value FROM target WHERE key = 'created') IS NOT (SELECT value FROM own WHERE key = 'created')
        THEN 'is a backup of another database'
    WHEN (SELECT value + 0 FROM target WHERE key = 'changed') > (SELECT value + 0 FROM own WHERE key = 'changed')
        THEN 'is a backup of a later state of this database'
    END AS objection)
WHERE objection IS NOT NULL
