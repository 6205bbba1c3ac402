-- title: Waits
-- about: How long jobs waited from eligible to start, and the share that backfill started.
-- by: partition
-- sort: jobs
-- table: median_wait_seconds p90_wait_seconds p99_wait_seconds jobs backfill_pct coverage_pct
-- column: jobs | count | Jobs | Runs that started in the window, but for the later segments of resized jobs.
-- column: median_wait_seconds | seconds | Median wait | The median wait, which is Start - Eligible, or without Eligible
--   Start - Submit. A percentile between two waits is interpolated.
-- column: p90_wait_seconds | seconds | 90th percentile | Nine in ten waited no longer.
-- column: p99_wait_seconds | seconds | 99th percentile | 99 in 100 waited no longer.
-- column: mean_wait_seconds | seconds | Mean wait | The mean of the waits.
-- column: max_wait_seconds | seconds | Longest wait | The largest of the waits.
-- column: backfill_pct | percent | By backfill | The share with SchedBackfill, of the runs whose Flags name a scheduler.
-- column: coverage_pct | percent | Waits known | The share of the runs whose Start, and Eligible or Submit, are known.
-- column: from_submit_jobs | count | From submit | The runs whose wait is counted from Submit, because they have no Eligible.
SELECT grp, jobs,
    median AS median_wait_seconds,
    p90 AS p90_wait_seconds,
    p99 AS p99_wait_seconds,
    1.0 * seconds / known_waits AS mean_wait_seconds,
    longest AS max_wait_seconds,
    100.0 * backfilled / known_schedulers AS backfill_pct,
    100.0 * known_waits / jobs AS coverage_pct,
    from_submit AS from_submit_jobs
FROM waits;

SELECT printf('The wait of %,d run%s is counted from Submit, and so includes any time held or waiting for another job; export Eligible.',
              from_submit, iif(from_submit = 1, '', 's'))
FROM waits WHERE from_submit;

SELECT printf('The wait of %,d run%s is unknown; export Eligible and Start.', jobs - known_waits, iif(jobs - known_waits = 1, '', 's'))
FROM waits WHERE known_waits < jobs;

SELECT printf('Which scheduler started %,d run%s is unknown; export Flags.', jobs - known_schedulers, iif(jobs - known_schedulers = 1, '', 's'))
FROM waits WHERE known_schedulers < jobs;
