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
    dd if=/dev/zero of=test.db bs=16384 seek="$(sql "SELECT rootpage - 1 FROM sqlite_master WHERE name = 'run_steps'")" count=1 conv=notrunc status=none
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

# expect_stopped_by SIGNAL PROCESS
expect_stopped_by() {
    local status=0
    kill "-$1" "$2"
    wait "$2" || status=$?
    expect_equal $status $((128 + $(kill -l "$1")))
}

test_a_signal_rolls_an_import_back_and_leaves_no_journal() {
    # A background job ignores SIGINT unless job control is on.
    set -m
    two_exports
    cp test.db untouched.db
    for signal in INT TERM HUP; do
        begin_import
        expect_stopped_by $signal $IMPORT
        exec 3>&-
        rm pipe
        expect_equal "$(echo test.db*)" test.db
        cmp <(sql .dump) <(SLURM_ANALYZE_DB=untouched.db sql .dump)
    done
    as_reader report node-hours
}

test_a_signal_stops_a_busy_import_and_one_that_waits_for_the_lock() {
    two_exports
    generate --jobs 3000000 --days 200 | slurm-analyze import -q - &
    local busy=$!
    wait_until '[ -s test.db-journal ]'
    slurm-analyze import -q first.txt 2>waiting &
    local second=$!
    wait_until 'grep -q "waiting for another" waiting'
    expect_stopped_by TERM $second
    kill $busy
    wait $busy || true
    expect_equal "$(echo test.db*)" test.db
    totals | cmp - before
}

test_a_signal_that_is_ignored_stays_ignored() {
    two_exports
    trap '' HUP
    begin_import
    kill -HUP $IMPORT
    exec 3>&-
    wait $IMPORT
    expect_equal "$(sql 'SELECT count(*) FROM imports')" 2
}

two_days() {
    printf '%s\n' 'Cluster|JobID|User|Start|End|AllocTRES' 'hpc|1|ana|2026-03-02T10:00:00|2026-03-02T11:00:00|cpu=1' >monday.txt
    sed 's/|1|/|2|/; s/03-02/03-03/g' monday.txt >tuesday.txt
}

# expect_refusal FILE WHY ARGUMENT...: the command is wrong usage, and leaves the file as it was.
expect_refusal() {
    cp "$1" kept
    expect_status 2 "${@:3}"
    says "$2"
    cmp "$1" kept
}

test_a_backup_replaces_only_an_earlier_backup() {
    two_days
    expect_status 0 import monday.txt
    expect_status 0 backup old.db
    cp test.db copied.db
    expect_status 0 import tuesday.txt
    expect_status 0 backup new.db
    expect_refusal test.db 'in use' backup test.db --db old.db
    expect_refusal new.db 'later state' backup new.db --db old.db
    cp old.db restored.db
    expect_status 0 config charge max --db restored.db
    expect_refusal new.db 'later state' backup new.db --db restored.db
    expect_refusal copied.db 'in use' backup copied.db
    expect_status 0 import monday.txt --db other.db
    expect_refusal old.db 'another database' backup old.db --db other.db
    expect_status 0 export snapshot snapshot.db
    expect_refusal test.db 'in use' backup test.db --db snapshot.db
    sqlite3 foreign.db 'CREATE TABLE theirs (a)'
    expect_refusal foreign.db 'is a database' backup foreign.db

    # Reading or rebuilding a backup leaves it one. Importing into it makes it an original.
    expect_status 0 rebuild --db old.db
    expect_status 0 backup old.db
    expect_equal "$(sqlite3 old.db 'SELECT count(*) FROM jobs')" 2
    expect_status 0 import monday.txt --db new.db
    expect_refusal new.db 'in use' backup new.db
}

test_no_output_replaces_a_database_a_journal_or_an_input() {
    two_days
    expect_status 0 import monday.txt
    expect_status 0 backup old.db
    ln -s test.db link.csv
    ln test.db hard.csv
    for target in test.db link.csv hard.csv; do
        expect_refusal test.db 'name another file' report node-hours --db old.db --format csv -o $target
        expect_refusal test.db 'name another file' report node-hours --from monday.txt --format csv -o $target
    done
    for target in test.db-journal ./old.db-journal test.db-wal; do
        expect_status 2 report node-hours --format csv -o $target
        says "database's journal"
        expect_status 2 backup $target
        [ ! -e $target ]
    done
    mkdir exports
    cp monday.txt exports
    expect_refusal monday.txt 'being read' report node-hours --from monday.txt --from tuesday.txt -o monday.txt
    expect_refusal exports/monday.txt 'being read' report node-hours --from exports -o exports/monday.txt
    # shellcheck disable=SC2094 # that is the mistake
    expect_refusal monday.txt 'being read' report node-hours --from - -o monday.txt <monday.txt
    echo 'SELECT 1' >own.sql
    expect_refusal own.sql 'being read' report ./own.sql --format csv -o own.sql
    expect_status 0 report node-hours --format csv -o march-journal
}

test_databases_and_backups_are_never_open_to_everyone() {
    two_days
    umask 0
    touch test.db copy.db snapshot.db
    expect_status 0 import monday.txt
    expect_status 0 backup copy.db
    expect_status 0 export snapshot snapshot.db
    expect_status 0 import monday.txt --db new/accounting.db
    expect_equal "$(stat -c %a test.db copy.db snapshot.db new/accounting.db | xargs)" '660 660 660 640'
}

test_a_zone_that_the_machine_lacks_does_not_lock_the_file() {
    two_days
    expect_status 0 import monday.txt
    sql "UPDATE settings SET value = 'Europe/Atlantis' WHERE key = 'timezone'"
    expect_status 1 report node-hours --by day
    says "config timezone ZONE"
    expect_status 0 backup copy.db
    expect_status 0 config timezone
    says Europe/Atlantis
    expect_status 0 config timezone Pacific/Auckland
    expect_rows report node-hours --by day <<<$'day,cpu_hours\n2026-03-02,1'
    TZ=Europe/Atlantis expect_status 1 import monday.txt --db new.db
    [ ! -e new.db ]
    TZ=Europe/Atlantis expect_status 0 config timezone UTC --db new.db
}

test_an_output_that_the_shell_appends_to_is_not_replaced() {
    two_days
    expect_status 0 import monday.txt
    echo earlier >log
    slurm-analyze query 'SELECT 7 AS n' --format csv -o /dev/fd/3 3>>log
    expect_equal "$(xargs <log)" 'earlier n 7'
}

test_a_month_stays_open_if_its_invoice_cannot_be_written() {
    two_days
    expect_status 0 import monday.txt
    printf 'from,resource,price,currency\n2026-01-01,cpu,10,EUR\n' | slurm-analyze rates import -
    expect_status 1 invoice --period 2026-03 --close --force -o missing/march.csv
    expect_equal "$(sql 'SELECT count(*) FROM closed_months')" 0
}

test_a_closed_pipe_leaves_no_journal() {
    generate --jobs 110000 --days 30 | slurm-analyze import -q -
    { slurm-analyze rebuild 2>&1 || true; } | head -n 1 >first
    grep -q 'Deriving the figures again' first
    [ ! -e test.db-journal ]
    expect_status 0 rebuild -q
    never_says Deriving
}

test_a_dry_run_that_waits_for_a_fifo_can_be_stopped() {
    local pid status=0
    printf 'JobID|ElapsedRaw\n1|60\n' | import_text
    printf 'JobID|ElapsedRaw\n2|60\n' >more.txt
    mkfifo pipe
    timeout -s KILL 20 slurm-analyze import --dry-run more.txt pipe 2>err &
    pid=$!
    until [ -e test.db-journal ]; do sleep 0.05 && kill -0 "$pid"; done
    sleep 0.3
    kill -TERM "$pid"
    wait "$pid" || status=$?
    expect_equal "$status" 143
    [ ! -e test.db-journal ] || fail "the journal was left"
}
