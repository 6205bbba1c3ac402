#!/usr/bin/env bash
# Any history, however it is cut up and in whatever order it comes, gives the reports of one clean import.
# FIRST_SEED=100 SEEDS=1000 tries more histories.

export TZ=America/New_York

everything_about() {
    local report
    export SLURM_ANALYZE_DB=$1
    sql "SELECT job_id, job_id_raw, submit_time, cluster, user, account, partition, state, start_time, end_time,
             elapsed_seconds, cpus, gpus, cpu_seconds, cpu_reason, peak_memory_bytes, gpu_peak_util_pct, gpu_reason
         FROM jobs ORDER BY 1, 3;
         SELECT job_id, submit_time, step, s.state, s.start_time, s.end_time, s.elapsed_seconds, tasks, s.cpu_seconds
         FROM steps s JOIN jobs USING (run_id) ORDER BY 1, 2, 3;
         SELECT job_id, submit_time, step, kind, t.name, value FROM tres t JOIN jobs USING (run_id)
         WHERE kind != 'req' ORDER BY 1, 2, 3, 4, 5"
    for report in node-hours cpu-efficiency gpu-efficiency; do
        slurm-analyze report $report --by day,user --format csv 2>/dev/null | sed 's/,[^,]*$//' # without recorded_pct
    done
}

# shuffled SEED LINE...
shuffled() {
    printf '%s\n' "${@:2}" | awk -v seed="$1" 'BEGIN { srand(seed) } { print rand() "\t" $0 }' | sort | cut -f 2
}

for_each_seed() {
    local seed first=${FIRST_SEED:-1}
    for ((seed = first; seed < first + ${SEEDS:-6}; seed++)); do
        rm -f piece-* ./*.db
        cut-history $seed
        expect_status 0 import --db clean.db clean
        (everything_about clean.db) >expected
        "$1" $seed
        (everything_about test.db) | diff -u expected - || fail "with seed $seed"
    done
}

import_pieces_in_any_order() {
    local pieces
    mapfile -t pieces < <(shuffled "$1" piece-* piece-0[135])
    expect_status 0 import "${pieces[@]}"
    expect_status 0 import piece-*
    says ": 0 new, 0 updated"
}

test_pieces_in_any_order_and_form_give_the_clean_reports() {
    for_each_seed import_pieces_in_any_order
}

# Two earlier exports have what Slurm has corrected since. Amendments that cancel out come in between.
import_pieces_among_outdated_exports() {
    local step steps amendments=('--account lab1 --set account=moved' '--account moved --set account=lab1') count=0
    sed 's/|lab1|/|a-longer-name|/; s/|user2|/|was2|/' clean >outdated-1
    sed 's/|lab0|/|lab1|/; s/|one|/|zzzz|/' clean >outdated-2
    touch -d 2026-11-20 outdated-1
    touch -d 2026-11-21 outdated-2
    expect_status 0 config timezone "$TZ"
    mapfile -t steps < <(shuffled "$1" piece-* outdated-? amend amend)
    for step in "${steps[@]}"; do
        if [ "$step" = amend ]; then
            # shellcheck disable=SC2086
            expect_status 0 amend ${amendments[count++]} --reason test
        else
            expect_status 0 import "$step"
        fi
    done
}

test_corrected_exports_and_amendments_in_any_order_give_the_clean_reports() {
    for_each_seed import_pieces_among_outdated_exports
}

import_text_pieces_joined() {
    local pieces
    mapfile -t pieces < <(shuffled "$1" piece-*)
    grep -l '^Cluster' "${pieces[@]}" /dev/null | xargs cat clean | slurm-analyze import --quiet -
}

test_dumps_joined_with_cat_give_the_clean_reports() {
    for_each_seed import_text_pieces_joined
}

import_rows_in_any_order() {
    local rows
    mapfile -t rows < <(tail -n +2 clean)
    { head -n 1 clean && shuffled "$1" "${rows[@]}"; } | slurm-analyze import --quiet -
}

test_rows_in_any_order_give_the_clean_reports() {
    for_each_seed import_rows_in_any_order
}
