#!/usr/bin/env bash
# A database that release 1.0.0 wrote opens whole. fixtures/format-1/make shows what went into it.

open_fixture() {
    zcat "$FIXTURES/format-1/accounting.db.gz" >test.db
    expect_equal "$(sql 'PRAGMA user_version')" 1
    expect_status 0 config timezone
    says Europe/Berlin
}

expect_hours() {
    expect_rows report node-hours --cluster hpc --by month,user <<'ROWS'
month,user,jobs,cpu_hours,gpu_hours
2026-03,ben,2,70,0
2026-03,ana,1,16,4
2026-04,ben,1,180,0
ROWS
}

test_its_runs_steps_and_tres_are_there() {
    open_fixture
    expect_hours
    expect_equal "$(sql 'SELECT count(*), (SELECT count(*) FROM steps) FROM jobs')" "86|210"
    expect_equal "$(sql "SELECT value FROM tres WHERE name = 'fs/lustre'")" 123456789012
    expect_equal "$(sql "SELECT sum(gpu_seconds) FROM usage_daily WHERE user = 'carol'")" 683
    expect_status 0 imports --rejected
    says soon
}

test_its_telemetry_is_there() {
    open_fixture
    expect_rows job 1 --cluster hpc <<'ROWS'
cpu_efficiency_pct,memory_efficiency_pct,gpu_peak_util_pct,gpu_mean_util_pct
25,25,100,40
ROWS
    # This derives the run again, from the stored samples.
    expect_status 0 config slurm-version 24.11.1
    expect_rows report gpu-efficiency --cluster hpc --by none <<<$'mean_util_pct,idle_gpu_hours\n40,2.4'
}

# March: lab has 16 CPU hours at 0.50 and 4 GPU hours at 2, three quarters of it A's; bio has 60 CPU hours less a credit
# of 3. April: 180 CPU hours, and 10 of March that came late.
test_its_closed_invoices_are_as_they_were_sent() {
    open_fixture
    expect_rows invoice --period 2026-03 --by cost-center --sort cost_center <<<$'cost_center,amount\nA,12\nB,31'
    expect_rows invoice --period 2026-04 --by kind --sort kind <<<$'kind,amount\ncorrection,5\nusage,90'
    expect_status 0 invoice --period 2026-05 --format jsonl
    expect_equal "$(cat out)" ''
}

test_it_takes_further_imports_and_keeps_an_erased_user_out() {
    open_fixture
    expect_status 0 import --timezone UTC "$FIXTURES/captures/25.11.7/rest-slurmdb-v0.0.44-jobs.json.gz"
    says "0 new"
    import_text <<'DUMP'
Cluster|JobID|User|State|Submit|Start|End|AllocTRES
hpc|3|cho|COMPLETED|2026-03-02T11:00:00|2026-03-02T11:00:00|2026-03-02T13:00:00|cpu=1,node=1
DUMP
    says "1 of erased users left out"
    expect_status 0 config timezone UTC
    expect_status 0 config timezone Europe/Berlin
    expect_hours
}
