-- title: GPU hours
-- about: GPU hours by type, requested against allocated; MIG slices and shards apart from whole GPUs.
-- by: gpu-type
-- sort: gpu_hours, shard_hours
-- table: whole_gpu_hours requested_gpu_hours mig_slice_hours shard_hours jobs mps_hours
-- column: jobs | count | Jobs | Runs that held GPUs, or shares of one, in the window.
-- column: gpu_hours | hours | GPU hours | GPUs x Elapsed as Slurm counts them, a MIG slice as one; the same as in node-hours.
-- column: whole_gpu_hours | hours | Whole GPU hours | gpu_hours less mig_slice_hours.
-- column: mig_slice_hours | hours | MIG slice hours | MIG slices x Elapsed, whatever their size.
-- column: shard_hours | hours | Shard hours | gres/shard x Elapsed. Not in gpu_hours.
-- column: mps_hours | hours | MPS hours | gres/mps x Elapsed. Not in gpu_hours.
-- column: requested_gpu_hours | hours | Requested GPU hours | The GPUs in ReqTRES x Elapsed, under the type that was
--   allocated. A job on an exclusive node is allocated more than it requested.
-- column: coverage_pct | percent | Request known | The share of gpu_hours whose request is known.
SELECT grp,
    sum(jobs) AS jobs,
    sum(gpu_seconds) / 3600.0 AS gpu_hours,
    sum(gpu_seconds - mig) / 3600.0 AS whole_gpu_hours,
    sum(mig) / 3600.0 AS mig_slice_hours,
    sum(shards * seconds) / 3600.0 AS shard_hours,
    sum(mps * seconds) / 3600.0 AS mps_hours,
    sum(iif(gpus, 1.0 * gpu_seconds * requested_gpus / gpus, requested_gpus * seconds)) / 3600.0 AS requested_gpu_hours,
    100.0 * sum(gpu_seconds * (requested_gpus IS NOT NULL)) / sum(gpu_seconds) AS coverage_pct
FROM (SELECT *, gpu_seconds * mig_share(grp, gpu_type) AS mig FROM usage)
WHERE gpus OR shards OR mps OR requested_gpus
GROUP BY grp;

SELECT printf('The number of GPUs is unknown for %,d run%s, left out here; export AllocTRES.', sum(jobs), iif(sum(jobs) = 1, '', 's'))
FROM usage WHERE gpus IS NULL AND NOT gpus_untracked GROUP BY grp;

SELECT 'No job has a GPU entry. If there are GPUs, they are not tracked: add gres/gpu to AccountingStorageTRES in slurm.conf.'
FROM imported WHERE NOT has_gpu_runs AND EXISTS (SELECT 1 FROM usage WHERE gpus = 0);
