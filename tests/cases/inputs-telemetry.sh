#!/usr/bin/env bash
# Telemetry that is thin, partial or named otherwise than Slurm's nodes, and the GPUs that the prolog logs.
# shellcheck source=../gpu.sh
source "$ROOT/tests/gpu.sh"

smi_log() {
    echo 'timestamp, utilization.gpu [%]'
    printf '2026/03/02 10:%s %%\n' "$@"
}

test_a_log_without_an_index_is_of_one_gpu_or_refused() {
    smi_log '00:00.000, 80' '00:30.000, 40' | import_text --node g1
    expect_rows report gpu-devices --by node <<<$'node,mean_util_pct\ng1,60'
    local later
    for later in 000 003 400; do
        smi_log '00:00.000, 80' "00:00.$later, 0" '00:30.000, 80' "00:30.$later, 0" | STATUS=1 import_text --node g2
        says 'rows of several GPUs'
    done
}

test_rows_above_the_first_header_are_not_lost_in_silence() {
    { smi_log '00:00.000, 90' '00:30.000, 90' | sed 1d && smi_log '01:00.000, 10' '01:30.000, 10'; } |
        STATUS=3 import_text --node g1
    says 'dump.txt:1: set aside: 2 rows stand above the first header'
    expect_status 0 import --node g1 --columns timestamp,utilization.gpu dump.txt
    expect_rows report gpu-devices --by node <<<$'node,mean_util_pct\ng1,50'
}

test_one_scrape_lists_its_gpu_without_a_mean() {
    import_text --at 2026-03-02T10:00:00 <<<"$UTIL{$(on g1 0)} 95"
    says 'only one sample'
    expect_rows report gpu-devices --by gpu <<<$'gpu,mean_util_pct,busy_hours\ng1:0,,'
    expect_status 0 report gpu-devices
    says 'too few samples'
    import_text --at 2026-03-02T10:01:00 <<<"$UTIL{$(on g1 0)} 5"
    never_says 'only one sample'
    expect_rows report gpu-devices --by gpu <<<$'gpu,mean_util_pct\ng1:0,50'
}

test_a_partial_reply_says_so() {
    series $UTIL "$(on g1 0)" 0 5 50 | as_reply | jq '.isPartial = true' | import_text --quiet
    says isPartial
}

doctor() {
    slurm-analyze doctor --period 2026-03-02 >out 2>err || [ $? = 3 ]
}

test_doctor_names_labels_that_need_raw_ids() {
    import_text <<<$'JobID|State|Start|Elapsed|NodeList|AllocTRES\n900_0|COMPLETED|1772445600|00:10:00|g1|cpu=1,gres/gpu=1'
    { series $UTIL "$(on g1 0 901)" 0 10 80 && series $UTIL "$(on g1 1)" 0 10 0; } | import_text
    doctor
    says '1 array task'
    says 'has no JobIDRaw'
}

test_doctor_names_runs_with_too_few_samples() {
    { jobs_header && gpu_job 1 g1 1 0 60; } | import_text
    series $UTIL "$(on g1 0 1)" 0 5 80 | import_text
    doctor
    says 'too few samples'
}

test_a_label_or_a_map_names_the_node() {
    printf 'host,node\n10.0.0.5:9400,g1\n' >nodes.csv
    series $UTIL 'gpu="0",instance="10.0.0.5:9400",machine="g1"' 0 60 80 >samples.txt
    local option
    for option in --node-label=machine --node-map=nodes.csv; do
        rm -f test.db
        { jobs_header && gpu_job 1 g1 1 0 60; } | import_text samples.txt
        expect_means 1=
        doctor
        says 'its hosts 10.0.0.5 match no node'
        expect_status 0 import "$option" samples.txt
        expect_means 1=80
        expect_rows report gpu-devices --by node <<<$'node,observed_hours,allocated_hours\ng1,1,1'
        doctor
        never_says 'match no node'
    done
    expect_status 1 import --node-label nothing samples.txt
    says "no series has the label 'nothing'"
}

# logged INDEXES <GRES.CONF: what the prolog logs on g1, where nvidia-smi lists the minor numbers 2, 3, 0 and 1.
logged() {
    mkdir -p bin
    cat >gres.conf
    printf "    MIG Mode\n        Current : ${MIG:-Disabled}\n    GPU UUID : GPU-%s\n    Minor Number : %s\n" 2 2 3 3 0 0 1 1 >listing
    printf '#!/bin/sh\ncat %s/listing\n' "$PWD" >bin/nvidia-smi
    # shellcheck disable=SC2016
    printf '#!/bin/sh\ncase $3 in g*) printf "g1\\ng2\\n" ;; *) echo h1 ;; esac\n' >bin/scontrol
    chmod +x bin/*
    : >devices.log
    PATH=$PWD/bin:$PATH SLURM_CONF=$PWD/slurm.conf SLURMD_NODENAME=g1 SLURM_JOB_ID=1 SLURM_JOB_GPUS=$1 \
        "$ROOT/contrib/gpu-prolog.sh" devices.log
    sed 's/.*uuids=//' devices.log
}

test_the_prolog_counts_among_the_configured_gpus() {
    expect_equal "$(logged 1,2 <<<'Name=gpu File=/dev/nvidia[0,2-3]')" GPU-2,GPU-3
    expect_equal "$(logged 0 <<<$'NodeName=h[1-2] Name=gpu File=/dev/nvidia0\nNodeName=g[1-2] Name=gpu \\\n File=/dev/nvidia[1-3]')" GPU-1
    expect_equal "$(logged 0 <<<'NodeName=g1 AutoDetect=nvml')" GPU-2
    expect_equal "$(logged 0 <<<$'AutoDetect=nvml\nNodeName=g[1-2] AutoDetect=off Name=gpu File=/dev/nvidia[0-3]')" GPU-0
    echo AutoDetect=nvml >more.conf
    expect_equal "$(logged 1 <<<'Include more.conf')" GPU-3
    expect_equal "$(logged 1 <<<$'Include more.conf\nName=gpu File=/dev/nvidia[0-2]')" GPU-0
}

test_the_prolog_logs_nothing_when_unsure() {
    expect_equal "$(MIG=Enabled logged 1 <<<'AutoDetect=nvml')" ''
    expect_equal "$(logged 1 <<<'Include missing.conf')" ''
    expect_equal "$(logged 1 <<<'Name=gpu File=/dev/nvidia[0-7]')" ''
    expect_equal "$(logged 1 <<<'NodeName=h1 Name=gpu File=/dev/nvidia[0-3]')" ''
    expect_equal "$(logged 1 <<<$'Name=gpu Type=a File=/dev/nvidia[0-1]\nName=gpu Type=b File=/dev/nvidia[2-3]')" ''
    echo 'NodeName=g1 Gres=gpu:a100:3' >slurm.conf
    expect_equal "$(logged 1 <<<'AutoDetect=nvml')" ''
}
