#!/usr/bin/env bash
# Slurm's GPU peak, and the evidence that makes a reading doubtful.
# shellcheck source=../dump.sh
source "$ROOT/tests/dump.sh"

SILENT=gres/gpumem=0,gres/gpuutil=0

test_busy_gpus_are_summed_over_steps_and_capped() {
    gpu_job 1 4 gres/gpuutil=0
    step 1.0 Elapsed=00:30:00 AllocTRES=gres/gpu=4 TRESUsageInTot=gres/gpuutil=320
    gpu_job 2 4 ""
    step 2.0 AllocTRES=gres/gpu=1 TRESUsageInTot=gres/gpuutil=180
    gpu_job 3 1 gres/gpuutil=70
    step 3.0 TRESUsageInTot=gres/gpuutil=70
    gpu_job 4 2 ""
    step 4.0 Elapsed=05:00:00 TRESUsageInTot=gres/gpuutil=100
    gpu_job 5 1 gres/gpuutil=0
    gpu_job 6 4 ""
    job 7
    step 7.0 TRESUsageInTot=gres/gpuutil=0
    import_rows
    expect_jobs <<ROWS
job_id,gpu_peak_util_pct,gpu_status,gpu_reason
1,40,measured,
2,25,measured,
3,100,measured,
4,50,measured,
5,0,zero,
6,,unavailable,not-gathered
7,,,
ROWS
    # Busy: 1.6 + 1 + 1 + 1 + 0 of 12 measured GPU hours.
    expect_rows report gpu-efficiency <<ROWS
jobs,gpu_hours,peak_util_pct,mean_util_pct,idle_gpu_hours,measured_gpu_hours,zero_gpu_hours,unavailable_gpu_hours,coverage_pct
6,16,38.333,,7.4,12,1,4,75
ROWS
    says "config slurm-version"
}

test_the_average_stands_in_for_the_total() {
    columns JobID Elapsed NTasks AllocTRES TRESUsageInAve
    job 1 AllocTRES=gres/gpu=4
    step 1.0 NTasks=2 TRESUsageInAve=gres/gpuutil=50
    import_rows
    columns JobID Elapsed AllocTRES TRESUsageInAve
    job 2 AllocTRES=gres/gpu=4
    step 2.batch TRESUsageInAve=gres/gpuutil=80
    job 3 AllocTRES=gres/gpu=4
    step 3.0 TRESUsageInAve=gres/gpuutil=80
    job 4 AllocTRES=gres/gpu=4
    step 4.0 TRESUsageInAve=gres/gpuutil=150
    import_rows
    expect_jobs <<<$'job_id,gpu_peak_util_pct\n1,25\n2,20\n3,80\n4,75'
}

test_mig_slices_and_partial_steps_are_doubtful() {
    columns JobID Elapsed NTasks AllocTRES TRESUsageInTot TRESUsageInAve TRESUsageInMin
    gpu_job 1 1 gres/gpuutil=0 AllocTRES=gres/gpu:nvidia_a100_3g.39gb=1,gres/gpu=1
    gpu_job 2 2 gres/gpuutil=80 TRESUsageInAve=gres/gpuutil=40 TRESUsageInMin=gres/gpuutil=80
    gpu_job 3 2 gres/gpuutil=80 TRESUsageInAve=gres/gpuutil=40 TRESUsageInMin=gres/gpuutil=40
    import_rows
    expect_jobs <<<$'gpu_peak_util_pct,gpu_status,gpu_reason\n0,doubtful,mig\n40,doubtful,partial\n40,measured,'
    expect_rows report gpu-efficiency <<<$'gpu_hours,doubtful_gpu_hours,idle_gpu_hours,coverage_pct\n5,3,1.2,40'
}

test_amd_runs_are_named_as_occupancy() {
    gpu_job 1 1 gres/gpuutil=30 AllocTRES=gres/gpu:mi250x=1,gres/gpu=1
    import_rows
    expect_status 0 report gpu-efficiency
    says occupancy
}

# silent_jobs FIRST_ID COUNT USERS [COLUMN=VALUE]...
silent_jobs() {
    local id
    for ((id = $1; id < $1 + $2; id++)); do
        gpu_job $id 1 $SILENT User=user$((id % $3)) "${@:4}"
    done
}

test_blind_takes_ten_silent_runs_of_three_users_in_one_group() {
    silent_jobs 100 10 3 Partition=blind
    silent_jobs 200 9 3 Partition=few-runs
    silent_jobs 300 10 2 Partition=few-users
    silent_jobs 400 10 3 Partition=one-has-memory
    gpu_job 499 1 gres/gpumem=1G,gres/gpuutil=0 Partition=one-has-memory
    silent_jobs 500 9 3 Partition=two-months
    silent_jobs 599 1 3 Partition=two-months Start=2026-04-01T00:00:00
    silent_jobs 600 9 3 Partition=two-types
    silent_jobs 699 1 3 Partition=two-types AllocTRES=gres/gpu:v100=1
    import_rows
    expect_rows report gpu-efficiency --by partition --sort partition <<ROWS
partition,doubtful_gpu_hours,idle_gpu_hours
blind,10,
few-runs,0,9
few-users,0,10
one-has-memory,0,11
two-months,0,10
two-types,0,10
ROWS
}

test_blindness_follows_later_imports_and_the_zone() {
    silent_jobs 100 9 3
    import_rows
    silent_jobs 200 1 3 Start=2026-03-31T23:00:00
    import_rows
    expect_rows job 100 <<<$'gpu_peak_util_pct,gpu_reason\n0,blind'
    expect_status 0 config timezone Europe/Berlin
    expect_rows job 100 <<<$'gpu_status\nzero'
    expect_status 0 config timezone UTC
    expect_rows job 100 <<<$'gpu_reason\nblind'
    gpu_job 300 1 gres/gpuutil=1
    import_rows
    expect_rows job 100 <<<$'gpu_status\nzero'
}

expect_gpu_statuses() {
    expect_equal "$(sql "SELECT substr(gpu_status, 1, 1) FROM jobs ORDER BY job_id_raw" | tr -d '\n')" "$1"
}

test_releases_with_false_readings() {
    gpu_job 1 1 gres/gpuutil=0
    gpu_job 2 1 gres/gpuutil=50
    gpu_job 3 2 gres/gpuutil=50
    import_rows
    local release
    for release in 22.05.9:zmm 23.02.0:dmm 23.02.5:dmm 23.02.6:zmm 23.11.0:dmd 24.05.0:dmd 24.05.1:zmm; do
        expect_status 0 config slurm-version "${release%:*}"
        expect_gpu_statuses "${release#*:}"
    done
    expect_status 0 report gpu-efficiency
    never_says slurm-version
}

test_a_declared_release_beats_the_lowest_that_an_export_named() {
    gpu_job 1 1 gres/gpuutil=0
    gpu_job 2 1 gres/gpuutil=0 Start=2026-07-01T00:00:00
    gpu_job 3 1 gres/gpuutil=0 Start=2026-07-01T00:00:00 Cluster=other
    import_rows --slurm-version 24.11.0
    expect_gpu_statuses zzz
    expect_status 0 import --slurm-version 23.11.4 dump.txt
    expect_status 0 import --slurm-version 24.11.0 dump.txt
    expect_gpu_statuses ddd
    expect_status 0 config slurm-version 24.05.4 --cluster hpc --since 2026-06-01
    expect_gpu_statuses dzd
    expect_status 0 config slurm-version none
    expect_gpu_statuses ddd
}
