#!/usr/bin/env bash
# Builds sacct dumps in which only what matters to a test is spelled out:
#     job 1 Elapsed=02:00:00; step 1.batch TotalCPU=01:00:00; import_rows
# By default a run is ana's, with 4 CPUs and 8 GiB on one node for an hour from 2026-03-02T10:00.

DUMP_COLUMNS=(Cluster JobID User Account Partition State Submit Start End Elapsed Suspended Timelimit NTasks AllocTRES
    TotalCPU TRESUsageInTot)

# Chooses the columns, before the first row.
columns() {
    DUMP_COLUMNS=("$@")
}

add_row() {
    local -A cells=([Cluster]=hpc [Account]=lab [State]=COMPLETED [Start]=2026-03-02T10:00:00 [Elapsed]=01:00:00
        [AllocTRES]="billing=4,cpu=4,mem=8G,node=1" [TotalCPU]=00:00:00)
    local pair column line=
    for pair in "$@"; do
        cells[${pair%%=*}]=${pair#*=}
    done
    : "${cells[Submit]=${cells[Start]}}"
    for column in "${DUMP_COLUMNS[@]}"; do
        line+="|${cells[$column]-}"
    done
    echo "${line:1}" >>rows
}

job() {
    add_row JobID="$1" User=ana Partition=cpu "${@:2}"
}

step() {
    add_row JobID="$1" NTasks=1 "${@:2}"
}

# gpu_job ID GPUS USAGE [COLUMN=VALUE]...: a job of A100s whose batch step has that in TRESUsageInTot.
gpu_job() {
    local alloc="AllocTRES=cpu=4,gres/gpu:a100=$2,gres/gpu=$2,mem=8G,node=1"
    job "$1" "$alloc" Partition=gpu "${@:4}"
    step "$1.batch" "$alloc" "${@:4}" User= Partition= TRESUsageInTot="cpu=00:30:00,${3:+$3,}mem=1G"
}

# Writes the rows so far as ./dump.txt, and starts afresh.
write_rows() {
    (IFS='|' && echo "${DUMP_COLUMNS[*]}" && cat rows) >dump.txt
    rm rows
}

# shellcheck disable=SC2120 # the options are optional
import_rows() {
    write_rows
    expect_status "${STATUS:-0}" import "$@" dump.txt
}

# expect_jobs <<ROWS: like expect_rows, for those columns of the jobs view.
expect_jobs() {
    expect_rows query "SELECT * FROM jobs ORDER BY job_id_raw, job_id, submit_time, start_time, elapsed_seconds"
}
