#!/usr/bin/env bash
# The files in which GPU telemetry comes, and what is wrong with some.
# shellcheck source=../gpu.sh
source "$ROOT/tests/gpu.sh"

one_job() {
    { jobs_header && gpu_job 1 g1 "${1:-1}" 0 60; } | import_text
}

# comment JSON: what jobstats writes to AdminComment.
comment() {
    echo "JS1:$(printf %s "$1" | gzip | base64 -w0)"
}

test_text_and_replies_hold_the_same_samples() {
    one_job
    { series $UTIL "$(on g1 0 1)" 0 15 100 && series $UTIL "$(on g1 0 1)" 15 60 20; } >seconds.txt
    sed 's/$/000/' seconds.txt >milliseconds.txt
    as_reply <seconds.txt >reply.json
    jq '.data.result |= map({values, metric}) | {data, status}' reply.json >reordered.json
    expect_status 0 import seconds.txt
    expect_means 1=40
    expect_status 0 import milliseconds.txt reply.json reordered.json
    says 'GPU series: 0 new, 0 updated, 3 unchanged'
}

test_nan_and_sentinels_are_no_samples() {
    one_job
    {
        series $UTIL "$(on g1 0 1)" 0 50 30
        series $UTIL "$(on g1 0 1)" 50 53 NaN
        series $UTIL "$(on g1 0 1)" 53 56 2147483632
        series $UTIL "$(on g1 0 1)" 56 60 +Inf
        series DCGM_FI_DEV_POWER_USAGE "$(on g1 0 1)" 0 30 140737488355328
        series DCGM_FI_DEV_POWER_USAGE "$(on g1 0 1)" 30 60 200.5
    } | as_reply >reply.json
    expect_status 0 import reply.json
    expect_means 1=30
    expect_rows report gpu-devices <<'ROWS'
observed_hours,mean_watts,energy_kwh
0.833,200.5,0.1
ROWS
}

test_a_mean_needs_four_fifths_of_the_gpu_time() {
    one_job
    series $UTIL "$(on g1 0 1)" 0 47 50 >short.txt
    expect_status 0 import short.txt
    expect_means 1=
    expect_status 0 job 1
    says 'telemetry covers 78% of its GPU time, joined by job label; a mean needs 80%'
    series $UTIL "$(on g1 0 1)" 47 48 2 >one-more.txt
    expect_status 0 import one-more.txt
    expect_means 1=49
}

test_exports_with_other_steps_and_offsets_count_each_moment_once() {
    { jobs_header && gpu_job 1 g1 1 0 60; } >jobs.txt
    series $UTIL "$(on g1 0 1)" 0 40 50 >a.txt
    T0=$((T0 + 15)) series $UTIL "$(on g1 0 1)" 20 40 50 >b.txt
    series $UTIL "$(on g1 0 1)" 40 60 20 300 >c.txt
    in_every_order 1=40 jobs.txt a.txt b.txt c.txt
    expect_rows report gpu-devices <<<$'observed_hours\n1'
}

test_utilization_is_preferred_to_the_engine_active_ratio() {
    one_job
    { series $UTIL "$(on g1 0 1)" 0 30 80 && series DCGM_FI_PROF_GR_ENGINE_ACTIVE "$(on g1 0 1)" 0 60 0.4; } >samples.txt
    expect_status 0 import samples.txt
    expect_means 1=60
}

test_mig_slices_use_the_ratio_and_count_power_once() {
    { jobs_header && gpu_job 1 g1 1 0 60 && gpu_job 2 g1 1 0 60; } | import_text
    for slice in 1 2; do
        labels="$(on g1 0 $slice),GPU_I_PROFILE=\"3g.40gb\",GPU_I_ID=\"$slice\""
        series $UTIL "$labels" 0 60 99
        series DCGM_FI_PROF_GR_ENGINE_ACTIVE "$labels" 0 60 0.${slice}5
        series DCGM_FI_DEV_POWER_USAGE "$labels" 0 60 300
    done >mig.txt
    expect_status 0 import mig.txt
    expect_means 1=15 2=25
    expect_rows report gpu-devices --by model <<<$'gpus,busy_hours,energy_kwh\n2,0.4,0.3'
}

test_amd_labels_name_the_job_and_the_cluster() {
    { jobs_header && gpu_job 7 '' 1 0 60 && CLUSTER=other gpu_job 7 '' 1 0 60; } | import_text
    {
        series amd_gpu_gfx_activity 'gpu_id="0",hostname="m1",job_id="7",cluster_name="other",card_model="MI250"' 0 60 40
        series gpu_package_power 'gpu_id="0",hostname="m1",job_id="7",cluster_name="other",card_model="MI250"' 0 60 500
        series amd_gpu_gfx_activity 'gpu_id="1",hostname="m1",gpu_partition_id="1",job_id="7",cluster_name="hpc"' 0 60 0
    } >amd.txt
    expect_status 0 import amd.txt
    expect_means 7= 7=40
    expect_rows report gpu-devices --by cluster,model <<<$'cluster,model,energy_kwh\nother,MI250,0.5'
}

test_hosts_are_known_by_domain_name_or_instance() {
    { jobs_header && gpu_job 1 g1 1 0 60 && gpu_job 2 g2 1 0 60; } | import_text
    { series $UTIL 'gpu="0",hostname="G1.hpc.example"' 0 60 10 && series $UTIL 'instance="g2:9400",gpu="0"' 0 60 20; } >s.txt
    expect_status 0 import s.txt
    expect_means 1=10 2=20
}

test_replies_without_gpu_samples_say_why() {
    echo '{"status":"error","errorType":"bad_data","error":"exceeded maximum resolution of 11,000 points"}' >error.json
    expect_status 1 import error.json
    says 'error.json: it is an error reply from Prometheus: bad_data: exceeded maximum resolution'
    series node_load1 'instance="g1"' 0 2 1 | as_reply >load.json
    expect_status 1 import load.json
    says 'no GPU metric, only others such as node_load1'
    series $UTIL "$(on g1 0)" 0 60 1 | as_reply >good.json
    jq 'del(.data.result[].metric.__name__)' good.json >function.json
    expect_status 1 import function.json
    says 'no __name__'
    jq '.data.result = []' good.json >empty.json
    expect_status 1 import empty.json
    says 'no GPU metric'
    head -c -3 good.json >cut.json
    expect_status 1 import cut.json
    says 'cut off'
    expect_equal "$(sql 'SELECT count(*) FROM gpu_samples')" 0
    jq '.warnings = ["partial response"]' good.json >warned.json
    expect_status 0 import warned.json
    says 'samples may be missing: partial response'
}

test_bad_lines_of_text_are_set_aside() {
    one_job
    { series $UTIL "$(on g1 0 1)" 0 60 25 && echo "$UTIL{gpu=\"0\"} busy $T0" && echo "$UTIL{job=\"x\"} 1 $T0"; } >s.txt
    expect_status 3 import s.txt
    says 's.txt:61: set aside: its value is no number'
    says 's.txt:62: set aside: nothing in it says which GPU'
    expect_means 1=25
    echo "$UTIL{$(on g1 0)} 5" >scrape.txt
    expect_status 1 import scrape.txt
    says 'scrape.txt:1: the sample has no timestamp'
}

smi_rows() {
    for minute in $(seq -w 0 59); do
        echo "2026/03/02 11:$minute:00.125, 0, GPU-a, NVIDIA A100, 90 %, 20480 MiB, 81920 MiB, 300.50 W"
        echo "2026/03/02 11:$minute:00.127, 1, GPU-b, NVIDIA A100, 0 %, 0 MiB, 81920 MiB, [N/A]"
    done
}

test_nvidia_smi_logs_in_every_form() {
    local fields=timestamp,index,uuid,name,utilization.gpu,memory.used,memory.total,power.draw
    local header='timestamp, index, uuid, name, utilization.gpu [%], memory.used [MiB], memory.total [MiB], power.draw [W]'
    one_job 2
    { echo "$header" && smi_rows | sed "51i $header"; } >units.csv
    sed -E 's/ (%|MiB|W)(,|$)/\2/g' units.csv >nounits.csv
    sed 's/, /;/g; s/300.50/300,50/; s/$/\r/' nounits.csv >european.csv
    smi_rows >noheader.csv
    expect_status 1 import units.csv
    says 'add --node NAME'
    expect_status 1 import --node g1 noheader.csv
    says 'with --columns'
    expect_status 0 import --node g1.example --timezone Europe/Berlin units.csv nounits.csv european.csv
    says '7 new, 0 updated, 14 unchanged'
    expect_status 0 import --node g1 --timezone Europe/Berlin --columns $fields noheader.csv
    says '0 new, 0 updated, 7 unchanged'
    expect_means 1=45
    expect_status 0 job 1
    says 'g1:0 90.0% n/a 20.0/80 GiB 300 '
}

test_an_nvidia_smi_log_runs_through_the_repeated_hour() {
    {
        echo 'timestamp, index, utilization.gpu [%]'
        for busy in 100 0; do seq -f "2026/10/25 02:%02g:00.000, 0, $busy %%" 0 59; done
    } >log.csv
    expect_status 0 import --node g1 --timezone Europe/Berlin log.csv
    expect_rows report gpu-devices <<<$'observed_hours,mean_util_pct\n2,50'
}

test_one_gpu_in_two_sources_counts_once() {
    { jobs_header && gpu_job 1 g1 1 0 60; } >jobs.txt
    series $UTIL "$(on g1 0)" 0 60 70 >dcgm.txt
    { echo 'host,timestamp,uuid,utilization.gpu' && seq -f 'g1,2026/03/02 10:%02g:00.000,GPU-g1-0,70' 0 59; } >smi.csv
    in_every_order 1=70 jobs.txt dcgm.txt smi.csv
    expect_rows report gpu-devices <<<$'gpu,observed_hours\ng1:0,1'
}

test_jobstats_summaries_give_a_mean_where_they_cover_the_run() {
    local two='{"nodes":{"g1":{"gpu_utilization":{"0":80,"3":10.5},"gpu_used_memory":{"0":2147483648}}},"total_time":3600}'
    import_text <<DUMP
JobID|User|State|ElapsedRaw|AllocTRES|AdminComment
1|a|COMPLETED|3600|gres/gpu=2|$(comment "$two")
2|a|COMPLETED|3600|gres/gpu=4|$(comment "$two")
3|a|REQUEUED|600|gres/gpu=2|$(comment "$two")
4|a|COMPLETED|3600|gres/gpu=2|$(comment "$two" | cut -c -60)
5|a|COMPLETED|3600|gres/gpu=2|$(comment "$two$(head -c 5000000 /dev/zero | tr '\0' ' ')")
6|a|COMPLETED|3600|gres/gpu=2|JS1:None
7|a|COMPLETED|3600|gres/gpu=1|$(comment '{"nodes":{"g1":{"gpu_utilization":{"0":0}}}}')
DUMP
    expect_means 1=45.25 2= 3= 4= 5= 6= 7=0
    expect_status 0 job 1
    says 'from the summary of jobstats'
    says 'g1:0 80.0% n/a 2.0 GiB'
}

test_telemetry_is_preferred_to_jobstats() {
    import_text <<DUMP
JobID|State|Start|End|AllocTRES|AdminComment
1|COMPLETED|$T0|$((T0 + 3600))|gres/gpu=1|$(comment '{"nodes":{"g1":{"gpu_utilization":{"0":80}}}}')
DUMP
    expect_means 1=80
    series $UTIL "$(on g1 0 1)" 0 60 75 >samples.txt
    expect_status 0 import samples.txt
    expect_means 1=75
}
