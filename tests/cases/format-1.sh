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

# The tables' definitions without their comments and layout, and the indexes, triggers and views.
describe_schema() {
    sqlite3 "$1" "SELECT m.name, c.* FROM sqlite_master m, pragma_table_xinfo(m.name) c WHERE m.type = 'table' ORDER BY 1, 2;
        SELECT type, name, replace(sql, '\"', '') FROM sqlite_master WHERE type <> 'table' ORDER BY 1, 2;
        PRAGMA user_version"
}

test_an_upgraded_file_has_the_schema_of_a_new_one() {
    open_fixture
    expect_status 0 rebuild
    expect_status 0 config timezone UTC --db new.db
    diff <(describe_schema test.db) <(describe_schema new.db)
}

test_it_gives_the_figures_of_a_fresh_import() {
    local report database
    open_fixture
    expect_status 0 config timezone Europe/Berlin --db new.db
    expect_status 0 import --db new.db --timezone UTC --slurm-version 25.11.7 --with-commands \
        "$FIXTURES/captures/25.11.7/sacct-P-D-ALL.txt.gz"
    local cluster
    cluster=$(sqlite3 new.db 'SELECT DISTINCT cluster FROM jobs')
    for database in test.db new.db; do
        for report in jobs efficiency gpu-efficiency availability waits io; do
            slurm-analyze report $report --cluster "$cluster" --period 2026-11 --db $database --format jsonl |
                jq -c 'del(.run_id)'
        done >"$database.rows"
    done
    [ "$(wc -l <new.db.rows)" -gt 80 ]
    cmp test.db.rows new.db.rows
}

test_a_reader_is_told_who_must_upgrade_it_and_a_backup_leaves_it_as_it_is() {
    open_fixture
    as_reader report node-hours && fail 'a reader got figures of other rules'
    says "ask its owner"
    expect_status 0 backup copy.db
    expect_equal "$(sqlite3 copy.db 'PRAGMA user_version') $(sql 'PRAGMA user_version')" '1 1'
}

# Release 1.0 made its backups as the sqlite3 shell does, and put no mark in them.
test_its_backups_are_replaced_and_it_is_not() {
    local file
    zcat "$FIXTURES/format-1/accounting.db.gz" >test.db
    for file in unread.db read.db old.db later.db; do sql ".backup $file"; done
    sqlite3 old.db 'DELETE FROM imports WHERE id > 1; DELETE FROM postings; DELETE FROM sheets; DELETE FROM credits'
    expect_status 2 backup later.db --db old.db
    says 'later state'
    for _ in 'format 1' 'upgraded, and not written to'; do
        expect_status 2 backup test.db --db unread.db
        says 'in use'
        expect_status 0 rebuild
    done
    zcat "$FIXTURES/format-1/billing.db.gz" >other.db
    expect_status 2 backup unread.db --db other.db
    says 'another database'

    expect_status 0 report node-hours --db read.db
    expect_status 0 forget --cluster hpc --yes
    import_text <<<$'Cluster|JobID|Start|End\nhpc|77|2026-05-01T10:00:00|2026-05-01T11:00:00'
    for file in unread.db read.db; do
        expect_status 0 backup $file
        expect_status 2 backup $file --db later.db
    done
    expect_status 0 import dump.txt --db other.db
    expect_status 2 backup read.db --db other.db
    says 'another database'
}

test_a_backup_that_release_1_went_on_with_is_not_replaced() {
    zcat "$FIXTURES/format-1/accounting.db.gz" >test.db
    expect_status 0 backup used.db
    sqlite3 used.db "INSERT INTO imports (imported_at, imported_by, source, kind, bytes) VALUES (1780000000, 'root', '-', 'nodes', 9)"
    import_text <<<$'Cluster|JobID|Start|End\nhpc|77|2026-05-01T10:00:00|2026-05-01T11:00:00'
    expect_status 2 backup used.db
    says 'changes that this one lacks'
}

test_a_dry_run_leaves_it_as_it_is() {
    zcat "$FIXTURES/format-1/accounting.db.gz" | tee before.db >test.db
    import_text --dry-run <<<$'Cluster|JobID|Start|End\nhpc|77|2026-05-01T10:00:00|2026-05-01T11:00:00'
    says '1 new'
    expect_status 0 forget --user ben --dry-run
    says '2 runs'
    cmp test.db before.db
}

test_the_upgrade_deletes_no_metric_and_counts_no_absurd_allocation() {
    zcat "$FIXTURES/format-1/accounting.db.gz" >test.db
    sql "INSERT INTO job_metrics VALUES ('reviewer', '1', '', 'cho'), ('reviewer', '2', '', 'ana')"
    expect_status 0 rebuild
    expect_equal "$(sql 'SELECT count(*) FROM job_metrics')" 2
    expect_status 0 forget --user cho --yes
    says 'that have the name: 1'
    expect_equal "$(sql 'SELECT value FROM job_metrics')" ana

    rm test.db
    import_text <<<$'JobID|Start|End|AllocTRES\n1|2025-01-01T00:00:00|2025-01-01T01:00:00|cpu=900000000'
    sql 'UPDATE runs SET elapsed = 365 * 86400, end_time = start_time + 365 * 86400'
    expect_status 0 rebuild
    expect_rows report node-hours --by none <<<$'jobs,cpu_hours\n1,'
}
