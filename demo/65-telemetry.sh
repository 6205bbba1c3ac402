#!/usr/bin/env bash
show report gpu-devices --by node --top 3
job=$(slurm-analyze query --format csv "SELECT job_id FROM jobs WHERE gpu_mean_util_pct IS NOT NULL
    ORDER BY gpus * (gpu_peak_util_pct - gpu_mean_util_pct) DESC LIMIT 1" | tail -n 1)
show job "$job"
