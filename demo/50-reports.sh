#!/usr/bin/env bash
show report node-hours --period last-month --by account --top 5
show report cpu-efficiency --since 30d --top 5
show job "$(slurm-analyze query --format csv "SELECT job_id FROM jobs WHERE gpus > 1 AND gpu_status = 'measured'
    AND array_job_id IS NULL ORDER BY end_time DESC LIMIT 1" | tail -n 1)"
show report gpu-efficiency --since 30d --top 8
