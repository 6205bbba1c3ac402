-- title: Job sizes
-- about: Jobs and hours by size class, with the largest job of each; --by job --top 10 lists the largest.
-- keys: size_class nodes_class? gpus_class? job_id?
-- table: jobs cpu_hours cpu_hours_pct gpu_hours largest_job max_nodes max_cpus
-- column: size_class | text | CPUs | 1, 2-4, 5-16, 17-64 and so on: the CPUs that the runs had.
-- column: nodes_class | text | Nodes | The same classes of nodes.
-- column: gpus_class | text | GPUs | The same classes of GPUs, and 0.
-- column: job_id | text | Job | One run's raw id. The rows then go from the most CPUs down.
-- column: jobs | count | Jobs | Runs that held an allocation in the window.
-- column: node_hours | hours | Node hours | Nodes x Elapsed. A shared node counts in full.
-- column: cpu_hours | hours | CPU hours | CPUs x Elapsed.
-- column: gpu_hours | hours | GPU hours | GPUs x Elapsed.
-- column: cpu_hours_pct | percent | Share of CPU hours | 100 x cpu_hours / those of all rows.
-- column: max_nodes | count | Most nodes | Of any of the runs.
-- column: max_cpus | count | Most CPUs | Of any of the runs.
-- column: max_gpus | count | Most GPUs | Of any of the runs.
-- column: largest_job | text | Largest job | The raw id of the run with the most CPUs, and of those the longest.
SELECT grp,
    iif(:total, NULL, size_class(cpus)) AS size_class,
    iif(:by_nodes_class AND NOT :total, size_class(nodes), NULL) AS nodes_class,
    iif(:by_gpus_class AND NOT :total, size_class(gpus), NULL) AS gpus_class,
    iif(:total, NULL, job_id) AS job_id,
    sum(jobs) AS jobs,
    sum(node_seconds) / 3600.0 AS node_hours,
    sum(cpu_seconds) / 3600.0 AS cpu_hours,
    iif(max(gpus_untracked), NULL, sum(gpu_seconds)) / 3600.0 AS gpu_hours,
    100.0 * sum(cpu_seconds) / sum(sum(cpu_seconds)) OVER () AS cpu_hours_pct,
    max(nodes) AS max_nodes,
    max(cpus) AS max_cpus,
    max(gpus) AS max_gpus,
    arg_max(longest_job, cpus * 1e9 + longest_seconds) AS largest_job
FROM usage
GROUP BY grp, 2, 3, 4, 5
ORDER BY grp, iif(:by_job_id, -max(cpus), NULL), iif(:by_job_id, -cpu_hours, NULL), size_class IS NULL, size_class + 0,
    nodes_class + 0, gpus_class + 0, job_id;
