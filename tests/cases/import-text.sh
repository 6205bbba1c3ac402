#!/usr/bin/env bash
# The forms of sacct's text, as sacct prints it and as people save it.
# shellcheck source=../dump.sh
source "$ROOT/tests/dump.sh"

write_clean_dump() {
    cat >clean.txt <<DUMP
JobID|User|Partition|State|Start|Elapsed|NodeList|ReqTRES|AllocTRES|TotalCPU|MaxRSS|JobName
1|ana|gpu|COMPLETED|2026-03-25T14:00:00|02:00:00|g[1,3]|cpu=8,node=2|billing=9,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=4M,node=2|00:00:00||train
1.0|||COMPLETED|2026-03-25T14:00:00|02:00:00|g1||cpu=8,node=1|04:00:00|1048576|python
2|ben|a,b|PENDING|Unknown|00:00:00|None assigned|cpu=1,node=1||00:00:00||wait
DUMP
}

# expect_clean_result [OPTION]... <FILE
expect_clean_result() {
    rm -f test.db
    cat >saved.txt
    expect_status 0 import "$@" saved.txt
    expect_jobs <<ROWS
job_id,user,state,start_time,elapsed_seconds,gpus,billing,cpu_efficiency_pct,memory_efficiency_pct,name
1,ana,COMPLETED,1774447200,7200,2,9,25,25,train
2,ben,PENDING,,,,,,,wait
ROWS
}

test_sacct_options_change_nothing() {
    write_clean_dump
    local delimiter list
    list=$(head -n 1 clean.txt | tr '|' ,)
    for delimiter in '|' ',' ';' $'\t' $'\x1f' '^|^' '@@'; do
        sed "s/|/$delimiter/g" clean.txt | expect_clean_result
        sed "s/\$/|/; s/|/$delimiter/g" clean.txt | expect_clean_result
        sed "1d; s/|/$delimiter/g" clean.txt | expect_clean_result --columns "$list" --delimiter "$delimiter"
    done
    sed '1d; s/$/|/' clean.txt | expect_clean_result --columns "$list"
    sed 's/2026-03-25T14:00:00/1774447200/' clean.txt | expect_clean_result --timezone Asia/Tokyo
    sed 's/T14/T23/' clean.txt | expect_clean_result --timezone Asia/Tokyo
    { echo "sacct: plugin loaded" && cat clean.txt && echo "sacct: warning: slow" && cat clean.txt; } | expect_clean_result
    { head -n 1 clean.txt && tail -n +2 clean.txt | tac; } | expect_clean_result
    gzip <clean.txt | expect_clean_result
}

test_saving_in_a_spreadsheet_changes_nothing() {
    write_clean_dump
    sed 's/|/","/g; s/.*/"&"/' clean.txt >quoted.csv
    expect_clean_result <quoted.csv
    { printf '\xef\xbb\xbfMarch;;\r\n;;\r\n' && sed 's/|/;/g; s/$/;;\r/; 2a;;;;' clean.txt; } | expect_clean_result
    tr '\n' '\r' <quoted.csv | expect_clean_result
    sed '1y/ABCDEFGHIJKLMNOPQRSTUVWXYZ/abcdefghijklmnopqrstuvwxyz/; s/COMPLETED/Completed/; s/|/ | /g' clean.txt |
        expect_clean_result
    sed 's/"1.0"/1/; s/1048576/1,048,576/; s/"\(0.:00:00\)"/\1 AM/g; s/00:00:00 AM/12:00:00 AM/g' quoted.csv |
        expect_clean_result
    local date
    for date in '25.03.2026 14:00' '3/25/26 2:00 PM' '25 Mar 2026 14:00:00' 46106.5833333333; do
        sed "s,2026-03-25T14:00:00,$date," quoted.csv | expect_clean_result
    done
    iconv -t UTF-16 clean.txt | expect_clean_result --encoding UTF-16
    expect_status 1 import saved.txt
    says "--encoding UTF-16"
}

test_step_ids_that_a_spreadsheet_took_for_numbers() {
    { echo JobID,Elapsed,NCPUS,NTasks,TotalCPU && echo 7,01:00:00,1,,00:00:00 &&
        printf '%s,00:05:00,1,1,00:05:00\n' 7 7.{1..9} 7.1 7.11; } | import_text
    expect_jobs <<<$'job_id,cpu_efficiency_pct\n7,100'
}

test_an_ambiguous_date_needs_the_option_unless_another_settles_it() {
    STATUS=1 import_text <<<$'JobID,Start,Elapsed\n1,03/04/2026 10:00,01:00:00'
    says "dump.txt:2"
    says --date-order
    expect_rows report node-hours --by day --from dump.txt --date-order dmy <<<$'day\n2026-04-03'
    echo "2,03/13/2026 10:00,01:00:00" >>dump.txt
    expect_rows report node-hours --by day --from dump.txt <<<$'day\n2026-03-04\n2026-03-13'
}

test_free_text_may_hold_anything() {
    import_text < <(printf '%b\n' 'JobID|JobName|Elapsed|NCPUS|Comment' '1|a|b|01:00:00|1|c|d' '2|two\nlines|01:00:00|2|' \
        '3|"open|01:00:00|4|last\n\nlines' '4|caf\xe9|01:00:00|8')
    expect_status 0 query "SELECT name, cpus, comment FROM jobs ORDER BY cpus" --format jsonl
    jq -c '[.[]]' out | diff -u - <(printf '%s\n' '["a|b",1,"c|d"]' '["two\nlines",2,null]' \
        '["\"open",4,"last\n\nlines"]' '["caf�",8,null]')
}

test_fixed_width_is_read_unless_a_value_that_matters_was_cut() {
    cat >dump.txt <<DUMP
JobID           JobName       User    Elapsed  AllocCPUS      State   TotalCPU
------------ ---------- ---------- ---------- ---------- ---------- ----------
1234567_12   long-name+        ana   01:00:00          4 CANCELLED+   00:00:00
1234567_12.+      batch              01:00:00          4  CANCELLED   01:00:00
DUMP
    expect_rows report cpu-efficiency --from dump.txt <<<$'user,cpu_efficiency_pct\nana,25'
    sed -i 's/1234567_12  /1234567_123+/' dump.txt
    expect_status 1 import dump.txt
    says "dump.txt:3: JobID was cut short"
    says "sacct -a -D -P"
}

test_a_state_that_slurm_may_add_is_unfinished_while_it_has_no_end() {
    job 1 State=MIGRATING End=Unknown
    import_rows
    expect_jobs <<<$'state,end_time,cpu_reason\nMIGRATING,,running'
}

test_steps_below_a_spoilt_row_do_not_join_the_attempt_above() {
    job 1 State=REQUEUED
    step 1.batch TotalCPU=01:00:00
    job 1 Start=2026-03-02T12:00:00 Elapsed=soon
    step 1.batch Start=2026-03-02T12:00:00 TotalCPU=03:00:00
    STATUS=3 import_rows
    says "dump.txt:4: set aside: Elapsed is 'soon'"
    says "dump.txt:5: set aside"
    expect_jobs <<<$'cpu_seconds\n3600'
    job 1 Start=2026-03-02T12:00:00
    import_rows
    expect_jobs <<<$'cpu_seconds\n3600\n10800'
}

test_what_is_no_export_is_named_and_changes_nothing() {
    job 1
    import_rows
    local cause content
    while IFS=: read -r cause content; do
        printf '%b' "$content" >other.txt
        expect_status 1 import other.txt
        says "$cause"
    done <<'CASES'
is empty:
sacct failed:sacct: error: Problem talking to the database\n
cut off:JobID|User|State|Elapsed|NCPUS\n2|ana|FAILED|01:00:00|1\n3|ana|FAI
cut off:JobID|Elapsed|JobName\n2|01:00:00|x\n3
SLURM_TIME_FORMAT=relative:JobID|Start\n2|Ystday 14:00\n
--columns:2|ana|01:00:00\n
jobcomp/filetxt:JobId=2 UserId=ana(1) GroupId=lab(1) Name=x\n
squeue:   JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n
--helpformat:Account             AdminComment        AllocCPUS           AllocNodes\nJobID\n
workbook:PK\x03\x04
web page:<html><body>Bad gateway
cut off:{"jobs": [{"job_id": 2, "time": {"elapsed": 5}},
Access denied:{"jobs": [], "errors": [{"error": "Access denied", "error_number": 2002}]}
no Slurm jobs:{"weather": "fine"}
CASES
    gzip <dump.txt | head -c 60 >other.txt
    expect_status 1 import other.txt
    says "cut off"
    expect_equal "$(sql "SELECT count(*) FROM jobs")" 1
}

test_a_script_that_calls_sacct_is_no_header() {
    printf '%s\n' 'JobID|Elapsed|SubmitLine' '1|01:00:00|sbatch --wrap "date' 'sacct -o User,JobID,State,Elapsed' JobID \
        '2|01:00:00|srun' | import_text
    expect_jobs <<<$'job_id\n1\n2'
}

test_slurms_marks_for_unset_values_cost_no_row() {
    columns JobID Elapsed AllocTRES TotalCPU MaxRSS ConsumedEnergy TRESUsageInTot TRESUsageInMin TRESUsageInMaxTask
    job 1 ConsumedEnergy=18446744.07T
    step 1.0 TotalCPU=01:00:00 MaxRSS=18014398509481982K TRESUsageInTot=energy=18446744073709400000,mem=4G \
        TRESUsageInMin=cpu=213503982334-14:25:51,fs/disk=17179869184.00G TRESUsageInMaxTask=cpu=00:00:00
    import_rows
    expect_jobs <<<$'cpu_efficiency_pct,memory_efficiency_pct,energy_joules\n25,50,'
}

test_columns_may_be_abbreviated_as_for_sacct() {
    import_text --columns jobid%20,part,-,elapsed,ncpu <<<'1|gpu|x|01:00:00|3'
    expect_jobs <<<$'partition,cpus\ngpu,3'
}
