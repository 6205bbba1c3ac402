#!/usr/bin/env bash
# collect lives through a bad year. At each moment a figure is true or marked, and in the end nothing is missing.
# FIRST_SEED=100 SEEDS=20 tries more years.

NEW_YEAR=1767225600 DAY=86400

# A job every four to seven hours, a few of them for days, and now and then one that is cancelled while it is held.
make_jobs() {
    awk -v seed="$1" -v time=$((NEW_YEAR - 60 * DAY)) -v last=$((NEW_YEAR + 365 * DAY)) 'BEGIN {
        srand(seed)
        for (id = 1; time < last; id++) {
            time += int(14400 + rand() * 10800)
            start = time + int(rand() * rand() * 20000)
            end = start + int(rand() < 0.1 ? rand() * 500000 : 30000 + rand() * 30000)
            printf "alpha %d user%d %d %d %d lab\n", id, id % 5, time, id % 23 ? start : 0, end
        }
    }' >jobs.txt
    mv jobs.txt "$FAKE/jobs"
}

it_is() {
    NOW=$1
    printf -v SLURM_ANALYZE_NOW '%(%FT%T)TZ' "$1"
    echo "$SLURM_ANALYZE_NOW" >now
}

# Each day that is all recorded has the CPU seconds that the jobs truly held in it, and each measured run both its steps.
expect_truth_or_mark() {
    slurm-analyze report node-hours --by day --format tsv 2>/dev/null |
        awk -F '\t' -v now="$NOW" -v first="$NEW_YEAR" 'NR == FNR {
            split($0, job, " ")
            for (time = job[5]; time && time < job[6] && time < now; time = next_time) {
                day = int(time / 86400); next_time = (day + 1) * 86400
                seconds[strftime("%Y-%m-%d", day * 86400)] += 2 * ((end = job[6] < now ? job[6] : now) < next_time ? end - time : next_time - time)
            }
            next
        }
        FNR > 1 && $NF == 100 && ++checked && ($4 * 3600 - seconds[$1]) ^ 2 > 1 { print "wrong:", $0, seconds[$1] / 3600; failed = 1 }
        END { exit failed || (now > first + 60 * 86400 && checked < 30) }' "$FAKE/jobs" -
    expect_equal "$(sql "SELECT count(*) FROM jobs WHERE cpu_status = 'measured' AND cpu_seconds <> 20")" 0
}

# Runs collect against a Slurm that fails in one of several ways, or in none.
collect_in_trouble() {
    local status=0 trouble=(FAKE_WIDEST=) moment=$((NOW - RANDOM * 8))
    case $((RANDOM % 9)) in
    0) trouble=("FAKE_FAILS_AT=$moment") ;;
    1) trouble=("FAKE_KILLS_AT=$moment") ;;
    2) trouble=(FAKE_WIDEST=70000) ;;
    3) trouble=(FAKE_MOST_JOBS=16) ;;
    4) ((NOW < NEW_YEAR + 40 * DAY)) || OUTAGE=${OUTAGE:-$((NOW - 2 * DAY > LAST_GOOD ? NOW - 2 * DAY : 0))} ;;
    5 | 6) OUTAGE= ;;
    esac
    ((${OUTAGE:-0} > NOW - 20 * DAY)) || OUTAGE=
    env "${trouble[@]}" FAKE_DELIVERED="$OUTAGE" slurm-analyze collect --quiet --jobs-only 2>err || status=$?
    [[ $status = 0 || ${trouble[0]} = FAKE_@(FAILS|KILLS)_AT=* ]] || fail "status $status with ${trouble[0]}: $(cat err)"
    LAST_GOOD=$NOW
}

all_runs() {
    sqlite3 "$1" 'SELECT job_id, user, account, state, submit_time, start_time, end_time, cpus, cpu_seconds, cpu_status,
        (SELECT count(*) FROM steps s WHERE s.run_id = j.run_id) FROM jobs j ORDER BY job_id_raw'
}

live_through_a_year() {
    local time first_kept=$((NEW_YEAR - 45 * DAY))
    RANDOM=$1 OUTAGE='' LAST_GOOD=0
    rm -f ./*.db
    make_jobs "$1"
    it_is $((NEW_YEAR + 7200))
    export FAKE_PURGED=$first_kept
    FAKE_FAILS_AT=$((NEW_YEAR - 20 * DAY)) expect_status 1 collect --since 2025-10-01 --jobs-only
    for ((time = NOW + DAY; time < NEW_YEAR + 365 * DAY; time += (1 + RANDOM % 3 * 3) * DAY)); do
        it_is $time
        ((time - 90 * DAY < first_kept)) || FAKE_PURGED=$(((time / DAY - 90) * DAY))
        collect_in_trouble
        expect_truth_or_mark || fail "on $SLURM_ANALYZE_NOW with seed $1"
    done

    it_is $((NEW_YEAR + 380 * DAY))
    expect_status 0 collect --quiet --jobs-only
    expect_rows report node-hours --by none --period 2026 <<<$'recorded_pct\n100'
    expect_rows report node-hours --by none --period 2025-10 <<<recorded_pct
    FAKE_PURGED=$first_kept SLURM_TIME_FORMAT=%s sacct -S 2025-01-01T00:00:00 -j "$(cut -d ' ' -f 2 "$FAKE/jobs" | paste -s -d ,)" \
        -o Cluster,JobID,User,Account,State,Submit,Start,End,AllocTRES,TotalCPU | slurm-analyze import -q --db clean.db -
    diff <(all_runs clean.db) <(all_runs test.db) || fail "with seed $1"
}

test_a_bad_year_leaves_no_wrong_figure_and_loses_nothing() {
    local seed first=${FIRST_SEED:-1}
    export FAKE=$PWD PATH=$PWD/bin:$PATH
    mkdir bin
    cp "$BUILD/fake-sacct" bin/sacct
    for ((seed = first; seed < first + ${SEEDS:-1}; seed++)); do
        live_through_a_year $seed
    done
}
