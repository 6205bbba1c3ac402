#!/usr/bin/env bash
# Past each stated limit the refusal is quick and small. The sanitizers need more room, so they run without the caps.

repeated() {
    head -c "$2" /dev/zero | tr '\0' "$1"
}

# expect_capped STATUS MESSAGE [OPTION]... <FILE: within 1 GiB of address space and 20 seconds of CPU time.
expect_capped() {
    cat >input
    (
        [ -n "${SANITIZED:-}" ] || ulimit -v $((1 << 20)) -t 20
        expect_status "$1" import "${@:3}" input
    )
    says "$2"
}

test_a_line_or_a_json_value_of_more_than_16_mib() {
    { echo 'JobID|JobName' && repeated x 20000000; } | expect_capped 1 "limit of 16 MiB"
    { printf '{"jobs": "' && repeated x 20000000; } | expect_capped 1 "limit of 16 MiB"
}

test_a_long_text_within_the_limit_is_kept() {
    { printf 'JobID|Elapsed|SubmitLine\n1|01:00:00|' && repeated x 8000000 && echo; } | expect_capped 0 "1 new" --with-commands
    expect_equal "$(sql "SELECT length(submit_line) FROM jobs")" 8000000
}

test_json_that_is_too_deep_or_too_wide() {
    repeated '[' 1000000 | expect_capped 1 "limit of 64 levels"
    { printf '{"jobs": [{"flags": [' && repeated 1 4000000 | sed 's/1/1,/g'; } | expect_capped 1 "limit of 96 MiB"
}

test_too_many_attempts_that_cannot_be_told_apart_quickly() {
    { echo 'JobID|State|ElapsedRaw' && seq -f '7|COMPLETED|%g' 20000; } | expect_capped 1 "limit of 1000 attempts"
}

test_too_many_runs_that_last_for_years() {
    { echo 'JobID|Start|End' && seq -f '%g|2005-01-01T00:00:00|2024-01-01T00:00:00' 20000; } |
        expect_capped 1 "limit of 5,000,000 days"
}

test_too_many_fields_columns_and_tres() {
    { echo 'JobID|Elapsed|JobName' && echo '1|01:00:00|x' && printf '2|01:00:00' && repeated '|' 1000000 && echo; } |
        expect_capped 3 "limit of 20000 fields"
    { printf JobID && repeated 1 2000 | sed 's/1/|User/g'; } | expect_capped 1 "limit of 1000 columns"
    { printf 'JobID|AllocTRES\n3|' && seq -s , -f 'gres/x%g=1' 129; } | expect_capped 1 "up to 128 TRES"
}

test_a_file_of_nothing_but_bad_or_empty_rows() {
    { echo 'JobID|JobName|Elapsed' && seq -f '%g|never ends' 200000; } | expect_capped 1 "no row could be read"
    { echo 'JobID|Elapsed' && repeated '\n' 2100000; } | expect_capped 1 "limit of 2000000 lines"
}

test_a_gzip_bomb() {
    { echo 'JobID|Elapsed|JobName' && printf '1|01:00:00|' && repeated x 1000000 && echo; } | gzip -9 >member.gz
    local copies=()
    while [ ${#copies[@]} -lt 200 ]; do copies+=(member.gz); done
    cat "${copies[@]}" | expect_capped 1 "more than 500 times"
    expect_equal "$(sql "SELECT count(*) FROM jobs")" 0
}

test_impossible_quantities_are_set_aside() {
    printf '%s\n' 'JobID|ElapsedRaw|NCPUS' '1|60|1' '2|999999999999|1' '3|60|999999999999' | expect_capped 3 "20 years"
    says "larger than any cluster"
}

test_absurd_allocations_are_set_aside_and_the_largest_machines_are_not() {
    expect_capped 3 "larger than any cluster" <<'DUMP'
JobID|ElapsedRaw|AllocTRES
1|86400|billing=9000000000,cpu=2209792,gres/gpu=63744,mem=12P,node=10624
2|31536000|cpu=7630848,node=158976
3|60|cpu=4000000000
4|60|cpu=1,mem=1000P
5|600000000|cpu=1,mem=50P
6|600000000|cpu=100000000
7|60|cpu=1,gres/gpu:a100=4000000000
DUMP
    expect_equal "$(sql "SELECT job_id FROM jobs ORDER BY 1" | xargs)" "1 2"
}

test_a_table_of_metrics_may_be_larger_than_a_record() {
    { echo job_id,key,value && seq -f "%.0f,note,$(repeated x 200)" 100000; } | expect_capped 0 "100000 new"
    { echo pattern,application && seq -f "p%.0f,$(repeated x 200)" 100000; } | expect_capped 1 "larger than the limit of 16 MiB"
}

test_too_many_steps_over_two_files_refuse_the_second() {
    { printf 'JobID|Start|ElapsedRaw\n1|1790000000|60\n' && seq -f '1.%.0f|1790000000|1' 1 600000; } >first.txt
    { printf 'JobID|Start|ElapsedRaw\n1|1790000000|60\n' && seq -f '1.%.0f|1790000000|1' 600001 1100000; } >second.txt
    printf 'JobID|ElapsedRaw\n2|60\n' >third.txt
    expect_status 1 import first.txt second.txt third.txt
    says "second.txt: with the steps that are stored, job 1 has more than the limit"
    expect_equal "$(sql "SELECT count(*) FROM jobs")" 2
}
