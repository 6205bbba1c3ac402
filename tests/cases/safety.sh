#!/usr/bin/env bash
# Each file is in whole or not at all, whatever happens to the import, and a backup is always whole.

# The second export is large enough for its import to write to the file before it commits.
two_exports() {
    generate --jobs 300 --days 3 --seed 1 | sed s/^demo/first/ >first.txt
    generate --jobs 70000 --days 20 --seed 2 | sed s/^demo/second/ >second.txt
    expect_status 0 import first.txt
    totals >before
}

totals() {
    slurm-analyze report node-hours --by cluster --since 2026-01-01 --until 2027-01-01 --format csv "$@"
}

wait_until() {
    local deadline=$((SECONDS + 120))
    until eval "$1"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $1"
        sleep 0.05
    done
}

# Leaves an import with all of the file read, but its end not yet seen, and with changes in the database file.
begin_import() {
    local size
    size=$(stat -c %s test.db)
    mkfifo pipe
    slurm-analyze import -q pipe &
    IMPORT=$!
    exec 3>pipe
    cat second.txt >&3
    wait_until "[ \$(stat -c %s test.db) -gt $size ]"
}

# As a user who may read the database and not write to it.
as_reader() {
    cp "$BUILD/slurm-analyze" reader
    chmod -R a+rX,a-w .
    local status=0 lowered=()
    [ "$(id -u)" != 0 ] || lowered=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    "${lowered[@]}" ./reader "$@" >&4 2>&5 || status=$?
    chmod -R u+w .
    return $status
} 4>out 5>err

test_a_killed_import_changes_nothing() {
    two_exports
    begin_import
    kill -9 $IMPORT
    wait $IMPORT || true
    [ -s test.db-journal ]
    as_reader report node-hours && fail 'a reader saw half of an import'
    says 'an import was interrupted'
    totals | cmp - before
    expect_equal "$(sql 'PRAGMA integrity_check; SELECT count(*) FROM imports')" $'ok\n1'
    as_reader report node-hours
}

test_others_wait_for_an_import_and_see_all_of_it() {
    local process waiting=()
    two_exports
    generate --jobs 300 --days 3 --seed 3 | sed s/^demo/third/ >third.txt
    begin_import
    totals --cluster second >during 2>report.err 3>&- &
    waiting+=($!)
    slurm-analyze import -q third.txt 2>import.err 3>&- &
    waiting+=($!)
    slurm-analyze backup copy.db 2>backup.err 3>&- &
    waiting+=($!)
    for process in report import backup; do wait_until "grep -q 'waiting for another command' $process.err"; done
    exec 3>&-
    for process in $IMPORT "${waiting[@]}"; do wait "$process"; done
    expect_status 0 import --db alone.db first.txt second.txt third.txt
    totals --db alone.db --cluster second | cmp - during
    totals --db copy.db --cluster second | cmp - during
    totals --db alone.db | cmp - <(totals)
}

test_imports_that_start_together_on_no_database_count_each_run_once() {
    local process started=()
    generate --jobs 500 --days 3 >export.txt
    for process in 1 2 3 4; do
        slurm-analyze import -q export.txt &
        started+=($!)
    done
    for process in "${started[@]}"; do wait "$process"; done
    expect_status 0 import --db alone.db export.txt
    totals --db alone.db | cmp - <(totals)
}

test_a_full_disk_changes_nothing() {
    local room
    two_exports
    generate --jobs 3000 --days 3 --seed 3 | sed s/^demo/third/ >third.txt
    cp test.db before.db
    # The large file fails while it is read, the small one as it is committed.
    for file in second.txt third.txt; do
        room=$(($(stat -c %s test.db) / 1024 + 100))
        (ulimit -f $room && expect_status 1 import $file)
        says test.db
        [ ! -e test.db-journal ]
        cmp test.db before.db
    done
    expect_status 0 import third.txt
}

test_a_paused_reader_does_not_hold_up_an_import() {
    generate --jobs 3000 --days 3 >export.txt
    expect_status 0 import export.txt
    exec 3< <(slurm-analyze query 'SELECT * FROM jobs' --format csv)
    read -r -u 3 _
    timeout 100 slurm-analyze import -q export.txt
}

test_a_reader_needs_no_write_permission() {
    generate --jobs 300 --days 3 >export.txt
    expect_status 0 import export.txt
    expect_equal "$(($(stat -c 0%a test.db) & 0027))" 0
    as_reader report node-hours --by cluster
    as_reader doctor --format json || [ $? = 3 ]
    as_reader imports
    as_reader forget --until 1d --dry-run
    as_reader import export.txt && fail 'a reader imported'
    says 'you may not write'
}

test_a_backup_is_complete_private_and_replaces_only_when_whole() {
    generate --jobs 3000 --days 3 >export.txt
    expect_status 0 import export.txt
    expect_status 0 config fiscal-year-start 7
    expect_status 0 backup copy.db
    expect_equal "$(($(stat -c 0%a copy.db) & 0027))" 0
    sql .dump | cmp - <(SLURM_ANALYZE_DB=copy.db sql .dump | grep -vF "settings VALUES('backup'")
    cp copy.db good.db
    (ulimit -f 100 && expect_status 1 backup copy.db)
    dd if=/dev/zero of=test.db bs=16384 seek=$(($(stat -c %s test.db) / 16384 - 1)) count=1 conv=notrunc status=none
    expect_status 1 backup copy.db
    says damaged
    cmp copy.db good.db
    expect_equal "$(echo copy.db*)" copy.db
    expect_status 2 backup test.db
    expect_status 2 backup .
    expect_status 1 backup missing/copy.db
}

test_foreign_and_newer_files_are_refused_untouched() {
    generate --jobs 10 --days 1 >export.txt
    sql 'CREATE TABLE theirs (a)'
    expect_status 1 import export.txt
    says "another program's database"
    rm test.db
    expect_status 0 import export.txt
    sql 'PRAGMA user_version = 999'
    cp test.db before.db
    expect_status 1 import export.txt
    says 'upgrade the program'
    cmp test.db before.db
}

test_a_snapshot_is_only_for_reading() {
    generate --jobs 10 --days 1 >export.txt
    expect_status 0 import export.txt
    expect_status 0 export snapshot snapshot.db
    expect_status 1 import --db snapshot.db export.txt
    says 'is a snapshot'
    expect_status 0 report node-hours --db snapshot.db
}
