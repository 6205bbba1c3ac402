-- A temporary table hides the stored one of the same name, so the ordinary code for sums fills these.
-- name: hide_tables
PRAGMA query_only = OFF;
CREATE TEMP TABLE sums (id INTEGER PRIMARY KEY, tier, period, shard, entries);
CREATE INDEX temp.sums_by_period ON sums (tier, period, shard);
CREATE TEMP TABLE days (day INTEGER PRIMARY KEY, date, since, until);
CREATE TEMP TABLE day_runs (day, block, members, PRIMARY KEY (day, block)) WITHOUT ROWID;
CREATE TEMP TABLE gpu_clusters (name INTEGER PRIMARY KEY);
CREATE TEMP TABLE run_statuses AS SELECT * FROM main.run_statuses;

-- The stored lists may name more runs than they must, but never fewer.
-- name: days_with_wrong_lists
SELECT count(DISTINCT day) FROM (
    SELECT t.day FROM temp.day_runs t LEFT JOIN main.day_runs m USING (day, block)
    WHERE t.members & ~coalesce(m.members, 0)
    UNION ALL
    SELECT day FROM (SELECT * FROM temp.days EXCEPT SELECT * FROM main.days))
