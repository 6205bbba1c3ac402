#!/usr/bin/env bash
# CPU, memory and energy: each status, each reason, and ratios of sums.
# shellcheck source=../dump.sh
source "$ROOT/tests/dump.sh"

test_cpu_time_comes_from_the_first_column_above_zero() {
    columns JobID Elapsed AllocTRES TotalCPU UserCPU SystemCPU TRESUsageInTot
    job 1
    step 1.0 TotalCPU=01:00:00 UserCPU=00:01:00 TRESUsageInTot=cpu=00:02:00
    job 2
    step 2.0 UserCPU=01:30:00 SystemCPU=30:00.000 TRESUsageInTot=cpu=00:02:00
    job 3
    step 3.0 TRESUsageInTot=cpu=03:00:00
    job 4
    step 4.0 TRESUsageInTot=cpu=00:00:00,mem=1M
    job 5 TotalCPU=03:00:00
    step 5.0 TotalCPU=01:00:00
    job 6 TotalCPU=00:10:00
    step 6.0 TotalCPU=01:00:00
    step 6.1 TotalCPU=01:00:00
    import_rows
    expect_jobs <<ROWS
job_id,cpu_efficiency_pct,cpu_status
1,25,measured
2,50,measured
3,75,measured
4,0,zero
5,75,measured
6,50,measured
ROWS
}

test_a_group_is_a_ratio_of_sums_over_what_was_measured() {
    job 1 AllocTRES=cpu=1
    step 1.0 TotalCPU=02:00:00
    job 2 AllocTRES=cpu=9
    step 2.0 TotalCPU=01:00:00
    job 3 AllocTRES=cpu=1
    step 3.0 TotalCPU=02:00:01
    job 4 AllocTRES=cpu=9
    job 5 User=ben
    import_rows
    expect_rows report cpu-efficiency --by user <<ROWS
user,cpu_hours,measured_cpu_hours,used_cpu_hours,idle_cpu_hours,cpu_efficiency_pct,coverage_pct
ana,20,10,3,8,30,50
ben,4,0,,,,0
ROWS
    expect_rows job 3 <<<$'cpu_efficiency_pct,cpu_status,cpu_reason\n200.028,doubtful,implausible'
}

test_each_reason_for_unavailable_usage() {
    job 1 State=RUNNING End=Unknown
    step 1.0 TotalCPU=01:00:00
    job 2
    job 3
    step 3.extern TRESUsageInTot=energy=0
    job 4 State=NODE_FAIL
    step 4.batch Elapsed=00:30:01 TRESUsageInTot=energy=5
    step 4.0 TotalCPU=01:00:00
    job 5
    step 5.batch Elapsed=00:30:00
    step 5.extern
    step 5.0 TotalCPU=01:00:00
    job 6 TotalCPU=02:00:00
    import_rows
    import_text <<<$'JobID|Elapsed|NCPUS\n7|01:00:00|1\n7.0|01:00:00|1'
    expect_jobs <<ROWS
job_id,cpu_efficiency_pct,cpu_status,cpu_reason
1,,unavailable,running
2,,unavailable,no-steps
3,,unavailable,no-steps
4,,unavailable,lost
5,25,measured,
6,50,measured,
7,,unavailable,not-exported
ROWS
    expect_status 0 report availability --by none --format jsonl
    expect_equal "$(jq -c 'select(.metric == "cpu") | [.jobs, .measured_jobs, .unavailable_jobs, .coverage_pct]' out)" \
        "[7,2,5,32]"
}

test_steps_last_seen_running_are_no_zeros() {
    columns JobID State Start Elapsed AllocTRES TotalCPU
    job 1 State=RUNNING Elapsed=00:10:00
    step 1.batch State=RUNNING Elapsed=00:10:00
    import_rows
    job 1
    import_rows
    expect_jobs <<<$'state,cpu_status,cpu_reason\nCOMPLETED,unavailable,running'
}

test_peak_memory_is_the_largest_step() {
    columns JobID Elapsed NTasks AllocTRES TotalCPU MaxRSS AveRSS TRESUsageInTot
    job 1
    step 1.0 NTasks=4 MaxRSS=2G AveRSS=1G TRESUsageInTot=mem=6G
    step 1.1 TRESUsageInTot=mem=1G
    job 2
    step 2.0 NTasks=4 MaxRSS=2G AveRSS=1G TotalCPU=00:01:00
    job 3
    step 3.0 NTasks=2 MaxRSS=1048576K TotalCPU=00:01:00
    import_rows
    expect_rows job 1 2 3 <<<$'memory_efficiency_pct,max_memory_mb\n75,2048\n50,2048\n25,1024'
}

test_a_resized_job_is_judged_whole_in_either_order() {
    job 1 State=RESIZING End=2026-03-02T11:00:00 AllocTRES=cpu=6,mem=6G,node=3
    step 1.batch Elapsed=02:00:00 TotalCPU=04:00:00 TRESUsageInTot=mem=3G
    write_rows
    mv dump.txt first.txt
    job 1 Start=2026-03-02T11:00:00 AllocTRES=cpu=2,mem=2G,node=1
    write_rows
    local order
    for order in "first.txt dump.txt" "dump.txt first.txt"; do
        rm -f test.db
        # shellcheck disable=SC2086
        expect_status 0 import $order
        expect_jobs <<ROWS
state,cpu_seconds,cpu_efficiency_pct,memory_efficiency_pct
RESIZING,10800,50,50
COMPLETED,3600,50,50
ROWS
        expect_rows report node-hours <<<$'jobs,node_hours\n2,4'
    done
}

test_energy_is_the_extern_steps_else_the_jobs_and_never_zero() {
    columns JobID State Elapsed AllocTRES ConsumedEnergyRaw
    job 1 ConsumedEnergyRaw=9000
    step 1.batch ConsumedEnergyRaw=4000
    step 1.extern ConsumedEnergyRaw=5000
    job 2 AllocTRES=cpu=1,energy=700
    job 3 ConsumedEnergyRaw=0
    job 4 ConsumedEnergyRaw=18446744073709551614
    import_rows
    import_text <<<$'JobID|Elapsed|ConsumedEnergy\n5|01:00:00|1.50K'
    expect_jobs <<<$'job_id,energy_joules\n1,5000\n2,700\n3,\n4,\n5,1500'
}

test_the_zeros_of_an_export_without_steps_are_no_measurement_of_anothers_steps() {
    job 1
    import_rows
    columns JobID State Start Elapsed
    job 1
    step 1.batch
    import_rows
    expect_jobs <<<$'cpu_status,cpu_reason\nunavailable,not-exported'
}
