#!/usr/bin/env bash
# export snapshot, export prometheus, and the queries of the Grafana dashboard.

# Job 1 uses half of 4 CPUs and 2 GPUs at 50% for two hours across midnight; job 2 has no usage; job 3 is cancelled
# after waiting from 06:00 to 18:00; the last row cannot be read.
import_site() {
    STATUS=3 import_text --with-commands --cluster hpc <<'DUMP'
JobID|User|Group|Account|WCKey|Reservation|Partition|QOS|JobName|State|Submit|Eligible|Start|End|ElapsedRaw|NodeList|AllocTRES|TotalCPU|NTasks|TRESUsageInTot|TRESUsageInMax|TRESUsageInMaxNode|Comment|AdminComment|WorkDir|SubmitLine|Constraints
1|amelia|starlab|cosmology|darkkey|telescope|gpu|normal|nebula-run|COMPLETED|2026-11-19T23:00:00|2026-11-19T23:00:00|2026-11-20T23:00:00|2026-11-21T01:00:00|7200|g01|cpu=4,node=1,gres/gpu=2|04:00:00|||||SECRET-comment|SECRET-admin|/home/SECRET-dir|sbatch SECRET-line|starlab
1.0||||||||nebula-step|COMPLETED|||2026-11-20T23:00:00|2026-11-21T01:00:00|7200|g01|cpu=4,node=1,gres/gpu=2|04:00:00|1|cpu=04:00:00,gres/gpuutil=100|cpu=04:00:00|cpu=g01|||||
2|bertram|wetlab|genomics|||genomics-condo|bertram_high|aligner|FAILED|2026-11-22T00:00:00|2026-11-22T00:00:00|2026-11-22T00:00:00|2026-11-22T01:00:00|3600|wetlab01|cpu=8,node=1,license/genomics=1||||||||||
3|amelia|starlab|cosmology|||gpu|normal|nebula-run|CANCELLED|2026-11-22T06:00:00|2026-11-22T06:00:00|None|2026-11-22T18:00:00|0|None assigned|||||||||||
4|rejecteduser|starlab|cosmology|||gpu|normal|x|COMPLETED|SECRET-bad|||||g01|cpu=1||||||||||
DUMP
}

# view FILE VIEW: its rows in a fixed order.
view() {
    SLURM_ANALYZE_DB=$1 sql "SELECT * FROM $2" | sort
}

test_a_snapshot_has_the_same_views_and_reports() {
    generate --jobs 1500 --days 20 >history.txt
    expect_status 0 import history.txt
    expect_status 0 export snapshot copy.db
    for name in steps tres usage_daily; do
        [ "$(view copy.db "$name" | wc -l)" -gt 100 ] || fail "few rows in $name"
        cmp <(view test.db "$name") <(view copy.db "$name")
    done
    local columns
    columns=$(sql "SELECT group_concat('\"' || name || '\"') FROM pragma_table_info('jobs')
                   WHERE name NOT IN ('comment', 'admin_comment', 'work_dir', 'submit_line')")
    cmp <(view test.db "(SELECT $columns FROM jobs)") <(view copy.db "(SELECT $columns FROM jobs)")
    for name in node-hours gpu-efficiency; do
        cmp <(slurm-analyze report "$name" --format csv) <(slurm-analyze report "$name" --format csv --db copy.db)
    done
    expect_equal "$(SLURM_ANALYZE_DB=copy.db sql 'PRAGMA integrity_check; PRAGMA journal_mode' | xargs)" "ok delete"
    SLURM_ANALYZE_DB=copy.db sql "EXPLAIN QUERY PLAN SELECT * FROM usage_daily WHERE day > '2026'" | grep -q 'USING INDEX'
}

test_a_snapshot_has_the_same_days_for_real_thin_and_doubtful_runs() {
    expect_status 0 import "$FIXTURES"/captures/23.11.11/sacct*.gz --slurm-version 23.11.11
    printf 'JobID|User|Start|End\n900|ann|2026-11-03T23:00:00|2026-11-04T01:00:00\n901|bob||\n' | import_text
    expect_status 0 export snapshot copy.db
    expect_equal "$(sql 'SELECT sum(doubtful_gpu_seconds) > 0, max(cpu_seconds IS NULL) FROM usage_daily')" '1|1'
    diff <(view test.db usage_daily) <(view copy.db usage_daily)
}

test_a_snapshot_has_no_free_text_of_the_original() {
    import_site
    sql "CREATE TABLE added_later AS SELECT 'SECRET-table'; INSERT INTO names (name) VALUES ('SECRET-unused');
         INSERT INTO settings VALUES ('other', 'SECRET-setting')"
    expect_status 0 export snapshot copy.db
    for word in SECRET rejecteduser dump.txt; do
        grep -qa "$word" test.db
        ! grep -qa "$word" copy.db || fail "$word is in the snapshot"
    done
    expect_equal "$(view copy.db "(SELECT user, name FROM jobs WHERE job_id = '1')")" "amelia|nebula-run"
    expect_equal "$(view copy.db "(SELECT node FROM tres WHERE kind = 'in_max')")" g01
}

test_an_anonymous_snapshot_has_no_names() {
    import_site
    expect_status 0 export snapshot --anonymize copy.db
    for word in amelia bertram starlab wetlab cosmology genomics darkkey telescope nebula aligner SECRET; do
        grep -qa "$word" test.db
        ! grep -qai "$word" copy.db || fail "$word is in the snapshot"
    done
    expect_rows report node-hours --db copy.db --by user,account,cluster <<'ROWS'
user,account,cluster,cpu_hours,gpu_hours
user #1,account #1,hpc,8,4
user #2,account #2,hpc,8,0
ROWS
    expect_equal "$(view copy.db "(SELECT user, \"partition\", node_list FROM jobs WHERE job_id = '1')")" "user #1|gpu|g01"
}

test_pseudonyms_do_not_depend_on_the_names() {
    import_site
    expect_status 0 export snapshot --anonymize first.db
    rm test.db
    sed -i 's/amelia/zuleika/g; s/cosmology/zoology/g' dump.txt
    expect_status 3 import --cluster hpc dump.txt
    expect_status 0 export snapshot --anonymize second.db
    cmp <(sqlite3 first.db .dump) <(sqlite3 second.db .dump)
}

test_a_snapshot_is_published_by_rename_and_is_not_for_everyone() {
    import_site
    umask 0
    expect_status 0 export snapshot new.db
    expect_equal "$(stat -c %a new.db)" 640
    echo old >copy.db
    ln copy.db opened-before
    expect_status 0 export snapshot copy.db
    expect_equal "$(cat opened-before) $(stat -c %a copy.db)" "old 660"
    expect_status 0 export snapshot -o copy.db
    expect_equal "$(echo copy.db*)" copy.db
}

test_an_export_never_replaces_a_database() {
    import_site
    cp test.db backup.db
    ln -s test.db link.db
    for kind in snapshot prometheus; do
        for target in test.db link.db test.db-journal backup.db; do
            expect_status 2 export "$kind" "$target"
        done
    done
    cmp test.db backup.db
}

test_wrong_usage_of_export() {
    import_site
    expect_status 2 export
    expect_status 2 export csv
    expect_status 2 export snapshot
    expect_status 2 export snapshot .
    expect_status 2 export snapshot copy.db --user amelia
    says "--user does not go with 'export snapshot'"
    expect_status 2 export prometheus --anonymize
    expect_status 2 export prometheus --by day
    expect_status 1 export snapshot missing/copy.db
    says "cannot write missing/copy.db"
}

has_line() {
    grep -qxF "slurm_analyze_$1" out || fail "no '$1' in: $(cat out)"
}

test_prometheus_gets_totals_and_nothing_for_what_is_unavailable() {
    import_site
    expect_status 0 export prometheus
    has_line 'allocated_cpu_seconds{cluster="hpc",partition="gpu"} 28800'
    has_line 'allocated_gpu_seconds{cluster="hpc",partition="genomics-condo"} 0'
    has_line 'cpu_efficiency_ratio{cluster="hpc",partition="gpu"} 0.5'
    has_line 'cpu_coverage_ratio{cluster="hpc",partition="genomics-condo"} 0'
    has_line 'gpu_peak_utilization_ratio{cluster="hpc",partition="gpu"} 0.5'
    has_line "last_import_timestamp_seconds $(date -d "$SLURM_ANALYZE_NOW" +%s)"
    has_line "last_activity_timestamp_seconds $(date -d 2026-11-23 +%s)"
    has_line "recorded_until_timestamp_seconds{cluster=\"hpc\",kind=\"jobs\"} $(date -d 2026-11-23 +%s)"
    has_line "window_start_timestamp_seconds $(date -d 2026-11-01 +%s)"
    has_line 'rows_set_aside 1'
    never_says 'cpu_efficiency_ratio{cluster="hpc",partition="genomics-condo"}'
    never_says gpu_mean_utilization_ratio
    never_says amelia

    expect_status 0 export prometheus --since 2026-11-21 --by none --user amelia
    has_line 'allocated_cpu_seconds 14400'
    SLURM_ANALYZE_NOW=2027-06-01 expect_status 0 export prometheus
    never_says allocated
    has_line 'rows_set_aside 1'
}

# grafana FILE TITLE [USERS]: what the panel or variable gets from the plain shell for 20 to 23 November, in one line.
grafana() {
    jq -r --arg title "$2" '(.panels[] | select(.title == $title) | .targets[].rawQueryText),
                            (.templating.list[] | select(.name == $title) | .query)' \
        "$ROOT/contrib/grafana/slurm-analyze.json" |
        sed "s/\${user:sqlstring}/${3:-"'*'"}/g; s/\${[a-z]*:sqlstring}/'*'/g
             s/\$__from/$(date -d 2026-11-20 +%s)000/g; s/\$__to/$(date -d 2026-11-23T12:00 +%s)000/g" |
        sqlite3 -batch -bail -init /dev/null -nullvalue null "$1" | paste -sd ' '
}

test_each_query_for_grafana_runs_in_the_plain_shell() {
    import_site
    expect_status 0 export snapshot copy.db
    local day20=1795132800 day21=1795219200 day22=1795305600 title
    local -A expected=(
        [cluster]="hpc" [partition]="genomics-condo gpu" [account]="cosmology genomics" [user]="amelia bertram"
        [Totals]="16.0|4.0|50.0|50.0|50.0|null|100.0"
        [GPU hours by type]="$day20|no type|2.0 $day21|no type|2.0"
        [CPU hours by partition]="$day20|gpu|4.0 $day21|gpu|4.0 $day22|genomics-condo|8.0"
        [Pending jobs]="$day20|0.958 $day21|0.0 $day22|0.5"
        [Efficiency]="$day20|50.0|50.0|null $day21|50.0|50.0|null $day22|null|null|null"
        [Coverage]="$day20|100.0|100.0|0.0 $day21|100.0|100.0|0.0 $day22|0.0|null|null"
        [Users]="amelia|8.0|50.0|100.0|4.0|2.0|100.0 bertram|8.0|null|0.0|0.0|null|null"
    )
    while read -r title; do
        expect_equal "$(grafana copy.db "$title")" "${expected[$title]}"
        expect_equal "$(grafana test.db "$title")" "${expected[$title]}"
        unset "expected[$title]"
    done < <(jq -r '.panels[].title, (.templating.list[] | select(.type == "query") | .name)' \
        "$ROOT/contrib/grafana/slurm-analyze.json")
    expect_equal "${!expected[*]}" ""
    expect_equal "$(grafana copy.db Totals "'bertram','nobody'")" "8.0|0.0|null|0.0|null|null|null"
    expect_equal "$(grafana copy.db 'Pending jobs' "'bertram'")" "$day20|0.0 $day21|0.0 $day22|0.0"
}

# fixtures/format-1/make has the runs. Job 1 had two GPUs for two hours, one at 60% and one at 20%.
test_a_snapshot_of_release_1_keeps_its_figures_and_its_means() {
    zcat "$FIXTURES/format-1/snapshot.db.gz" >old.db
    expect_equal "$(SLURM_ANALYZE_DB=old.db sql 'PRAGMA user_version')" 1
    view old.db usage_daily >days-before
    expect_rows job 1 --cluster hpc --db old.db <<'ROWS'
cpu_efficiency_pct,memory_efficiency_pct,gpu_peak_util_pct,gpu_mean_util_pct
25,25,100,40
ROWS
    expect_rows report gpu-efficiency --cluster hpc --by none --db old.db <<<$'mean_util_pct,idle_gpu_hours\n40,2.4'
    expect_rows report node-hours --cluster hpc --by month --db old.db <<<$'month,cpu_hours\n2026-03,86\n2026-04,180'
    expect_equal "$(SLURM_ANALYZE_DB=old.db sql 'SELECT count(*), (SELECT count(*) FROM steps) FROM jobs')" "86|210"
    view old.db usage_daily | diff days-before -
    SLURM_ANALYZE_DB=old.db sql "EXPLAIN QUERY PLAN SELECT * FROM usage_daily WHERE day > '2026'" | grep -q 'USING INDEX'
    expect_status 1 config timezone UTC --db old.db
    says 'is a snapshot'
}
