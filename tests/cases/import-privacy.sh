#!/usr/bin/env bash
# What an import keeps out of the database: command lines, working directories, and the names of erased users.

never_stores() {
    ! grep -aq "$1" test.db || fail "'$1' is in the database: $(sql .dump | grep -a "$1")"
}

test_commands_stay_out_of_good_and_spoilt_rows_until_they_are_asked_for() {
    STATUS=3 import_text <<'DUMP'
JobID|ElapsedRaw|JobName|SubmitLine|NCPUS|WorkDir
1|60|train|sbatch --wrap 'TOKEN=hunter1 a | tee log'|4|/home/hunter2
2|soon|eval|sbatch --export=hunter3 b.sh|4|/tmp
3|60|shifted|sbatch|hunter4|/tmp
6|60|next|sbatch d.sh|2|/tmp
4|60|cut|sbatch --wrap 'echo hunter5
export KEY=hunter6
5|60|good|sbatch c.sh|2|/scratch/hunter7
and-more-hunter8
DUMP
    never_stores hunter
    expect_equal "$(sql "SELECT group_concat(name) FROM jobs")" train,next,good
    expect_equal "$(sql "SELECT reason, text FROM rejected_rows WHERE line = 3")" 'ElapsedRaw is not a whole number|2'
    expect_status 3 import --with-commands dump.txt
    says '3 updated'
    expect_equal "$(sql "SELECT submit_line FROM jobs WHERE job_id = '1'")" "sbatch --wrap 'TOKEN=hunter1 a | tee log'"
    expect_status 3 import dump.txt
    says '3 unchanged'
}

test_a_column_that_is_skipped_may_be_a_command() {
    printf '1|60|sbatch a.sh\n2|soon|sbatch hunter2\n' | STATUS=3 import_text --columns JobID,ElapsedRaw,-
    never_stores hunter
}

test_commands_stay_out_of_every_json_form() {
    cat >jobs.json <<'JSON'
{"job_id": 1, "time": {"elapsed": 60}, "submit_line": "sbatch hunter1", "working_directory": "/hunter2"}
{"job_id": 2, "time": {"elapsed": "soon"}, "submit_line": "sbatch hunter3"}
{"job_id": 3, "job_state": "PENDING", "current_working_directory": "/hunter4", "command": "/hunter5"}
{"jobid": 4, "@end": "2026-11-02T10:00:00", "state": "COMPLETED", "work_dir": "/hunter6", "script": "hunter7"}
JSON
    expect_status 3 import jobs.json
    says '3 new'
    never_stores hunter
    expect_status 3 import --with-commands jobs.json
    expect_equal "$(sql "SELECT work_dir FROM jobs ORDER BY job_id" | xargs)" '/hunter2 /hunter4 /hunter6'
}

test_a_spoilt_line_of_scontrol_keeps_no_command() {
    echo 'JobId=1 JobName=a StartTime=2026-11-02T09:00:00 Nodes=g1 CPU_IDs=0 GRES=gpu:1(IDX:x) MinCPUsNode=1 Command=/hunter2' |
        STATUS=3 import_text
    never_stores hunter
}

test_an_erased_name_stays_out_of_every_later_input() {
    printf 'Cluster|JobID|User|Account|ElapsedRaw\nc|1|zeldaq|zeldaq|60\nc|2|zeldaq_wei|lab|60\n' | import_text
    expect_status 0 forget --user zeldaq --yes
    mkdir zeldaq
    printf 'Cluster|Account|User|ParentName\nc|zeldaq||root\nc|lab||root\n' >zeldaq/assoc.txt
    printf 'NodeName=n1 CPUTot=8 State=IDLE+DRAIN CfgTRES=cpu=8\n   Reason=for zeldaq [root@2026-11-01T00:00:00]\n' >nodes.txt
    printf '%s\n' 'NodeName|TimeStart|TimeEnd|Reason' 'n2|2026-11-01T00:00:00|Unknown|Zeldaq asked' \
        'n3|2026-11-01T00:00:00|Unknown|for zeldaq_wei' 'n4|never|Unknown|zeldaq again' >events.txt
    printf 'job_id,key,value\n2,owner,zeldaq\n2,zeldaq,1\n2,author,zeldaq_wei\n' >metrics.csv
    printf 'JobID|ElapsedRaw|JobName\n9.0|60|/home/zeldaq/run\n' >steps.txt
    expect_status 3 import --at 2026-11-02 zeldaq nodes.txt events.txt metrics.csv steps.txt
    ! sql .dump | grep -iw zeldaq || fail "the name came back"
    expect_equal "$(sql 'SELECT reason FROM node_events ORDER BY node' | xargs)" 'for (erased) (erased) asked for zeldaq_wei'
    expect_equal "$(sql 'SELECT key FROM job_metrics; SELECT account FROM account_parents' | xargs)" 'author lab'
}

test_an_account_that_others_use_keeps_its_parent() {
    printf 'Cluster|JobID|User|Account|ElapsedRaw\nc|1|li|li|60\nc|2|bob|li|60\n' | import_text
    expect_status 0 forget --user li --yes
    printf 'Cluster|Account|User|ParentName\nc|li||physics\n' | import_text
    expect_equal "$(sql 'SELECT account, parent FROM account_parents')" 'li|physics'
}
