#!/usr/bin/env bash
# A stand-in for Slurm. Only bin/ has its programs; `make test-slurm` uses the real ones.

set_up() {
    export FAKE=$PWD PATH=$PWD/bin:$PATH
    mkdir bin
    cp "$ROOT/tests/slurm/hooked-sacct" bin/sacct
    : >"$FAKE/jobs"
    it_is 2026-11-10T02:00:00Z
}

it_is() {
    export SLURM_ANALYZE_NOW=$1
    echo "$1" >now
    : >calls
}

# job CLUSTER ID USER START HOURS
job() {
    local start
    start=$(date -u -d "$4" +%s)
    echo "$1 $2 $3 $start $start $((start + $5 * 3600))" >>"$FAKE/jobs"
}

# program NAME <<SCRIPT
program() {
    { echo '#!/usr/bin/env bash' && cat; } >"bin/$1"
    chmod +x "bin/$1"
}

# The windows for which sacct was asked for steps, one to a line.
windows() {
    sed -n '/ -X /d; s/.* -S \([^ ]*\) -E \([^ ]*\)$/\1 \2/p' calls
}

expect_hours() {
    expect_equal "$(sql 'SELECT count(*), sum(elapsed_seconds) / 3600 FROM jobs')" "$1|$2"
}
