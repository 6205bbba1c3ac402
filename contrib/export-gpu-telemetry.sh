#!/bin/sh
# Fetches one day, in UTC, of GPU telemetry from Prometheus, and prints the replies for `slurm-analyze import -`.
#
#   export-gpu-telemetry.sh http://prometheus:9090 [DAY]      DAY is anything that date -d reads; yesterday by default
#
#   METRICS    the metrics, with spaces between; by default those of NVIDIA's and AMD's exporters
#   STEP       the seconds between samples; 30 by default
set -eu
server=${1:?usage: export-gpu-telemetry.sh PROMETHEUS_URL [DAY]}
start=$(date -u -d "$(date -u -d "${2:-yesterday}" +%F)" +%s)
step=${STEP:-30}
nvidia='DCGM_FI_DEV_GPU_UTIL DCGM_FI_PROF_GR_ENGINE_ACTIVE DCGM_FI_PROF_SM_ACTIVE DCGM_FI_DEV_FB_USED DCGM_FI_DEV_FB_FREE
    DCGM_FI_DEV_POWER_USAGE DCGM_FI_DEV_MINOR_NUMBER'
amd='amd_gpu_gfx_activity amd_gpu_used_vram amd_gpu_total_vram amd_gpu_power_usage'

for metric in ${METRICS:-$nvidia $amd}; do
    curl -sS --compressed -G "$server/api/v1/query_range" --data-urlencode "query=$metric" \
        -d "start=$start" -d "end=$((start + 86400 - step))" -d "step=$step"
done
