#!/usr/bin/env bash
# The ways in which collect could lose records, or take time for recorded that is not. Each job has 2 CPUs.
# shellcheck disable=SC2016 # the stand-ins' scripts are in single quotes
# shellcheck source=../collect.sh
source "$ROOT/tests/collect.sh"

at() {
    date -u -d "$1" +%s
}

# daily_jobs FIRST_DAY COUNT: one of an hour at 10:00 on each day.
daily_jobs() {
    local day start
    start=$(at "$1 10:00")
    for ((day = 0; day < $2; day++, start += 86400)); do
        echo "alpha $((100 + day)) bob $start $start $((start + 3600))"
    done >>"$FAKE/jobs"
}

# expect_recorded SINCE,UNTIL...: the recorded time of jobs, to the minute.
expect_recorded() {
    expect_equal "$(slurm-analyze imports --recorded --format jsonl |
        jq -r 'select(.kind == "jobs") | "\(.since[:16]),\(.until[:16])"' | sed 's/T00:00//g' | xargs)" "$*"
}

test_a_late_record_arrives_with_its_steps_and_costs_no_second_fetch_of_others() {
    set_up
    daily_jobs 2026-10-20 21
    echo "alpha 7 ana $(at 2026-10-25) $(at 2026-10-25) $(at 2026-10-28) lab $(at 2026-11-11)" >>"$FAKE/jobs"
    expect_status 0 collect --since 2026-10-20
    expect_hours 21 21
    it_is 2026-11-12T02:00:00Z
    expect_status 0 collect --quiet
    expect_hours 22 93
    expect_equal "$(sql 'SELECT cpu_seconds, cpu_status FROM jobs WHERE job_id_raw = 7')" '20.0|measured'
    expect_equal "$(sed -n 's/.* -j //p' calls) $(windows | wc -l)" '7 4'
}

test_an_open_month_is_looked_over_until_it_is_closed() {
    set_up
    it_is 2026-11-01T02:00:00Z
    daily_jobs 2026-09-01 61
    expect_status 0 collect --since 2026-09-01
    printf 'from,resource,price,currency\n2026-01-01,cpu,1,EUR\n' | slurm-analyze rates import -
    expect_status 0 invoice --period 2026-09 --close
    it_is 2026-12-20T02:00:00Z
    expect_status 0 collect
    job alpha 7 ana '2026-10-02 10:00' 5
    expect_status 0 collect
    expect_rows invoice --period 2026-10 --close --by none <<<$'amount\n72'
    job alpha 8 ana '2026-10-03 10:00' 5
    expect_status 0 collect
    expect_hours 62 66
}

test_the_look_back_brings_back_nothing_that_was_forgotten() {
    set_up
    daily_jobs 2026-11-01 9
    expect_status 0 collect --since 2026-11-01
    expect_status 0 forget --until 2026-11-04 --yes
    expect_status 0 forget --user ana --yes
    job alpha 7 ana '2026-11-05 10:00' 5
    it_is 2026-11-11T02:00:00Z
    expect_status 0 collect
    expect_hours 6 6
    expect_recorded 2026-11-04,2026-11-11T02:00
    expect_equal "$(grep -c -- ' -j ' calls || :)" 0
}

test_a_failed_since_is_taken_up_by_the_next_night() {
    local fails
    set_up
    daily_jobs 2026-06-01 162
    for fails in 2026-06-01 2026-08-01; do
        rm -f test.db
        expect_status 0 collect --since 2d
        FAKE_FAILS_AT=$(at $fails) expect_status 1 collect --since 2026-06-01
        expect_status 0 collect --quiet
        expect_hours 162 162
        expect_recorded 2026-06-01,2026-11-10T02:00
    done
    rm test.db
    echo 'exit 1' >hook
    expect_status 1 collect --since 2026-06-01
    rm hook
    expect_status 0 collect --quiet
    expect_hours 162 162
}

test_an_old_day_that_always_fails_keeps_no_new_one_out() {
    set_up
    daily_jobs 2026-11-01 12
    FAKE_FAILS_AT=$(at 2026-11-01)
    export FAKE_FAILS_AT
    expect_status 0 collect --since 2d
    expect_status 1 collect --since 2026-11-01
    it_is 2026-11-13T02:00:00Z
    expect_status 1 collect
    expect_hours 5 5
}

test_a_window_that_slurmdbd_refuses_is_split() {
    local hour
    set_up
    for hour in {10..17}; do job alpha "$hour" bob "2026-11-09 $hour:10" 0; done
    job alpha 1 ana '2026-11-08 20:00' 10
    FAKE_WIDEST=21600 expect_status 0 collect --since 2026-11-08 --db wide.db
    FAKE_MOST_JOBS=3 expect_status 0 collect --since 2026-11-08
    expect_hours 9 10
    expect_recorded 2026-11-08,2026-11-10T02:00
    SLURM_ANALYZE_DB=wide.db expect_hours 9 10
    FAKE_MOST_JOBS=0 expect_status 1 collect --since 2026-11-08
    says 'exceeds size limit'
}

test_purged_days_are_not_recorded() {
    set_up
    daily_jobs 2026-10-01 40
    FAKE_PURGED=$(at 2026-10-21)
    export FAKE_PURGED
    expect_status 0 collect --since 2026-10-01
    expect_recorded 2026-10-21,2026-11-10T02:00
    printf 'from,resource,price,currency\n2026-01-01,cpu,1,EUR\n' | slurm-analyze rates import -
    expect_status 1 invoice --period 2026-10 --close
    says '35.5% recorded'

    rm test.db
    program sacctmgr <<<'[[ $* != *config* ]] || printf "%s\n" "PrivateData = none" "PurgeJobAfter = 10 days"'
    expect_status 0 collect --since 2026-10-01 --jobs-only
    expect_recorded 2026-10-31,2026-11-10T02:00
    rm test.db
    FAKE_VERSION=22.05.8 expect_status 0 collect --since 2026-10-01 --jobs-only
    expect_recorded 2026-11-05T01:00,2026-11-10T02:00
}

test_quiet_days_are_recorded_if_slurmdbd_has_earlier_ones_or_purges_nothing() {
    set_up
    job alpha 1 ana '2026-10-10 10:00' 1
    expect_status 0 collect --since 2026-10-20 --until 2026-10-25
    job alpha 2 ana '2026-11-09 10:00' 1
    expect_status 0 collect --since 2026-11-09 --until 2026-11-10
    expect_recorded 2026-10-20,2026-10-25 2026-11-09,2026-11-10
    expect_status 0 collect --since 2026-09-01 --until 2026-09-05
    expect_recorded 2026-10-20,2026-10-25 2026-11-09,2026-11-10
    program sacctmgr <<<'[[ $* != *config* ]] || printf "%s\n" "PrivateData = none" "PurgeJobAfter = NONE"'
    expect_status 0 collect --since 2026-09-01 --until 2026-09-05 --jobs-only
    expect_recorded 2026-09-01,2026-09-05 2026-10-20,2026-10-25 2026-11-09,2026-11-10
}

test_a_controller_that_is_behind_holds_the_recorded_time_back() {
    local hour start
    set_up
    for ((hour = 0, start = $(at 2026-11-01); hour < 24 * 9; hour++, start += 3600)); do
        echo "alpha $((100 + hour)) bob $start $start $((start + 5400))"
    done >"$FAKE/jobs"
    FAKE_DELIVERED=$(at '2026-11-07 12:10') expect_status 0 collect --since 2026-11-01
    expect_recorded 2026-11-01,2026-11-07T12:00
    expect_status 0 collect
    expect_recorded 2026-11-01,2026-11-10T02:00
    expect_hours 216 324
}

test_steps_are_fetched_at_both_ends_of_a_window() {
    set_up
    job alpha 1 ana '2026-11-01 00:00' 100
    job alpha 2 ana '2026-11-04 12:00' 100
    job alpha 3 ana '2026-11-02 12:00' 1
    expect_status 0 collect --since 2026-11-04 --until 2026-11-05
    expect_equal "$(sql 'SELECT DISTINCT cpu_seconds, cpu_status FROM jobs')" '20.0|measured'
    expect_recorded 2026-11-04,2026-11-05
}

test_a_job_that_was_never_eligible_is_fetched() {
    set_up
    daily_jobs 2026-07-01 5
    echo "alpha 7 ana $(at 2026-07-02) 0 $(at 2026-07-03)" >>"$FAKE/jobs"
    expect_status 0 collect --since 2026-07-01 --until 2026-07-06
    expect_equal "$(sql 'SELECT state FROM jobs WHERE job_id_raw = 7')" CANCELLED
}

test_a_name_cannot_forge_a_row() {
    local name row
    set_up
    job alpha 1 ana '2026-11-09 10:00' 1
    row=$(printf '%s\x1f' alpha 2 2 bob lab COMPLETED 1794218400 1794218400 1794218400 1794222000 3600 cpu=64 '' '' '' x)
    for name in $'x\x1f\n'"$row" $'x\nJobID|User|ElapsedRaw\n2|bob|3600\ny' $'x\nJobID\n2\ny'; do
        rm -f test.db
        FAKE_NAME=$name expect_status 0 collect --since 1d
        expect_equal "$(sql 'SELECT user, name FROM jobs')" "ana|$name"
    done
    expect_equal "$(grep -ao -- '--delimiter=[^ ]*' calls | sort | uniq -d)" ''
}

# These answer for a sibling, or leave things out, unless they are told not to.
test_the_state_is_that_of_the_cluster_that_sacct_shows() {
    local options
    set_up
    job alpha 1 ana '2026-11-09 10:00' 1
    echo '[[ $* = --* || $* = *--local* || $* = *-M* ]] || exit 1' >hook
    program scontrol <<'SCRIPT'
[[ $* = *nodes* && -z ${SLURM_CLUSTERS:-} && ($* = *--local* || $* = *-M*) ]] || exit 1
echo 'NodeName=n1 CPUTot=4 State=IDLE Partitions=cpu CfgTRES=cpu=4'
[[ $* != *--all* ]] || echo 'NodeName=n2 CPUTot=4 State=IDLE Partitions=hidden CfgTRES=cpu=4'
SCRIPT
    program squeue <<'SCRIPT'
[[ $* != *-M* || $* = *' -h '* ]] || echo 'CLUSTER: alpha'
echo '{"jobs": [{"cluster": "alpha", "job_id": 9, "job_state": ["RUNNING"], "user_name": "ana", "nodes": "n1",
  "submit_time": 1794270000, "start_time": 1794270000, "end_time": {"set": true, "infinite": false, "number": 6125264760}}]}'
SCRIPT
    for options in '' '--cluster alpha'; do
        rm -f test.db
        # shellcheck disable=SC2086
        SLURM_CLUSTERS=beta expect_status 0 collect --since 1d --quiet $options
        expect_equal "$(cat out err)" ''
        expect_equal "$(sql 'SELECT state, end_time, (SELECT count(*) FROM node_configs) FROM jobs WHERE job_id_raw = 9')" 'RUNNING||2'
    done
}

test_a_clock_that_is_behind_erases_no_recorded_time() {
    set_up
    daily_jobs 2026-11-01 9
    slurm-analyze collect --quiet --jobs-only --since 2026-11-01
    SLURM_ANALYZE_NOW=2020-01-01T00:00:00Z slurm-analyze collect --quiet --jobs-only || true
    it_is 2026-11-11T02:00:00Z
    slurm-analyze collect --quiet --jobs-only
    expect_recorded 2026-11-01,2026-11-11T02:00
}
