#!/usr/bin/env bash
# Made-up samples go into a real Prometheus, come out by the documented command, and give the known means.
# shellcheck source=../gpu.sh
source "$ROOT/tests/gpu.sh"

start_prometheus() {
    echo '{}' >prometheus.yml
    prometheus --config.file prometheus.yml --storage.tsdb.path data --storage.tsdb.retention.time 100y \
        --web.listen-address 127.0.0.1:0 2>prometheus.log &
    SERVER=$!
    trap 'kill "$SERVER"; wait "$SERVER" || true' EXIT
    for _ in {1..600}; do
        grep -q 'ready to receive' prometheus.log && grep -q 'Listening on' prometheus.log && break
        sleep 0.1
    done
    URL=http://$(grep 'Listening on' prometheus.log | grep -o '127\.0\.0\.1:[0-9]*')
}

test_samples_come_back_from_prometheus_as_their_means() {
    { jobs_header && gpu_job 1 g1 2 0 120 200 && gpu_job 2 g1 1 120 180 && gpu_job 3 g2 1 0 60 && gpu_job 4 m1 1 0 60; } |
        import_text
    {
        series $UTIL "$(on g1 0 1)" 0 120 60 30
        series $UTIL "$(on g1 1 1)" 0 12 100 30 && series $UTIL "$(on g1 1 1)" 12 120 0 30
        # Prometheus goes on repeating job 1's last samples for five minutes of this job.
        series $UTIL "$(on g1 0 2)" 120 180 12 30
        series $UTIL "$(on g2 0)" 0 60 77 30
        series DCGM_FI_DEV_POWER_USAGE "$(on g2 0)" 0 60 250.5 30
        series amd_gpu_gfx_activity 'gpu_id="5",hostname="m1",job_id="4",cluster_name="hpc"' 0 60 41 30
        echo '# EOF'
    } >samples.txt
    promtool tsdb create-blocks-from openmetrics samples.txt data
    start_prometheus
    no_proxy=127.0.0.1 "$ROOT/contrib/export-gpu-telemetry.sh" "$URL" 2026-03-02 >replies.json
    expect_status 0 import replies.json
    expect_means 1=35 2=12 3=77 4=41
    expect_rows report gpu-devices --user u3 <<<$'gpu,allocated_hours,mean_watts\ng2:0,1,250.5'

    no_proxy=127.0.0.1 STEP=1 "$ROOT/contrib/export-gpu-telemetry.sh" "$URL" 2026-03-02 >too-fine.json
    expect_status 1 import too-fine.json
    says 'error reply from Prometheus: bad_data: exceeded maximum resolution'
}
