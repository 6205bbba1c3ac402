-- These hide the public views of the same names.
-- name: narrow
CREATE TEMP VIEW jobs AS SELECT * FROM main.jobs WHERE run_id IN (SELECT run_id FROM selected_runs);
CREATE TEMP VIEW steps AS SELECT * FROM main.steps WHERE run_id IN (SELECT run_id FROM selected_runs);
CREATE TEMP VIEW tres AS SELECT * FROM main.tres WHERE run_id IN (SELECT run_id FROM selected_runs);
CREATE TEMP VIEW usage_daily AS
SELECT * FROM main.usage_daily
WHERE day_is_selected(day, cluster, account, "user", "group", "partition", qos, wckey, state, gpu_type)
    AND day_is_selected(day);

-- name: restore
DROP VIEW temp.jobs;
DROP VIEW temp.steps;
DROP VIEW temp.tres;
DROP VIEW temp.usage_daily;

-- name: is_read_only
PRAGMA query_only
