#!/usr/bin/env bash
# Filters and data that must not pass for an answer.
# shellcheck source=tests/catalogue.sh
source "$ROOT/tests/catalogue.sh"

import_terms() {
    printf 'account,cost_center\nbio,LIFE\n' >centers.csv
    expect_status 0 cost-centers import centers.csv
    printf 'Cluster|Account|User|ParentName\nc|bio||science\nc|fresh||science\n' | import_text
}

test_a_value_that_no_run_had_gets_the_nearest() {
    local option value nearest
    import_day
    import_terms
    while read -r option value nearest; do
        expect_status 0 report node-hours "--$option" "$value" --format json
        grep -qF -- "--$option '${value#*,}' matches no run in the database; did you mean $nearest" err || fail "$(cat err)"
    done <<'VALUES'
user anne ann
user bob,Ann ann
account chme chem
partition gpus gpu
gpu-type a10 a100
cost-center LIVE LIFE
parent-account sience science
state PREEMTED PREEMPTED
VALUES
    expect_status 0 report node-hours --user bio
    says "--user 'bio' matches no run"
}

test_every_command_with_filters_checks_them() {
    local command
    import_day
    printf 'from,resource,price,currency\n2026-01-01,cpu,1,EUR\n' >rates.csv
    expect_status 0 rates import rates.csv
    for command in 'report jobs --from dump.txt' 'dashboard -o page.html' 'export prometheus' 'query SELECT(1)' 'invoice --period 2026-11'; do
        # shellcheck disable=SC2086
        slurm-analyze $command --account chme >out 2>err || true
        grep -q 'did you mean chem' err || fail "$command: $(cat err)"
    done
}

test_a_value_that_is_known_without_a_started_run_passes_in_silence() {
    local filter
    import_day
    import_terms
    import_nodes
    dump_runs <<<'9 9 dee geo cpu PENDING 0:0 NotSet 1 None None 1 - x cpu=1' | import_text
    printf 'account,from,budget,unit\nplanned,2026-11-01,5,cpu_hours\n' >budgets.csv
    expect_status 0 budgets import budgets.csv
    for filter in --state=node_fail --account=fresh --account=planned --partition=debug --user=dee; do
        expect_status 0 report node-hours "$filter" --format csv
        never_says 'matches no run'
        expect_equal "$(wc -l <out)" 1
    done
}

test_an_erased_user_is_never_suggested() {
    import_day
    expect_status 0 forget --user ann --yes
    expect_status 0 report node-hours --user anne
    says 'matches no run'
    never_says 'did you mean'
}

test_an_expression_that_takes_too_long_is_an_error() {
    local slow='^(a|aa|aaa)+(a|aa)+\1\2$'
    dump_runs <<<"1 1 ann bio cpu COMPLETED 0:0 Main 0 1 3 4 n1 $(printf 'a%.0s' {1..90})b cpu=4" | import_text
    expect_status 1 report node-hours --match "name=$slow"
    says 'takes too long'
    printf 'pattern,application\n%s,slow\n' "$slow" | import_text
    expect_status 1 report applications
    says 'takes too long'
}

test_a_total_that_does_not_fit_is_an_error() {
    local user
    echo 'JobID|User|State|Start|End|AllocTRES' >runs
    # Each run has a billing of 4e9 for a year, or 1.26e17 seconds of it. Eighty of them exceed 2^63.
    for user in {1..80}; do
        echo "$user|u$user|COMPLETED|2025-01-01T00:00:00|2026-01-01T00:00:00|billing=4000000000,cpu=1"
    done >>runs
    import_text <runs
    expect_status 0 report node-hours --user u1,u2,u3 --by none
    expect_status 1 report node-hours --by none
    says 'too large to count'
    # The stored sums are by user and month, so there the import itself must refuse.
    sed 's/|u[0-9]*|/|ana|/; s/billing=4000000000/billing=90000000000/; s/2026-01-01/2025-02-01/' runs >one-user.txt
    expect_status 1 import one-user.txt --db other.db
    says 'more than the database can count'
    expect_equal "$(sqlite3 other.db 'SELECT count(*) FROM jobs')" 0
}

test_more_distinct_names_than_there_can_be_symbols() {
    awk 'BEGIN {
        print "JobID|State|Start|End|AllocCPUS|JobName"
        for (i = 1; i <= 2200000; i++) {
            name = ""
            for (n = i; n; n = int(n / 26)) name = name sprintf("%c", 97 + n % 26)
            print i "|COMPLETED|2026-11-02T00:00:00|2026-11-02T01:00:00|1|" name
        } }' | slurm-analyze import - 2>err
    expect_rows query 'SELECT count(application) AS names FROM usage' <<<$'names\n2200000'
}
