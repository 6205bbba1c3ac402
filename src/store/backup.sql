-- Nobody else sees the copy before it is renamed, so it needs no journal.
-- name: prepare_copy
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;

-- name: attach
ATTACH ? AS source

-- Why the file must not be replaced by a copy of `source`, or no row. The parameter is db_is_unchanged_copy of the
-- file. A backup is an earlier one if the source has had every change that it has had. Each transaction leaves a mark
-- among the settings. Release 1.0 left none, so its logs and erasures stand in for them.
-- name: objection
WITH target(mark) AS (
    SELECT key FROM main.settings WHERE key LIKE 'change %'
    UNION SELECT 'change ' || imported_at || kind || bytes FROM main.imports
    UNION SELECT posted_at || action || month FROM main.postings WHERE action <> 'correct'
    UNION SELECT imported_at || kind || edition FROM main.sheets
    UNION SELECT granted_at || 'credit' || cents FROM main.credits
    UNION SELECT 'change ' || fingerprint FROM main.erased_users),
own(mark) AS (
    SELECT key FROM source.settings WHERE key LIKE 'change %'
    UNION SELECT 'change ' || imported_at || kind || bytes FROM source.imports
    UNION SELECT posted_at || action || month FROM source.postings
    UNION SELECT imported_at || kind || edition FROM source.sheets
    UNION SELECT granted_at || 'credit' || cents FROM source.credits
    UNION SELECT 'change ' || fingerprint FROM source.erased_users)
SELECT objection FROM (SELECT CASE
    WHEN 'snapshot' IN (SELECT key FROM main.settings)
        THEN iif('snapshot' IN (SELECT key FROM source.settings), NULL, 'is a snapshot, and no backup')
    WHEN 'backup' NOT IN (SELECT key FROM main.settings) AND NOT ? THEN 'is a database in use, and no backup'
    WHEN EXISTS (SELECT mark FROM target EXCEPT SELECT mark FROM own)
        THEN 'is a backup of another database, or of a later state: it has changes that this one lacks'
    END AS objection)
WHERE objection IS NOT NULL
