#!/usr/bin/env bash
# Made-up jobs and GPU telemetry for the cases. Times are minutes after 2026-03-02T10:00:00Z.
T0=1772445600
export UTIL=DCGM_FI_DEV_GPU_UTIL

jobs_header() {
    echo 'Cluster|JobID|JobIDRaw|User|State|Submit|Start|End|ElapsedRaw|NodeList|AllocTRES|NTasks|TRESUsageInTot'
}

# gpu_job ID NODES GPUS FROM UNTIL [SLURMS_READING]: a job and its batch step. CLUSTER and OWNER may be set.
gpu_job() {
    local times="$((T0 + $4 * 60))|$((T0 + $4 * 60))|$((T0 + $5 * 60))|$((($5 - $4) * 60))"
    echo "${CLUSTER:-hpc}|$1|$1|${OWNER:-u$1}|COMPLETED|$times|$2|cpu=1,gres/gpu=$3||"
    echo "${CLUSTER:-hpc}|$1.batch|$1.batch||COMPLETED|$times|$2|cpu=1,gres/gpu=$3|1|cpu=00:01:00${6:+,gres/gpuutil=$6}"
}

# series METRIC LABELS FROM UNTIL VALUE [STEP_SECONDS]: lines of OpenMetrics.
series() {
    local time
    for ((time = T0 + $3 * 60; time < T0 + $4 * 60; time += ${6:-60})); do
        echo "$1{$2} $5 $time"
    done
}

# on HOST INDEX [JOB]: the labels that dcgm-exporter gives that GPU.
on() {
    echo "gpu=\"$2\",UUID=\"GPU-$1-$2\",device=\"nvidia$2\",modelName=\"NVIDIA A100\",Hostname=\"$1\"${3:+,hpc_job=\"$3\"}"
}

# Turns lines of OpenMetrics into the reply of a range query.
as_reply() {
    jq -Rnc '[inputs | capture("^(?<name>[^{]*){(?<labels>.*)} (?<value>\\S+) (?<time>\\S+)$")]
        | group_by(.name + .labels) | {status: "success", data: {resultType: "matrix", result: map({
            metric: ({__name__: .[0].name}
                + ([.[0].labels | capture("(?<key>\\w+)=\"(?<value>[^\"]*)\""; "g")] | from_entries)),
            values: map([(.time | tonumber), .value])})}}'
}

# expect_means ID=PERCENT...: the mean of every run, in the order of their ids. An unavailable one is ID=.
expect_means() {
    expect_equal "$(sql "SELECT job_id || '=' || coalesce(printf('%g', round(gpu_mean_util_pct, 2))
        || substr(gpu_mean_util_pct, 0, 0), '') FROM jobs ORDER BY job_id_raw, cluster, start_time" | xargs)" "$*"
}

# in_every_order 'ID=PERCENT...' FILE...: each rotation of the files and its reverse give those means, and one report.
in_every_order() {
    local means=$1 files turn order
    shift
    files=("$@")
    rm -f first.csv
    for ((turn = 0; turn < $#; turn++)); do
        files=("${files[@]:1}" "${files[0]}")
        for order in "${files[*]}" "$(printf '%s\n' "${files[@]}" | tac | xargs)"; do
            rm -f "$SLURM_ANALYZE_DB"
            # shellcheck disable=SC2086
            expect_status 0 import $order
            expect_means "$means"
            expect_status 0 report gpu-devices --format csv
            [ -e first.csv ] || cp out first.csv
            diff first.csv out || fail "another report after importing $order"
        done
    done
}
