#!/usr/bin/env bash
# The commands around the figures: formats, job, query, config, wrong usage, failed writes and the views.
# shellcheck source=../dump.sh
source "$ROOT/tests/dump.sh"

import_two_jobs() {
    job 1 Account='=a,"b"' Elapsed=00:20:00
    step 1.batch Elapsed=00:20:00 TotalCPU=00:20:00
    job 2 User=ben
    import_rows
}

test_csv_has_one_header_no_total_and_no_formula() {
    import_two_jobs
    expect_status 0 report cpu-efficiency --by account --period 2026-03 -o out.csv
    local window=2026-03-01T00:00:00+00:00,2026-04-01T00:00:00+00:00,3.225806 # one day of 31
    diff -u out.csv <(
        echo account,jobs,cpu_hours,measured_cpu_hours,used_cpu_hours,idle_cpu_hours,cpu_efficiency_pct,coverage_pct,since,until,recorded_pct
        echo "\"'=a,\"\"b\"\"\",1,1.333333,1.333333,0.333333,1,25,100,$window"
        echo "lab,1,4,0,,,,0,$window"
    )
}

test_unavailable_is_never_zero_in_any_format() {
    import_two_jobs
    expect_status 0 report cpu-efficiency --user ben --format json
    expect_equal "$(jq -c '[keys, .rows[0].cpu_efficiency_pct]' out)" \
        '[["notes","report","rows","since","timezone","until"],null]'
    local format
    for format in table markdown; do
        expect_status 0 report cpu-efficiency --user ben --format $format
        says n/a
    done
}

test_an_empty_report_says_what_the_database_covers() {
    import_two_jobs
    expect_status 0 report node-hours --period 2020
    says 2026-03-02
}

test_job_gives_tasks_attempts_and_steps() {
    columns JobID JobIDRaw State ExitCode Submit Start Elapsed AllocTRES TotalCPU
    job 7_1 JobIDRaw=8
    job 7_2 JobIDRaw=7 State=REQUEUED
    job 7_2 JobIDRaw=7 State=FAILED ExitCode=3:0 Start=2026-03-02T11:00:00
    step 7_2.0 JobIDRaw=7.0 Start=2026-03-02T11:00:00 Elapsed=00:30:00 AllocTRES=cpu=2,node=1 TotalCPU=00:15:00
    import_rows
    expect_status 0 job 7 --format json
    expect_equal "$(jq length out)" 3
    expect_rows job 7_2 <<<$'slurm_job_id,state,slurm_exit_code,cpu_efficiency_pct\n7,FAILED,3,6.25\n7,REQUEUED,,'
    expect_rows job 7_2.0 <<<$'slurm_step_id,node_hours,cpu_efficiency_pct\n7.0,0.5,25'
    expect_status 0 job 8 --metrics node_hours,cpu_efficiency_pct --format json
    expect_equal "$(jq -c . out)" '[{"slurm_job_id":8,"slurm_accounting_available":true,"node_hours":1}]'
    expect_status 1 job 9.1 --format json
    expect_equal "$(jq -c . out)" '[{"slurm_job_id":9,"slurm_step_id":"9.1","slurm_accounting_available":false}]'
}

test_from_answers_without_keeping_anything() {
    job 1
    write_rows
    expect_rows report node-hours --from dump.txt <<<$'cpu_hours\n4'
    expect_status 0 job 1 --from - --format json <dump.txt
    expect_status 0 import --dry-run dump.txt
    says "1 new"
    expect_status 1 report node-hours
    [ ! -e test.db ] || fail "a database was made"
}

test_query_cannot_write() {
    import_two_jobs
    local statement
    for statement in "DELETE FROM runs" "DROP VIEW jobs" "ATTACH 'other.db' AS other" "VACUUM INTO 'other.db'" \
        "SELECT 1; DELETE FROM runs"; do
        expect_status 1 query "$statement"
    done
    [ ! -e other.db ] || fail "a file was made"
    expect_rows query "SELECT count(*) AS n FROM jobs WHERE user REGEXP '^(ana|ben)$'" <<<$'n\n2'
}

test_settings_live_in_the_database() {
    TZ=Europe/Berlin import_two_jobs
    cp test.db copy.db
    expect_status 0 --db copy.db config timezone
    expect_equal "$(cat out)" Europe/Berlin
    expect_equal $((0$(stat -c %a test.db) & 7)) 0
}

test_wrong_usage_lists_what_is_valid() {
    import_two_jobs
    local valid arguments
    while read -r valid arguments; do
        # shellcheck disable=SC2086
        expect_status 2 $arguments
        says "$valid"
        [ ! -s out ] || fail "$arguments printed data"
    done <<CASES
import improt
node-hours report node-hour
partition report node-hours --by partiton
cpu_hours report node-hours --sort cpus
30d report node-hours --since 30
last-month report node-hours --period 2026-13
markdown report node-hours --format yaml
--since report node-hours --since 2026-03-02 --until 2026-03-01
node_hours job 1 --metrics hours
timezone config zone UTC
Mars config timezone Mars/Olympus
dmy import --date-order ymd dump.txt
CASES
}

test_a_failed_write_is_an_error() {
    import_two_jobs
    local arguments status
    for arguments in "report node-hours" "report node-hours --format csv" "job 1" config --help; do
        status=0
        # shellcheck disable=SC2086
        slurm-analyze $arguments >/dev/full 2>err || status=$?
        expect_equal "$arguments: $status" "$arguments: 1"
    done
    expect_status 1 report node-hours -o missing/out.csv
}

test_a_newer_or_foreign_database_is_left_alone() {
    import_two_jobs
    sql "PRAGMA user_version = 999"
    expect_status 1 import dump.txt
    says newer
    rm test.db
    sql "CREATE TABLE mine (x)"
    expect_status 1 import dump.txt
    expect_equal "$(sql .tables)" mine
}

test_every_tres_value_reads_back_in_plain_sql() {
    columns JobID Elapsed ReqTRES AllocTRES TRESUsageInTot TRESUsageInMax TRESUsageInMaxNode TRESUsageInMaxTask \
        TRESUsageOutTot
    job 1 ReqTRES=cpu=2,license/ansys@db=3 AllocTRES=bb/lua=1G,cpu=4,energy=77,gres/fpga:x1=1,mem=1.50G
    step 1.0 AllocTRES=cpu=4 TRESUsageInTot=cpu=1-00:00:01,ic/ofed=5K,mem=1025 TRESUsageInMax=mem=1M,pages=0 \
        TRESUsageInMaxNode=mem=n1,pages=n2 TRESUsageInMaxTask=mem=3,pages=0 TRESUsageOutTot=fs/lustre=9007199254740993
    import_rows
    sql "SELECT step, kind, name, value, node, task FROM tres ORDER BY 1, 2, 3" | diff -u - <(
        cat <<ROWS
|alloc|bb/lua|1073741824||
|alloc|cpu|4||
|alloc|energy|77||
|alloc|gres/fpga:x1|1||
|alloc|mem|1610612736||
|req|cpu|2||
|req|license/ansys@db|3||
0|alloc|cpu|4||
0|in_max|mem|1048576|n1|3
0|in_max|pages|0|n2|0
0|in_tot|cpu|86401.0||
0|in_tot|ic/ofed|5120||
0|in_tot|mem|1025||
0|out_tot|fs/lustre|9007199254740993||
ROWS
    )
}

test_steps_and_usage_daily_in_plain_sql() {
    job 1 Start=2026-03-02T23:00:00 Elapsed=04:00:00
    step 1.0+1 Start=2026-03-02T23:30:00 NTasks=3 TotalCPU=02:00:00
    import_rows
    expect_equal "$(sql "SELECT step, state, start_time, end_time, elapsed_seconds, tasks, cpu_seconds FROM steps")" \
        "0+1|COMPLETED|1772494200|1772497800|3600|3|7200.0"
    expect_equal "$(sql "SELECT day, user, started, carried_in, cpu_seconds, used_cpu_seconds FROM usage_daily")" \
        $'2026-03-02|ana|1|0|14400|1800.0\n2026-03-03|ana|0|1|43200|5400.0'
}

test_config_shows_the_defaults_before_there_is_a_database() {
    TZ=Asia/Tokyo expect_status 0 config timezone
    says Asia/Tokyo
    test ! -e test.db
}

test_a_mistyped_word_gets_the_nearest_ones() {
    expect_status 2 report node-hours --sinse 30d
    says 'did you mean --since?'
    expect_status 2 reprot
    says 'did you mean report?'
    expect_status 2 config timezon
    says 'did you mean timezone?'
    expect_status 2 backup --zzz x.db
    says 'the options are --quiet, --db'
    expect_status 2 backup --quiet=yes x.db
    says 'takes no value'
}
