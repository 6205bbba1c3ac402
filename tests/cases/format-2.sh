#!/usr/bin/env bash
# A database of format version 2 opens whole. fixtures/format-2/make shows what went into it.

open_fixture() {
    zcat "$FIXTURES/format-2/accounting.db.gz" >test.db
    expect_equal "$(sql 'PRAGMA user_version')" 2
}

# Of the node's 10 CPUs, job 1 had 6, job 2 had 2, and the job that was forgotten had 2.
test_its_runs_recorded_time_and_meters_are_there() {
    open_fixture
    for _ in stored rebuilt; do
        expect_rows report node-hours --by cluster,account --period 2026-03 --sort cpu_hours <<'ROWS'
cluster,account,cpu_hours,gpu_hours,recorded_pct
new,physics,60,0,64.603
new,bio,20,0,64.603
new,art,10,,64.603
ROWS
        expect_rows report energy --by user --partition cpu <<<$'user,energy_kwh\nana,6\nben,2'
        expect_status 0 rebuild
    done
}

test_its_exports_keep_their_times() {
    open_fixture
    import_text --at 2026-03-22 <<'DUMP'
Cluster|JobID|Account|State|Submit|Start|End|Timelimit
old|2|lab|COMPLETED|2026-03-02T08:00:00|2026-03-02T08:00:00|2026-03-02T18:00:00|12:00:00
DUMP
    expect_equal "$(sql 'SELECT account, time_limit_seconds FROM jobs WHERE job_id_raw = 2')" 'bio|'
    expect_status 0 job 2
    says 'account from lab to bio'
}

test_its_amendments_and_their_corrections_are_there() {
    open_fixture
    expect_rows amend <<<$'amendment,runs\n1,1\n2,0\n3,3'
    expect_rows invoice --period 2026-03 --by account <<<$'account,amount\nart,30\nbio,20\nlab,60'
    expect_rows invoice --period 2026-04 --by account <<<$'account,amount\nart,0\nbio,0\nlab,-60\nphysics,60'
    says 'wrong -A'
    expect_status 0 amend --undo 1
    expect_equal "$(sql 'SELECT account FROM jobs WHERE job_id_raw = 1')" lab
}
