#!/usr/bin/env bash
# The command amend. A CPU hour costs 1 EUR.
# shellcheck source=../billing.sh
source "$ROOT/tests/billing.sh"

three_jobs() {
    import_jobs <<'JOBS'
1 ana physics 2026-03-02T08:00:00 10 cpu=12,node=1
2 ana physics 2026-03-10T08:00:00 10 cpu=1,node=1
3 ben art 2026-03-20T08:00:00 10 cpu=2,node=1
JOBS
    cpu_costs 1
}

amend() {
    expect_status 0 amend "$@" --reason "${REASON:-a test}"
}

# expect_hours FIELD NAME,HOURS...
expect_hours() {
    printf '%s\n' "$1,cpu_hours" "${@:2}" | expect_rows report node-hours --by "$1" --sort cpu_hours
    expect_equal "$(sql "SELECT \"$1\" || ',' || sum(cpus * elapsed_seconds / 3600) FROM jobs GROUP BY \"$1\" ORDER BY 1" | xargs)" \
        "$(printf '%s\n' "${@:2}" | sort | xargs)"
}

test_an_amendment_outlasts_imports_corrects_a_closed_month_and_can_be_undone() {
    three_jobs
    close 2026-03
    REASON='wrong -A' amend --job 1 --set account=bio
    says 'Amendment 1 changed 1 run.'
    says 'corrects 1 closed month'
    expect_status 0 import --at 2026-07-01 jobs.txt
    says '3 unchanged'
    expect_hours account bio,120 art,20 physics,10
    expect_rows invoice --period 2026-03 --by account <<<$'account,amount\nart,20\nphysics,130'
    expect_rows invoice --period 2026-04 --by account,kind <<<$'account,kind,amount\nbio,correction,120\nphysics,correction,-120'
    says 'wrong -A'
    expect_rows amend <<<$'amendment,filters,sets,reason,runs,undone_at\n1,--job 1,account=bio,wrong -A,1,'
    expect_status 0 job 1
    says 'Amended account to bio, by'
    says 'As exported account physics'
    close 2026-04
    expect_status 0 amend --undo 1 --reason 'it was right'
    expect_hours account physics,130 art,20
    expect_rows invoice --period 2026-05 --by account <<<$'account,amount\nbio,-120\nphysics,120'
    says 'it was right'
    expect_status 0 invoice --period 2026-04
    says 'wrong -A'
    never_says 'it was right'
    expect_status 1 amend --undo 1
    expect_status 1 amend --undo 2
    expect_rows amend <<<$'runs,undone_reason\n0,it was right'
}

test_a_reason_is_only_on_the_invoices_that_it_concerns() {
    three_jobs
    close 2026-03
    REASON=secret amend --job 1 --set account=bio
    amend --job 3 --set account=music
    expect_status 0 invoice --period 2026-04 --account art
    says 'a test'
    never_says secret
}

test_a_period_takes_the_runs_that_started_in_it_also_later_ones() {
    three_jobs
    amend --account physics --since 2026-03-02T12:00 --set account=bio
    says 'started before the period: 1 run'
    import_jobs <<<'4 ana physics 2026-04-01T00:00:00 1 cpu=1,node=1'
    expect_hours account physics,120 art,20 bio,11
}

test_each_amendment_sees_the_runs_as_the_earlier_ones_left_them() {
    three_jobs
    amend --user ana --set user=ann
    amend --user ann --match 'account=^phy' --until 2026-03-05 --set qos=low --set wckey=grant
    expect_hours qos low,120 normal,30
    expect_status 0 amend --undo 1
    expect_hours qos normal,150
    expect_hours user ana,130 ben,20
}

test_a_corrected_export_is_amended_afresh() {
    three_jobs
    amend --account physics --set partition=owned
    expect_hours partition owned,130 cpu,20
    import_jobs <<<$'1 ana art 2026-03-02T08:00:00 10 cpu=12,node=1\n3 ben physics 2026-03-20T08:00:00 10 cpu=2,node=1'
    expect_hours partition cpu,120 owned,30
    expect_status 0 rebuild
    expect_hours partition cpu,120 owned,30
}

test_every_field_can_be_set_for_one_job() {
    local field
    for field in user account group partition qos wckey cluster; do
        rm -f test.db
        three_jobs
        amend --job 1 --set $field=other
        expect_status 0 import --at 2026-07-01 jobs.txt
        says '0 new'
        expect_rows report node-hours --by $field --$field other --period 2026-03-02 <<<$'cpu_hours,recorded_pct\n120,100'
        expect_status 0 amend --undo 1
        expect_equal "$(sql "SELECT count(*) FROM jobs WHERE \"$field\" = 'other'")" 0
    done
}

test_a_run_that_is_moved_keeps_its_telemetry() {
    under old 2 2 | sed 's/cpu=1/&,gres\/gpu=1/' | import_text
    seq 1772409600 240 1772452800 | sed 's/^/DCGM_FI_DEV_GPU_UTIL{gpu="0",Hostname="n1",hpc_job="2"} 60 /' | import_text --cluster old
    amend --job 2 --set cluster=new
    expect_equal "$(sql 'SELECT cluster, gpu_mean_util_pct FROM jobs')" 'new|60.0'
}

test_a_reused_id_is_another_job() {
    three_jobs
    amend --job 1 --set account=bio
    import_jobs <<<$'1 cy art 2026-06-01T00:00:00 1 cpu=1,node=1\n1 ana physics 2026-03-02T18:00:00 1 cpu=12,node=1'
    expect_hours account bio,132 art,21 physics,10
    expect_status 1 amend --job 1 --set qos=low --reason test
    says 'several users or clusters'
    expect_status 1 forget --job 1 --yes
    amend --job 1 --user cy --set qos=low
    expect_hours qos normal,162 low,1
    import_jobs <<<'1 ana physics 2026-06-30T00:00:00 1 cpu=1,node=1'
    sed 's/^hpc/other/; s/06-30/03-03/g' jobs.txt | import_text
    expect_hours account bio,132 art,21 physics,12
}

test_a_cost_centre_stands_for_the_accounts_that_it_has() {
    three_jobs
    import_sheet cost-centers <<<$'account,cost_center,from\nphysics,A,\nart,B,\nart,C,2026-03-15'
    amend --cost-center A --set qos=low
    expect_rows amend <<<$'filters\n--account physics'
    expect_status 1 amend --cost-center C --set qos=high --reason test
    amend --cost-center C --since 2026-03-15 --set qos=high
    expect_hours qos low,130 high,20
}

test_a_dry_run_and_a_refusal_change_nothing() {
    local options
    three_jobs
    cp test.db before.db
    expect_status 0 amend --user ana --set account=bio --dry-run
    says 'would change 2 runs'
    for options in '--set account=bio' '--job 1' '--job 1.0 --set qos=a' '--job 1 --set state=FAILED' '--job 1 --set user=' \
        '--job 1 --set qos=a --set qos=b' '--job 1 --set qos=a,user=b' '--undo 1 --job 1' '--match name=( --set qos=a'; do
        # shellcheck disable=SC2086
        expect_status 2 amend $options --reason test
    done
    expect_status 2 amend --job 1 --set account=bio
    cmp test.db before.db
}

test_another_user_in_a_closed_month_is_a_correction_on_both_sides() {
    three_jobs
    close 2026-03
    amend --job 1 --set user=ben
    nothing_billed_in 2026-04
    for _ in draft final; do
        expect_rows invoice --period 2026-04 --by user <<<$'user,amount\nana,-120\nben,120'
        says 'a test'
        close 2026-04
    done
    expect_rows invoice --period 2026-05 --by user <<<user
    expect_rows invoice --period 2026-Q1 --by user <<<$'user,amount\nana,130\nben,20'
}

# under CLUSTER FIRST_DAY LAST_DAY: a run on each of those days of March.
under() {
    local day
    echo 'Cluster|JobID|User|Account|Partition|State|Submit|Start|End|NodeList|AllocTRES'
    for ((day = $2; day <= $3; day++)); do
        echo "$1|$day|ana|lab|p|COMPLETED|2026-03-0$day|2026-03-0$day|2026-03-0${day}T12:00|n1|cpu=1,node=1"
    done
}

test_the_same_runs_under_a_new_name_are_refused_until_the_rename_is_told() {
    under old 1 5 >old.txt
    expect_status 0 import old.txt
    under new 5 6 | STATUS=1 import_text
    under new 1 6 | STATUS=1 import_text
    says 'slurm-analyze amend --cluster old --set cluster=new --reason renamed'
    amend --cluster old --set cluster=new
    expect_status 0 import dump.txt old.txt
    expect_rows report node-hours --by cluster <<<$'cluster,jobs\nnew,6'
    expect_status 0 amend --undo 1
    expect_rows report node-hours --by cluster <<<$'cluster,jobs\nold,5\nnew,1'
}

test_a_renamed_cluster_keeps_its_nodes_time_prices_and_amendments() {
    under old 1 4 | import_text --since 2026-03-01 --until 2026-03-05
    echo 'NodeName=n1 CPUTot=1 State=IDLE Partitions=p CfgTRES=cpu=1' | slurm-analyze import -q --cluster old --at 2026-01-01 -
    import_sheet rates <<<$'from,resource,cluster,price,currency\n2026-01-01,cpu,,1,EUR\n2026-01-01,cpu,old,2,EUR'
    amend --cluster old --account lab --set account=bio
    close 2026-03
    amend --cluster old --set cluster=new
    under new 5 6 | import_text --since 2026-03-05 --until 2026-03-07
    expect_rows report utilization --by cluster --since 2026-03-01 --until 2026-03-07 \
        <<<$'cluster,utilization_pct,recorded_pct\nnew,50,100\nnew,50,100'
    expect_rows invoice --period 2026-04 --by cluster,account <<<$'cluster,account,amount\nnew,bio,144\nold,bio,-96'
    expect_status 0 export snapshot snapshot.db
    expect_rows report node-hours --by cluster --since 2026-03-01 --until 2026-03-07 --db snapshot.db <<<$'cluster,recorded_pct\nnew,100'
    expect_status 1 forget --cluster old --yes
    expect_status 0 forget --cluster new --yes
    expect_equal "$(sql 'SELECT count(*) FROM jobs UNION ALL SELECT count(*) FROM node_snapshots' | xargs)" '0 0'
}

test_a_cluster_that_was_billed_under_two_names_is_billed_once() {
    { under old 1 3 && under new 2 4; } | STATUS=1 import_text
    { under old 1 3 && under new 2 3; } | import_text
    under new 4 4 | import_text
    cpu_costs 1
    close 2026-03
    amend --cluster old --set cluster=new
    says 'merged for good: 2 runs'
    expect_hours cluster new,48
    expect_rows invoice --period 2026-04 --by cluster <<<$'cluster,amount\nnew,12\nold,-36'
}

test_forget_follows_a_rename() {
    local name
    for name in alicia alison; do
        rm -f test.db
        import_jobs <<<$'1 alicia lab 2026-03-02T08:00:00 1 cpu=1\n2 alison lab 2026-03-03T08:00:00 1 cpu=1\n3 ben lab 2026-03-03T08:00:00 1 cpu=1'
        REASON='alicia married' amend --user alicia --set user=alison
        expect_status 0 forget --user $name --yes
        says 'Removed 2 runs'
        expect_status 0 import jobs.txt
        expect_hours user ben,1
        expect_equal "$(grep -c -a -e alicia -e alison test.db)" 0
    done
}

test_forget_follows_a_rename_in_slurm() {
    import_jobs <<<$'1 alicia lab 2026-03-02T08:00:00 1 cpu=1\n2 alicia lab 2026-03-03T08:00:00 1 cpu=1'
    import_jobs <<<$'2 alison lab 2026-03-03T08:00:00 1 cpu=1'
    expect_status 0 forget --user alison --yes
    expect_equal "$(sql 'SELECT count(*) FROM jobs') $(grep -c -a -e alicia -e alison test.db)" '0 0'
}

test_forget_spares_somebody_who_was_given_one_run() {
    three_jobs
    import_jobs <<<'1 ben physics 2026-03-02T08:00:00 10 cpu=12,node=1'
    sql 'UPDATE runs SET export_order = export_order - 5000 WHERE job_id > 1'
    expect_status 0 forget --user ana --yes
    expect_hours user ben,140
}

test_an_erased_user_takes_no_later_runs_of_others_along() {
    three_jobs
    amend --account physics --set user=carla
    expect_status 0 forget --user carla --yes
    import_jobs <<<'4 cy physics 2026-04-01T00:00:00 1 cpu=1,node=1'
    expect_hours account art,20 physics,1
}

test_an_amendment_outlasts_a_rename_in_slurm() {
    local order
    jobs_file old.txt <<<'1 alice grant 2026-03-02T08:00:00 1 cpu=1'
    jobs_file new.txt <<<'1 ali grant 2026-03-02T08:00:00 1 cpu=1'
    touch -d 2026-04-01 old.txt
    for order in old.txt,new.txt new.txt,old.txt; do
        rm -f test.db
        expect_status 0 import "${order%,*}"
        amend --user alice --set account=physics
        amend --user alice --set user=ali
        expect_status 0 import "${order#*,}"
        expect_equal "$(sql 'SELECT user, account FROM jobs')" 'ali|physics'
    done
}

test_a_run_that_is_moved_hides_no_gap_of_its_new_cluster() {
    under old 1 4 | import_text --since 2026-03-01 --until 2026-03-05
    under new 1 1 | sed 's/|1|ana/|9|ben/' | import_text --since 2026-03-01 --until 2026-03-02
    amend --job 1 --set cluster=new
    expect_rows report node-hours --by cluster --cluster new --since 2026-03-01 --until 2026-03-05 <<<$'recorded_pct\n25'
}

test_a_job_that_was_given_to_an_erased_user_stays_out() {
    three_jobs
    amend --job 1 --set user=carla
    expect_status 0 forget --user carla --yes
    expect_status 0 import jobs.txt
    expect_hours user ben,20 ana,10
    expect_equal "$(grep -c -a carla test.db)" 0
}

test_forget_takes_a_job() {
    three_jobs
    expect_status 0 imports --recorded
    mv out recorded
    expect_status 2 forget --job 1,3
    expect_status 0 forget --job 1,3 --yes
    expect_hours user ana,10
    expect_status 0 imports --recorded
    cmp out recorded
}
