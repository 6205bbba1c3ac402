#!/usr/bin/env bash
# Tables of jobs that are lined up, cut, renamed or not sacct's, and sheets with further columns.

# 4 CPUs for an hour, 8 for two, and 2 for one.
write_jobs() {
    cat >jobs.txt <<'DUMP'
JobID|JobName|Partition|State|Elapsed|AllocCPUS
501|align read|short|COMPLETED|01:00:00|4
501.batch|batch||COMPLETED|01:00:00|4
502|train|long|CANCELLED by 7|02:00:00|8
503|x|short|FAILED|01:00:00|2
DUMP
}

# lined_up FORMAT: jobs.txt in those widths.
lined_up() {
    awk -F '|' -v format="$1" '{ printf format "\n", $1, $2, $3, $4, $5, $6 }' jobs.txt
}

# expect_all_jobs [OPTION]... <TABLE
expect_all_jobs() {
    rm -f test.db
    import_text "$@"
    expect_rows report node-hours --by partition --sort jobs <<<$'partition,jobs,cpu_hours\nshort,2,6\nlong,1,16'
    expect_equal "$(sql 'SELECT group_concat(name) FROM (SELECT name FROM jobs ORDER BY job_id)')" 'align read,train,x'
}

test_lined_up_tables_are_read_by_position() {
    write_jobs
    local list=JobID,JobName,Partition,State,Elapsed,AllocCPUS
    local sacct='%-12s %10s %10s %16s %10s %10s ' column='%-9s  %-10s  %-9s  %-14s  %-8s  %s'
    lined_up "$sacct" | expect_all_jobs
    lined_up "$sacct" | sed 's/ *$/\r/' | expect_all_jobs
    lined_up "$column" | expect_all_jobs
    { lined_up "$sacct" && lined_up "$column"; } | expect_all_jobs
    lined_up "$sacct" | sed 1d | expect_all_jobs --columns "${list/State/State%16}"
    lined_up "$sacct" | sed 1d | expect_all_jobs --columns "$list"
    lined_up "$column" | sed 1d | expect_all_jobs --columns "$list"
    lined_up "$column" | sed '1s/JobID/id   /' | expect_all_jobs --columns "$list"
}

test_cells_that_moved_into_empty_columns_go_back_or_are_set_aside() {
    STATUS=3 import_text <<'DUMP'
JobID    Partition  Account    State      Elapsed   MaxRSS  NCPUS
1        short      chem       COMPLETED  01:00:00  4
1.batch  chem       COMPLETED  01:00:00   100K      4
2        short      COMPLETED  01:00:00   8
DUMP
    says 'dump.txt:4: set aside'
    says '1 row was set aside'
    expect_rows report node-hours --by account <<<$'account,cpu_hours\nchem,4'
}

test_wide_characters_and_rows_out_of_line() {
    STATUS=3 import_text <<'DUMP'
JobID  JobName   Elapsed   NCPUS
1      日本語語  01:00:00  4
2      plain     01:00:00  2
3 out-of-line-entirely 01:00:00 8
DUMP
    says 'dump.txt:4: set aside: it does not line up'
    expect_equal "$(sql 'SELECT name, cpus FROM jobs ORDER BY job_id' | xargs)" '日本語語|4 plain|2'
}

test_single_spaces_are_still_a_delimiter() {
    import_text <<<$'JobID User Elapsed NCPUS\n1 ana 01:00:00 4\n22  02:00:00 8'
    expect_rows report node-hours --by none <<<$'jobs,cpu_hours\n2,20'
}

test_a_cut_name_is_unknown_and_erases_nothing() {
    cat >cut.txt <<'DUMP'
JobID         Partition    Account  AllocCPUS    Elapsed      State
------------ ---------- ---------- ---------- ---------- ----------
501             compute       chem          4   01:00:00  COMPLETED
502          compute-h+       chem          8   02:00:00  COMPLETED
DUMP
    local edit
    for edit in '' 2d; do
        rm -f test.db
        sed "$edit" cut.txt | import_text --at 2026-11-01
        says 'Partition is unknown where it was cut short'
        expect_rows report node-hours --by account <<<$'account,cpu_hours\nchem,20'
        expect_equal "$(sql 'SELECT job_id FROM jobs WHERE partition IS NULL')" 502
        import_text --at 2026-11-02 <<<$'JobID|Partition|State|Elapsed\n502|compute-huge|COMPLETED|02:00:00'
        sed "$edit" cut.txt | import_text --at 2026-11-03
        expect_equal "$(sql 'SELECT partition FROM jobs WHERE job_id = 502')" compute-huge
    done
}

test_a_cut_last_column_is_not_taken_as_whole() {
    local top=$'JobID|Elapsed|AllocTRES\n1|01:00:00|cpu=4,node=1\n' whole='2|01:00:00|cpu=128,gres/gpu=4,node=16' length
    for ((length = 11; length < ${#whole}; length++)); do
        rm -f test.db
        printf %s "$top${whole:0:length}" >cut.txt
        slurm-analyze import --quiet cut.txt >out 2>err && fail "exit 0 for ${whole:0:length}"
        says 'line break'
        expect_equal "$(sql 'SELECT count(*) FROM jobs WHERE job_id = 2')" 0
    done
    printf %s "$top$whole" | import_text
    printf 'JobID|Elapsed|JobName\n3|01:00:00|tra' | import_text
    says 'last JobName is unknown'
    expect_equal "$(sql 'SELECT name IS NULL FROM jobs WHERE job_id = 3')" 1
    printf 'JobID|Elapsed|JobName\n3|01:00:00|tra\n' | import_text
    expect_equal "$(sql 'SELECT name FROM jobs WHERE job_id = 3')" tra
}

test_a_footer_is_no_part_of_a_name() {
    STATUS=3 import_text <<<$'JobID,Elapsed,JobName\n1,01:00:00,train\n\nExported by Ana'
    says 'dump.txt:4: set aside: it stands below the table'
    expect_equal "$(sql 'SELECT name FROM jobs')" train
}

test_columns_replace_a_header_whose_unknown_names_are_told() {
    local list=JobID,User,NNodes,NCPUS,Start,End,State id
    for id in job_id number; do
        rm -f test.db
        printf '%s\n' "$id,user,nodes_req,cpus_req,start_time,end_time,state" \
            '70,ana,2,8,2026-03-02 08:00:00,2026-03-02 10:00:00,COMPLETED' | tee "$id.csv" | import_text --columns $list
        expect_rows report node-hours --by user <<<$'user,node_hours,cpu_hours\nana,4,16'
    done
    expect_status 0 import job_id.csv
    says 'left out: nodes_req, cpus_req, start_time, end_time;'
    expect_status 1 import job_id.csv --columns JobID,User
    says 'its header has 7 columns, and --columns names 2'
}

test_a_refusal_names_its_real_cause() {
    STATUS=1 import_text <<<$'Submit|Partition|ReqCPUS|State\n2026-03-02T08:00:00|short|4|COMPLETED'
    says 'neither JobID nor JobIDRaw'
    local header
    for header in 'JOBID|USER|STATE|TIME|CPUS' $'Mon Mar  2\nCLUSTER: hpc\n  JOBID PARTITION  USER  STATE  TIME_LIMI'; do
        STATUS=1 import_text <<<"$header"
        says 'the output of squeue'
    done
}

test_the_errors_of_sacct_are_passed_on() {
    STATUS=1 import_text <<<$'sacct: error: slurmdbd is gone\n{"jobs": []}'
    says 'sacct failed: slurmdbd is gone'
    import_text -q <<<$'sacct: error: one is gone\n{"jobs": [{"job_id": 1, "time": {"elapsed": 60}}]}'
    says 'jobs may be missing: one is gone'
    import_text -q <<<$'JobID|ElapsedRaw\n2|60\nsacct: error: two is gone'
    says 'jobs may be missing: two is gone'
}

test_every_layout_of_xdmod_in_one_log() {
    local run='chem|grp|100|ana|1000|2020-06-01T00:00:00|2020-06-01T00:00:00|2020-06-01T01:00:00|2020-06-01T03:00:00'
    local tres=cpu=4,gres/gpu=1,mem=4G,node=1 end='1-00:00:00|g1|a|b'
    run+='|02:00:00|0:0|COMPLETED|1|4|4|4Gn'
    import_text --columns xdmod <<DUMP
1|1|hpc|gpu|$run|gpu:1|$tres|$tres|$end
2|2|hpc|gpu|$run||$tres|$end
3|3|hpc|gpu|$run|$tres|$tres|$end
4|4|hpc|gpu|high|$run|$tres|$tres|$end
5|5|hpc|gpu|$run|$end
DUMP
    expect_equal "$(sql "SELECT DISTINCT account, user, cpus, name FROM jobs")" 'chem|ana|4|a|b'
    expect_equal "$(sql "SELECT job_id, qos, gpus FROM jobs WHERE job_id <> 2 ORDER BY 1" | xargs)" '1||1 3||1 4|high|1 5||'
}

test_odd_but_real_values() {
    import_text <<'DUMP'
JobID|State|Start|End|ElapsedRaw|Suspended|AllocTRES
1|COMPLETED|1793600000|1793603600|3600|00:00:00|cpu=4,gres/gpu=1,gres/gpumem=25769803776M,node=1
2|COMPLETED|1793600000|1793603600|3600|00:00:00|cpu=4,gres/gpu=1,gres/gpu:intel(r)_max=1,node=1
3|COMPLETED|1793600000|1793600000|0|20759-07:13:20|cpu=4,node=1
4|COMPLETED|1793600000|1793603600|3600|00:00:00|cpu=4,gres/gpu=1,gres/gpumem=25769803776000M,node=1
DUMP
    expect_rows report node-hours --by none <<<$'jobs,cpu_hours,gpu_hours\n4,12,3'
    import_text <<'DUMP'
NodeName=g1 CPUTot=8 Gres=gpu:a100:no_consume:4 State=IDLE CfgTRES=cpu=8,mem=1G
NodeName=g2 CPUTot=8 Gres=gpu:intel(r)_max:2(S:0,1),gpumem:no_consume:24G State=IDLE CfgTRES=cpu=8,mem=1G
DUMP
    expect_equal "$(sql 'SELECT gpus FROM node_configs ORDER BY node' | xargs)" '4 2'
}

test_waits_run_from_submit_without_eligible() {
    import_text <<<$'JobID|Partition|Submit|Start|Elapsed\n1|a|2026-03-02T08:00:00|2026-03-02T09:00:00|01:00:00'
    import_text <<<$'JobID|Partition|Submit|Eligible|Start|Elapsed\n2|b|1772400000|1772400100|1772400160|01:00:00'
    expect_rows report waits <<<$'partition,median_wait_seconds,from_submit_jobs\na,3600,1\nb,60,0'
    expect_status 0 report waits
    says 'The wait of 1 run is counted from Submit'
}

test_a_sheet_may_have_further_columns_but_no_near_miss() {
    import_text <<<$'Notes,node,slurm_index,gpu,rack\nswapped,g1,0,1,7'
    says "the column 'rack' is not understood"
    never_says Notes
    expect_equal "$(sql 'SELECT host, slurm_index, position FROM gpu_assignments')" 'g1|0|1'
    STATUS=1 import_text <<<$'node,slurm_index,gpu,clustr\ng1,0,1,hpc'
    says "unknown column 'clustr'"
    STATUS=1 import_text <<<$'job_id,key,value,note\n1,loss,0,50'
    says 'may be the decimals'
}
