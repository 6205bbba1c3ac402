#!/usr/bin/env bash
# One workload on real Slurm clusters. The expected seconds are sreport's, less erin's idle reservation.

expect_sreport_seconds() {
    expect_status 0 report node-hours --by account,user --sort account,user --format jsonl
    jq -r '"\(.account) \(.user) \(.cpu_hours * 3600 | round) \(.gpu_hours * 3600 | round)"' out |
        diff -u <(seconds_held "$1") -
}

test_every_export_alone_gives_the_seconds_of_sreport() {
    local file release
    for file in "$FIXTURES"/captures/*/{sacct,rest}*.gz; do
        release=${file%/*}
        rm -f test.db
        expect_status 0 import "$file"
        expect_sreport_seconds "${release##*/}"
    done
}

test_text_and_json_together_count_each_run_and_step_once() {
    local release runs
    for release in 22.05.8 23.11.11 25.11.7; do
        rm -f test.db
        expect_status 0 import "$FIXTURES/captures/$release"/sacct*.gz
        runs=$(sql 'SELECT count(*), (SELECT count(*) FROM steps) FROM jobs')
        expect_status 0 import "$FIXTURES/captures/$release"/rest*.gz
        expect_equal "$(sql 'SELECT count(*), (SELECT count(*) FROM steps) FROM jobs')" "$runs"
        expect_sreport_seconds "$release"
    done
}

test_other_forms_of_one_export_give_the_same_seconds() {
    expect_status 0 import --with-commands "$FIXTURES"/forms/sacct-trailing-p*
    expect_sreport_seconds 25.11.7
    expect_equal "$(sql "SELECT work_dir FROM jobs WHERE name = 'odd-workdir'")" $'/home/alice/run|1, `ü`\nx'
    rm test.db
    expect_status 0 import "$FIXTURES"/forms/*window2* "$FIXTURES"/forms/*window1*
    expect_sreport_seconds 25.11.7
    expect_status 0 import --timezone America/New_York "$FIXTURES"/forms/*newyork*
    expect_status 0 import "$FIXTURES"/forms/sacct-fixed-default*
    expect_sreport_seconds 25.11.7
}

# Each load process burnt a fixed number of CPU seconds, and a mock NVML reported a set load.
test_efficiencies_are_what_the_jobs_truly_did() {
    local file
    for file in "$FIXTURES"/captures/25.11.7/{sacct,rest}*.gz; do
        rm -f test.db
        expect_status 0 import "$file"
        expect_rows query "SELECT name, round(sum(cpu_seconds)) AS cpu, min(cpu_status) AS status FROM jobs
            WHERE job_id_raw IN (7, 9, 10, 38, 43, 44, 75, 83) GROUP BY name ORDER BY job_id_raw" <<ROWS
name,cpu,status
node-fail,,unavailable
resized,4,measured
suspended,4,measured
busy-1-of-4,10,measured
multi-step,4,measured
multi-node,6,measured
srun-direct,3,measured
busy-100,15,measured
ROWS
        expect_rows query "SELECT * FROM jobs WHERE job_id_raw IN (11, 12, 13, 16, 17, 22, 27, 30, 36) ORDER BY job_id_raw" <<ROWS
name,gpu_peak_util_pct,gpu_status
g-1x80,80,measured
g-1task-4gpu,80,measured
g-4task-4gpu,80,measured
g-idle,0,zero
g-2node,50,measured
g-sequential,45,measured
g-torchrun,80,measured
g-no-nvml,,unavailable
g-8x100,100,measured
ROWS
        expect_rows job 32 <<<$'name,gpu_reason\ng-mixed,partial'
    done
}

# Job 1 started at 1790812771 with a limit of 20 minutes, and the last event in the reply is 106 seconds later.
test_a_controller_reply_takes_its_files_time_unless_its_jobs_rule_that_out() {
    cp "$FIXTURES/forms/squeue-22.05.json.gz" reply.gz
    touch -d @1790899999 reply.gz
    expect_status 0 import reply.gz
    expect_rows job 1 <<<$'elapsed_seconds\n106'
    touch -d @1790812886 reply.gz
    rm test.db
    expect_status 0 import reply.gz
    expect_rows job 1 <<<$'elapsed_seconds\n115'
}
