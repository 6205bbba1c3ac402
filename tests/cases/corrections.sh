#!/usr/bin/env bash
# Where two exports disagree about a run, the later one wins. Records that cannot be one run are never blended.
export SLURM_ANALYZE_NOW=2027-01-02T12:00:00Z
TIMES='2026-11-02T08:00:00|2026-11-02T08:00:00|2026-11-02T18:00:00'

# export_of FILE TIME COLUMNS VALUES...: finished runs of ten hours, with the ids 1, 2 and so on.
export_of() {
    local id=0 values
    {
        echo "Cluster|JobID|State|Submit|Start|End|$3"
        for values in "${@:4}"; do
            echo "c|$((++id))|COMPLETED|$TIMES|$values"
        done
    } >"$1"
    touch -d "$2" "$1"
}

# in_any_order STATEMENT EXPECTED: after a.txt, b.txt and, if there is one, c.txt, and after all of them once more.
in_any_order() {
    local order
    touch -a c.txt
    [ -s c.txt ] || echo 'JobID|Start' >c.txt
    for order in 'a b c' 'a c b' 'b a c' 'b c a' 'c a b' 'c b a'; do
        rm -f test.db
        # shellcheck disable=SC2086
        expect_status 0 import ${order// /.txt }.txt
        expect_equal "$order: $(sql "$1")" "$order: $2"
        expect_status 0 import a.txt b.txt c.txt
        says '0 new, 0 updated'
    done
}

test_the_later_export_wins_in_any_order() {
    export_of a.txt 2026-11-03 'User|Account|WCKey|AllocTRES' 'alice|physics|grant-b|billing=64,cpu=64,node=1'
    export_of b.txt 2026-11-20 'User|Account|WCKey|AllocTRES' 'ali|bio|grant-a|billing=8,cpu=64,node=1'
    in_any_order 'SELECT user, account, wckey, billing * elapsed_seconds / 3600 FROM jobs' 'ali|bio|grant-a|80'
}

test_at_goes_before_the_files_time() {
    export_of a.txt 2026-12-01 'Account|AllocTRES' 'physics|cpu=1'
    export_of b.txt 2026-11-03 'Account|AllocTRES' 'bio|cpu=1'
    expect_status 0 import --at 2026-11-20 b.txt
    expect_status 0 import --at 2026-11-03 a.txt
    expect_equal "$(sql 'SELECT account FROM jobs')" bio
}

test_each_field_has_the_time_of_the_last_export_that_had_it() {
    export_of a.txt 2026-11-03 'Account|QOS|AllocTRES' 'physics|normal|cpu=1'
    export_of b.txt 2026-11-04 'Account|QOS|AllocTRES' 'bio|low|cpu=1'
    export_of c.txt 2026-11-05 'Account|AllocTRES' 'physics|cpu=1'
    in_any_order 'SELECT account, qos FROM jobs' 'physics|low'
}

test_a_value_that_is_confirmed_later_outlasts_one_in_between() {
    export_of a.txt 2026-11-03 'Account|AllocTRES' 'art|cpu=1'
    export_of b.txt 2026-11-04 'Account|AllocTRES' 'physics|cpu=1'
    export_of c.txt 2026-11-05 'Account|AllocTRES' 'art|cpu=1' 'art|cpu=1'
    in_any_order 'SELECT account FROM jobs WHERE job_id_raw = 1' art
}

test_a_copy_keeps_the_time_of_the_first_import() {
    local many
    mapfile -t many < <(yes 'physics|cpu=1' | head -n 20000)
    export_of a.txt 2026-11-03 'Account|AllocTRES' "${many[@]}" 'old|cpu=1'
    export_of b.txt 2026-11-04 'Account|AllocTRES' "${many[@]}" 'new|cpu=1'
    expect_status 0 import a.txt
    gzip <b.txt | slurm-analyze import --quiet -
    cp a.txt copy.txt
    gzip -k a.txt
    touch a.txt.gz
    gzip <a.txt | slurm-analyze import --quiet copy.txt a.txt.gz -
    expect_rows report node-hours --by account <<<$'account,jobs\nphysics,20000\nnew,1'
    expect_status 0 import --at 2027-01-02T13:00 a.txt
    expect_rows report node-hours --by account <<<$'account,jobs\nphysics,20000\nold,1'
}

test_pipes_and_rows_further_down_count_as_later() {
    export_of a.txt 2026-11-03 'Account|AllocTRES' 'physics|cpu=1'
    export_of b.txt 2026-11-03 'Account|AllocTRES' 'bio|cpu=1'
    gzip <a.txt | slurm-analyze import --quiet -
    gzip <b.txt | slurm-analyze import --quiet -
    expect_equal "$(sql 'SELECT account FROM jobs')" bio
    rm test.db
    { cat a.txt && tail -n 1 b.txt; } | import_text
    expect_equal "$(sql 'SELECT account FROM jobs')" bio
}

test_a_file_from_the_future_holds_off_no_correction() {
    export_of a.txt 2090-01-01 'Account|AllocTRES' 'physics|cpu=1'
    export_of b.txt 2026-11-03 'Account|AllocTRES' 'bio|cpu=1'
    expect_status 0 import a.txt
    gzip <b.txt | slurm-analyze import --quiet -
    expect_equal "$(sql 'SELECT account FROM jobs')" bio
}

test_a_poorer_form_of_a_value_is_no_correction() {
    export_of a.txt 2026-11-03 'User|Group|JobName|AllocTRES' 'ann|bio|simulation|billing=4,cpu=4,mem=1500M'
    export_of c.txt 2026-11-05 'User|Group|AllocTRES' 'an+|bi+|billing=2,cpu=4,mem=1.46G'
    export_of b.txt 2026-11-04 'User|Group|JobName|AllocTRES' '1234|20417|simul+|billing=2,cpu=4,mem=1.46G'
    in_any_order 'SELECT user, "group", name, billing, memory_mib FROM jobs' 'ann|bio|simulation|2|1500'
}

test_an_allocation_without_alloc_tres_is_corrected_too() {
    export_of a.txt 2026-11-03 'User|NNodes|NCPUS' 'ann|1|8'
    export_of b.txt 2026-11-04 'User|NNodes|NCPUS' 'ann|1|4'
    in_any_order 'SELECT cpus FROM jobs' 4
}

test_unlimited_and_an_empty_column_are_values() {
    local header='Cluster|JobID|State|Submit|Start|End|Elapsed|Timelimit|Reservation|AllocTRES'
    local times='2026-11-01T08:00:00|2026-11-01T09:00:00'
    printf '%s\n' "$header" "c|1|RUNNING|$times|Unknown|30-00:00:00|UNLIMITED||cpu=100" >a.txt
    printf '%s\n' "$header" "c|1|RUNNING|$times|Unknown|17:00:00|1-00:00:00|maint|cpu=100" >b.txt
    in_any_order 'SELECT cpus * elapsed_seconds / 3600, time_limit_seconds, reservation FROM jobs' '72000||'
    printf '%s\n' "$header" "c|1|COMPLETED|$times|2026-12-11T09:00:00|40-00:00:00|UNLIMITED||cpu=100" >a.txt
    in_any_order 'SELECT elapsed_seconds / 86400, time_limit_seconds, reservation FROM jobs' '40||'
}

test_json_can_lift_a_limit() {
    export_of a.txt 2026-11-03 'Timelimit|WCKey|AllocTRES' '12:00:00|grant|cpu=1'
    echo '{"jobs": [{"job_id": 1, "cluster": "c", "state": {"current": ["COMPLETED"]}, "wckey": {"wckey": "*"},
        "time": {"submission": 1793606400, "start": 1793606400, "end": 1793642400, "elapsed": 36000,
            "limit": {"set": false, "infinite": true, "number": 0}}, "tres": {"allocated": [{"type": "cpu", "count": 1}]}}]}' >b.txt
    in_any_order 'SELECT cpus, time_limit_seconds, wckey FROM jobs' '1||'
}

test_the_summary_counts_corrections_and_job_shows_them() {
    export_of a.txt 2026-11-03 'User|Account|WCKey|AllocTRES' 'ann|physics|a|cpu=1' 'ann|bio|a|billing=2,cpu=1' '1234|bio|a|cpu=1'
    export_of b.txt 2026-11-20 'User|Account|WCKey|AllocTRES' 'ann|bio|a|cpu=1' 'ann|bio|a|billing=1,cpu=1' 'ann|bio|b|cpu=1'
    expect_status 0 import a.txt
    never_says owner
    expect_status 0 import b.txt
    says '3 updated'
    says 'The owner, account or allocation of 2 runs changed'
    expect_status 0 job 1 2 3
    says 'Changed account from physics to bio, in the export of 2026-11-20'
    says 'Changed billing from 2 to 1,'
    says 'Changed wckey from a to b,'
}

test_an_account_is_corrected_without_submit() {
    printf '%s\n' 'JobID|Account|Start|End|AllocTRES' '1|physics|2026-11-02T08:00:00|2026-11-02T09:00:00|cpu=1' >a.txt
    sed s/physics/bio/ a.txt >b.txt
    touch -d 2026-11-03 a.txt
    in_any_order 'SELECT account FROM jobs' bio
}

test_another_user_with_another_allocation_is_another_run() {
    export_of a.txt 2026-11-03 'User|AllocTRES' 'ann|cpu=1'
    export_of b.txt 2026-11-04 'User|AllocTRES' 'bob|cpu=8'
    in_any_order 'SELECT user, cpus FROM jobs ORDER BY 1' $'ann|1\nbob|8'
}

test_finished_rows_of_one_export_with_other_times_are_set_aside() {
    local round
    for round in first again; do
        STATUS=3 import_text <<'DUMP'
JobID,User,State,Submit,Start,End,NNodes,NCPUS
70,ana,COMPLETED,2026-03-02T08:00:00,2026-03-02T08:01:00,2026-03-02T10:01:00,1,4
70,ana,COMPLETED,2026-03-02T08:00:00,2026-03-02T08:02:00,2026-03-02T11:02:00,1,4
70,ana,COMPLETED,2026-03-02T08:00:00,2026-03-02T08:03:00,2026-03-02T09:03:00,1,4
DUMP
        says 'dump.txt:3: set aside: job 70 stands above with another Start or End'
        says '2 rows were set aside'
        expect_equal "$round $(sql 'SELECT count(*), sum(elapsed_seconds) FROM jobs')" "$round 1|7200"
    done
}

test_a_finished_start_holds_after_a_slow_boot() {
    local header='JobID|State|Submit|Start|End|Elapsed|AllocTRES'
    printf '%s\n' "$header" '1|RUNNING|2026-11-02T08:00:00|2026-11-02T08:00:00|Unknown|00:20:00|cpu=1' >a.txt
    printf '%s\n' "$header" '1|COMPLETED|2026-11-02T08:00:00|2026-11-02T09:47:12|2026-11-02T10:47:12|01:00:00|cpu=1' >b.txt
    in_any_order 'SELECT elapsed_seconds FROM jobs' 3600
}

test_a_final_state_without_an_end_is_unfinished() {
    local header='JobID|State|Submit|Start|End|Elapsed|AllocTRES'
    printf '%s\n' "$header" '1|COMPLETED|2026-11-02T08:00:00|2026-11-02T08:00:00|Unknown|09:00:00|cpu=1' >a.txt
    printf '%s\n' "$header" '1|COMPLETED|2026-11-02T08:00:00|2026-11-02T08:00:00|2026-11-02T09:00:00|01:00:00|cpu=1' >b.txt
    in_any_order 'SELECT elapsed_seconds FROM jobs' 3600
}

test_the_suspensions_of_two_windows_add_up() {
    local header='JobID|State|Submit|Start|End|Suspended|AllocTRES'
    printf '%s\n' "$header" '1|COMPLETED|2026-11-02T08:00:00|2026-11-02T20:00:00|2026-11-03T00:00:00|01:00:00|cpu=1' >a.txt
    printf '%s\n' "$header" '1|COMPLETED|2026-11-02T08:00:00|2026-11-03T00:00:00|2026-11-03T06:00:00|02:00:00|cpu=1' >b.txt
    in_any_order 'SELECT elapsed_seconds / 3600 FROM jobs' 7
}

test_a_step_finds_its_attempt_under_the_row_of_another() {
    import_text <<'DUMP'
JobID|User|State|Submit|Start|End|AllocTRES|TotalCPU
1|ann|REQUEUED|2026-11-02T08:00:00|2026-11-02T08:00:00|2026-11-02T09:00:00|cpu=1|
1.extern||CANCELLED||2026-11-02T08:00:00|2026-11-02T09:00:00|cpu=1|00:00:00
1|ann|COMPLETED|2026-11-02T09:00:00|2026-11-02T10:00:00|2026-11-02T11:00:00|cpu=1|
1.batch||COMPLETED||2026-11-02T10:00:00|2026-11-02T11:00:00|cpu=1|00:45:00
1.batch||CANCELLED||2026-11-02T08:00:00|2026-11-02T09:00:00|cpu=1|00:15:00
2|ann|COMPLETED|2026-11-02T08:00:00|2026-11-02T08:00:00|2026-11-02T09:00:00|cpu=1|
2.batch||COMPLETED||2026-11-02T07:59:58|2026-11-02T08:59:58|cpu=1|00:30:00
DUMP
    expect_equal "$(sql 'SELECT cpu_efficiency_pct FROM jobs ORDER BY job_id, start_time' | xargs)" '25.0 75.0 50.0'
}

# recurring HOUR...: two jobs of scrontab, which keep their ids.
recurring() {
    local hour id
    echo 'JobID|User|State|Submit|Start|End|AllocTRES'
    for hour; do
        for id in 7 8; do
            printf '%d|ann|COMPLETED|2026-11-02T%02d:00:10|2026-11-02T%02d:00:00|2026-11-02T%02d:00:10|cpu=1\n' \
                $id $((hour - 1)) "$hour" "$hour"
        done
    done
}

test_recurring_jobs_are_no_wrong_zone() {
    recurring 1 2 3 >a.txt
    recurring 4 5 6 >b.txt
    recurring 7 8 9 >c.txt
    in_any_order 'SELECT count(*) FROM jobs' 18
    for file in ?.txt; do
        cut -d '|' -f 1-3,5- "$file" >thin
        mv thin "$file"
    done
    in_any_order 'SELECT count(*) FROM jobs' 18
}

test_a_federations_sibling_is_no_renamed_cluster() {
    export_of a.txt 2026-11-03 'User|AllocTRES' 'ann|cpu=1' 'ann|cpu=1'
    expect_status 0 import a.txt
    sed 's/^c|/d|/; s/COMPLETED/REVOKED/; s/cpu=1//' a.txt | import_text
    expect_equal "$(sql 'SELECT count(*) FROM jobs')" 4
}
