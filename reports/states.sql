-- title: Job states
-- about: Jobs and hours by outcome, and the hours that were lost; --by exit-code gives the exit codes.
-- by: state
-- keys: exit_code?
-- sort: cpu_hours, jobs
-- table: jobs cpu_hours lost_cpu_hours gpu_hours jobs_pct lost_pct
-- column: exit_code | text | Exit code | status:signal, of the runs that have ended.
-- column: jobs | count | Jobs | Runs that held an allocation in the window, and unstarted_jobs.
-- column: unstarted_jobs | count | Never started | Runs that left the queue in the window without starting, or were
--   submitted in it and still wait.
-- column: jobs_pct | percent | Share of jobs | 100 x jobs / the jobs of all rows.
-- column: node_hours | hours | Node hours | Nodes x Elapsed. A shared node counts in full.
-- column: cpu_hours | hours | CPU hours | CPUs x Elapsed.
-- column: gpu_hours | hours | GPU hours | GPUs x Elapsed.
-- column: completed_jobs | count | Completed | Runs in the state COMPLETED.
-- column: failed_jobs | count | Failed | Runs in the states FAILED and OUT_OF_MEMORY.
-- column: timeout_jobs | count | Timed out | Runs in the states TIMEOUT and DEADLINE.
-- column: failed_cpu_hours | hours | Failed CPU hours | The CPU hours of failed_jobs.
-- column: timeout_cpu_hours | hours | Timeout CPU hours | The CPU hours of timeout_jobs.
-- column: preempted_cpu_hours | hours | Preempted CPU hours | Those of runs in the state PREEMPTED.
-- column: node_fail_cpu_hours | hours | Node failure CPU hours | Those of runs in the states NODE_FAIL and BOOT_FAIL.
-- column: lost_cpu_hours | hours | Lost CPU hours | The sum of those four.
-- column: lost_gpu_hours | hours | Lost GPU hours | The GPU hours of the same runs.
-- column: lost_pct | percent | Share lost | 100 x lost_cpu_hours / cpu_hours.
WITH outcomes AS (
    SELECT *, CASE
        WHEN state IN ('FAILED', 'OUT_OF_MEMORY') THEN 'failed'
        WHEN state IN ('TIMEOUT', 'DEADLINE') THEN 'timeout'
        WHEN state = 'PREEMPTED' THEN 'preempted'
        WHEN state IN ('NODE_FAIL', 'BOOT_FAIL') THEN 'node'
        WHEN state IS NOT NULL THEN 'kept' END AS outcome,
        iif(:total, NULL, exit_code) AS code
    FROM usage),
summed AS (
    SELECT grp, code,
        sum(jobs + unstarted) AS jobs,
        sum(unstarted) AS unstarted_jobs,
        -- Runs that never started hold nothing, which is not the same as an unknown amount.
        iif(sum(jobs), NULL, 0) AS unheld,
        sum(node_seconds) AS node,
        sum(cpu_seconds) AS cpu,
        iif(max(gpus_untracked), NULL, sum(gpu_seconds)) AS gpu,
        sum((jobs + unstarted) * (state = 'COMPLETED')) AS completed_jobs,
        sum((jobs + unstarted) * (outcome = 'failed')) AS failed_jobs,
        sum((jobs + unstarted) * (outcome = 'timeout')) AS timeout_jobs,
        sum(cpu_seconds * (outcome = 'failed')) AS failed,
        sum(cpu_seconds * (outcome = 'timeout')) AS timeout,
        sum(cpu_seconds * (outcome = 'preempted')) AS preempted,
        sum(cpu_seconds * (outcome = 'node')) AS node_fail,
        sum(cpu_seconds * (outcome <> 'kept')) AS lost_cpu,
        iif(max(gpus_untracked), NULL, sum(gpu_seconds * (outcome <> 'kept'))) AS lost_gpu
    FROM outcomes GROUP BY grp, code)
SELECT grp,
    (code & 255) || ':' || (code >> 8) AS exit_code,
    jobs, unstarted_jobs,
    100.0 * jobs / sum(jobs) OVER () AS jobs_pct,
    coalesce(node, unheld) / 3600.0 AS node_hours,
    coalesce(cpu, unheld) / 3600.0 AS cpu_hours,
    coalesce(gpu, unheld) / 3600.0 AS gpu_hours,
    completed_jobs, failed_jobs, timeout_jobs,
    coalesce(failed, unheld) / 3600.0 AS failed_cpu_hours,
    coalesce(timeout, unheld) / 3600.0 AS timeout_cpu_hours,
    coalesce(preempted, unheld) / 3600.0 AS preempted_cpu_hours,
    coalesce(node_fail, unheld) / 3600.0 AS node_fail_cpu_hours,
    coalesce(lost_cpu, unheld) / 3600.0 AS lost_cpu_hours,
    coalesce(lost_gpu, unheld) / 3600.0 AS lost_gpu_hours,
    100.0 * lost_cpu / cpu AS lost_pct
FROM summed;

SELECT printf('The CPUs of %,d run%s are unknown, and left out of the hours.', sum(jobs), iif(sum(jobs) = 1, '', 's'))
FROM usage WHERE cpu_seconds IS NULL GROUP BY grp;
