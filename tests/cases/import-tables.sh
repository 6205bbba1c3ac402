#!/usr/bin/env bash
# Delimited tables other than sacct's text, and folders.

test_a_later_row_settles_day_and_month_or_the_file_is_refused() {
    local header='NodeName;TimeStart;TimeEnd;Reason' row='n1;03/04/2026 10:00:00;05/04/2026 10:00:00;fan'
    printf '%s\n' "$header" "$row" | STATUS=1 import_text
    says "dump.txt:2: the time '03/04/2026 10:00:00' is ambiguous"
    printf '%s\n' 'Outages;;;' "$header" "$row" ';;;' 'n2;25/04/2026 10:00:00;;"two' 'lines"' | import_text
    expect_equal "$(sql "SELECT date(since, 'unixepoch'), length(reason) FROM node_events ORDER BY node" | xargs)" \
        '2026-04-03|3 2026-04-25|9'
}

test_a_header_that_comes_again_may_have_another_order() {
    printf 'job_id,key,value\n1,loss,0.5\nvalue,job_id,key\n0.25,2,loss\n' | import_text
    expect_equal "$(sql 'SELECT job, value FROM job_metrics ORDER BY job' | xargs)" '1|0.5 2|0.25'
}

test_metric_values_follow_the_spelling_of_the_file() {
    printf 'job_id;key;value\n1;a;1.250\n1;b;1.234.567,5\n' | import_text
    printf 'job_id,key,value\n1,c,10.100.200.123\n1,d,0x10\n1,e,1e-3\n' | import_text
    expect_equal "$(sql 'SELECT value FROM job_metrics ORDER BY key' | xargs)" '1250 1234567.5 10.100.200.123 0x10 0.001'
}

test_a_command_in_an_export_is_no_header_of_another_input() {
    printf 'JobID|ElapsedRaw|SubmitLine\n1|60|srun nvidia-smi --query-gpu=index,timestamp,utilization.gpu,name\n' | import_text
    says 'runs: 1 new'
}

test_a_dry_run_passes_over_the_database_and_its_journal_under_any_name() {
    mkdir exports
    printf 'JobID|ElapsedRaw\n1|60\n' | import_text
    mv test.db exports/history
    ln -s exports/history test.db
    mkdir exports/later
    ln exports/history exports/later/hard-link
    ln -s ../history-journal exports/later/link-to-journal
    printf 'JobID|ElapsedRaw\n2|60\n' >exports/a.txt
    expect_status 0 import --dry-run exports/a.txt exports
    says '1 new, 0 updated, 1 unchanged'
    expect_equal "$(sql 'SELECT count(*) FROM jobs')" 1
}

test_json_below_a_banner_is_not_taken_for_a_header() {
    printf 'Welcome to login1\n{"jobs":[{"job_id":1,"user":"ann","time":{"elapsed":60,"start":1790000000}}]}\n' | STATUS=1 import_text
    says 'dump.txt:2: JSON begins here'
}
