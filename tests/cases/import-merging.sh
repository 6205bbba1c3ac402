#!/usr/bin/env bash
# The rules by which records become runs, one by one.
# shellcheck source=../dump.sh
source "$ROOT/tests/dump.sh"

test_the_summary_counts_new_updated_and_unchanged() {
    job 1
    job 2 State=RUNNING End=Unknown
    import_rows
    job 1
    job 2
    job 3
    import_rows
    says "1 new, 1 updated, 1 unchanged"
}

test_the_last_task_takes_over_the_arrays_record() {
    columns JobID JobIDRaw State Submit Start Elapsed AllocTRES
    job 5_9 JobIDRaw=5 State=PENDING Submit=2026-03-02T10:00:00 Start=Unknown Elapsed=00:00:00 AllocTRES=
    job '5_[8-9]' JobIDRaw=5 State=PENDING Submit=2026-03-02T10:00:00 Start=Unknown Elapsed=00:00:00 AllocTRES=
    import_rows
    job 5_8 JobIDRaw=5
    import_rows
    expect_jobs <<<$'job_id,state\n5_8,COMPLETED'
}

test_a_thin_record_joins_unless_user_and_allocation_contradict() {
    job 1
    job 2
    import_rows
    columns JobID User Start Elapsed AllocTRES
    job 1
    job 2 User=ben AllocTRES=cpu=64
    import_rows
    expect_jobs <<<$'job_id,user\n1,ana\n2,ben\n2,ana'
}

test_undated_attempts_count_until_a_dated_run_has_their_id() {
    import_text <<<$'JobID|State|Elapsed|NNodes\n1|REQUEUED|01:00:00|1\n1|RUNNING|02:00:00|1'
    expect_rows report node-hours <<<$'jobs,node_hours\n2,3'
    job 1 Elapsed=05:00:00
    import_rows
    expect_rows report node-hours <<<$'jobs,node_hours\n1,5'
}

test_records_without_a_cluster() {
    job 1 Cluster=
    job 2 Cluster=
    import_rows
    cp dump.txt unnamed.txt
    job 1
    job 1 Cluster=other
    import_rows
    expect_rows report node-hours --by cluster <<<$'cluster,jobs\nhpc,2\nother,1'
    expect_status 1 import unnamed.txt
    says "--cluster"
    expect_status 0 import --cluster other unnamed.txt
    says "1 new"
}

test_the_repeated_hour_is_settled_by_elapsed_or_by_an_exact_time() {
    export TZ=America/New_York
    job 1 Start=2026-11-01T01:30:00 End=2026-11-01T01:30:00
    job 2 Start=2026-11-01T01:30:00 End=2026-11-01T02:30:00
    job 3 Start=2026-11-01T01:10:00 End=2026-11-01T01:20:00 Elapsed=00:10:00
    import_rows
    job 3 Start=1793513400 End=1793514000 Elapsed=00:10:00
    import_rows
    expect_jobs <<<$'start_time,end_time\n1793511000,1793514600\n1793514600,1793518200\n1793513400,1793514000'
}

test_a_wrong_zone_is_refused_even_if_the_runs_were_unfinished() {
    job 1 State=RUNNING End=Unknown
    job 2 State=RUNNING End=Unknown
    import_rows
    job 1 Start=2026-03-02T15:30:00 Elapsed=09:00:00
    job 2 Start=2026-03-02T15:30:00 Elapsed=09:00:00
    STATUS=1 import_rows
    says "5:30 hours"
    expect_status 0 import --timezone Asia/Kolkata dump.txt
    says "0 new, 2 updated"
}

test_a_start_that_slurm_moved_after_booting_the_nodes_holds() {
    job 1 State=RUNNING End=Unknown Elapsed=00:02:00
    import_rows
    job 1 Submit=2026-03-02T10:00:00 Start=2026-03-02T10:05:00
    import_rows
    expect_jobs <<<$'start_time,elapsed_seconds\n1772445900,3600'
}

completion() {
    jq -cn --argjson id "$1" '{jobid: $id, cluster: "hpc", username: "ana", state: "COMPLETED", elapsed: 7200,
        "@submit": "2026-03-02T10:00:00", "@start": "2026-03-02T10:00:00", "@end": "2026-03-02T12:00:00",
        time_limit: 86400, nodes: "g1", tres_alloc: "cpu=4,gres/gpu=2,node=1"}'
}

test_completion_records_give_gpu_hours_and_yield_to_accounting() {
    completion 1 >lines.json
    completion 2 | jq '{hits: {hits: [{_index: "slurm", _source: .}]}}' >search.json
    { echo '{"index": {}}' && completion 3; } >bulk.json
    expect_status 0 import --timezone Asia/Tokyo lines.json search.json bulk.json
    expect_rows report gpu-efficiency <<<$'gpu_hours,unavailable_gpu_hours,peak_util_pct\n12,12,'
    gpu_job 1 2 gres/gpuutil=100 Suspended=01:00:00
    import_rows
    expect_status 0 import lines.json
    expect_rows report gpu-efficiency --by none <<<$'gpu_hours,peak_util_pct\n10,50'
}

test_json_in_every_wrapping_gives_the_same_runs() {
    local reply=$FIXTURES/captures/25.11.7/rest-slurmdb-v0.0.44-jobs.json.gz filter
    expect_status 0 import "$reply"
    for filter in '.jobs[]' .jobs '., .' '[., .]' '.jobs |= (.[] |= walk(if type == "number" then tostring else . end))'; do
        gzip -dc "$reply" | jq -c "if .jobs then .jobs |= .[10:14] | $filter else . end" >other.json
        expect_status 0 import other.json
        says "0 new, 0 updated"
        rm -f alone.db
        expect_status 0 import --db alone.db other.json
        says "4 new"
    done
}

test_old_schemas_give_the_eligible_time_as_start_and_hide_exit_codes() {
    import_text <<JSON
{"jobs": [{"job_id": 1, "state": {"current": "FAILED"}, "exit_code": {"status": "SUCCESS", "return_code": 0},
  "time": {"eligible": 1772440000, "start": 1772440000, "end": 1772449200, "elapsed": 3000, "suspended": 600, "limit": 60},
  "tres": {"allocated": [{"type": "cpu", "count": 1}, {"type": "energy", "count": -2}]}},
 {"job_id": 2, "state": {"current": ["PENDING", "REQUEUED"]},
  "time": {"start": 1772445600, "end": 1772449200, "elapsed": 3600, "limit": {"set": false, "number": 0}},
  "tres": {"allocated": [{"type": "cpu", "count": 1}]},
  "steps": [{"step": {"id": "2.0"}, "state": ["FAILED"], "time": {"total": {"seconds": 1, "microseconds": 2500000}}}]}]}
JSON
    expect_jobs <<ROWS
state,start_time,exit_code,time_limit_seconds,energy_joules,cpu_seconds
FAILED,1772445600,,3600,,
REQUEUED,1772445600,,,,3.5
ROWS
}
