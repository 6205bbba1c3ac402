-- Nobody else sees the copy before it is renamed, so it needs no journal.
-- name: prepare_copy
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;

-- name: attach
ATTACH ? AS source

-- Why the file must not be replaced by a copy of `source`, or no row. The parameter is db_is_unchanged_copy of the
-- file. The first write draws `created`, and every write notes its time in `changed`. A file that only release 1.0
-- has written to has neither, so there the logs must show whose backup it is, and of what time.
-- name: objection
WITH target(key, value) AS (SELECT key, value FROM main.settings),
     own(key, value) AS (SELECT key, value FROM source.settings),
     target_log(time, what) AS (
         SELECT imported_at, kind || bytes FROM main.imports UNION SELECT posted_at, action || month FROM main.postings
         UNION SELECT imported_at, kind || edition FROM main.sheets UNION SELECT granted_at, cents FROM main.credits),
     own_log(time, what) AS (
         SELECT imported_at, kind || bytes FROM source.imports UNION SELECT posted_at, action || month FROM source.postings
         UNION SELECT imported_at, kind || edition FROM source.sheets UNION SELECT granted_at, cents FROM source.credits),
     lacking AS (SELECT * FROM target_log EXCEPT SELECT * FROM own_log)
SELECT objection FROM (SELECT CASE
    WHEN 'snapshot' IN (SELECT key FROM target) AND 'snapshot' IN (SELECT key FROM own) THEN NULL
    WHEN 'snapshot' IN (SELECT key FROM target) THEN 'is a snapshot, and no backup'
    WHEN 'backup' NOT IN (SELECT key FROM target) AND NOT ? THEN 'is a database in use, and no backup'
    WHEN 'created' NOT IN (SELECT key FROM target) THEN CASE
        WHEN (SELECT count(*) FROM lacking) = (SELECT nullif(count(*), 0) FROM target_log) THEN 'is a backup of another database'
        WHEN (SELECT max(time) FROM lacking) >= (SELECT max(time) FROM own_log) THEN 'is a backup of a later state of this database'
    END
    WHEN (SELECT value FROM target WHERE key = 'created') IS NOT (SELECT value FROM own WHERE key = 'created')
        THEN 'is a backup of another database'
    WHEN (SELECT value + 0 FROM target WHERE key = 'changed') > (SELECT value + 0 FROM own WHERE key = 'changed')
        THEN 'is a backup of a later state of this database'
    END AS objection)
WHERE objection IS NOT NULL
