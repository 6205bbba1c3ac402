#!/usr/bin/env bash
# One workload on real Slurm clusters. The expected seconds are sreport's, less erin's idle reservation.

expect_sreport_seconds() {
    expect_status 0 report node-hours --by account,user --sort account,user --format jsonl
    jq -r '"\(.account) \(.user) \(.cpu_hours * 3600 | round) \(.gpu_hours * 3600 | round)"' out |
        diff -u "$FIXTURES/captures/$1/sreport-seconds.txt" -
}

test_every_export_alone_gives_the_seconds_of_sreport() {
    local export release
    for export in "$FIXTURES"/captures/*/{sacct,rest}*.gz; do
        release=${export%/*}
        rm -f test.db
        expect_status 0 import "$export"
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
