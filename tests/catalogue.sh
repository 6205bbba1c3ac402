#!/usr/bin/env bash
# One small day, 2026-11-02, whose figures can be worked out on paper. The cases of the catalogue share it.

hour() {
    if [[ $1 = [0-9]* ]]; then printf '2026-11-02T%02d:00:00' "$1"; else printf %s "$1"; fi
}

dump_header() {
    echo 'Cluster|JobID|JobIDRaw|User|Account|Partition|State|ExitCode|Flags|Submit|Eligible|Start|End|Timelimit|NTasks|NodeList|ReqTRES|AllocTRES|TotalCPU|ConsumedEnergyRaw|TRESUsageInTot|TRESUsageOutTot|JobName'
}

# Reads a table like the one in import_day. A run with a CPU time gets a step.
dump_runs() {
    local id raw user account partition state code flags submit start end limit nodes name alloc cpu joules in out times
    dump_header
    while read -r id raw user account partition state code flags submit start end limit nodes name alloc cpu joules in out; do
        times="$(hour "$submit")|$(hour "$submit")|$(hour "$start")|$(hour "$end")"
        [ "$start" != None ] || nodes='None assigned'
        echo "c|$id|$raw|$user|$account|$partition|$state|$code|Sched$flags|$times|0$limit:00:00||$nodes|${alloc//gpu=4/gpu=2}|$(
            [ "$start" = None ] || echo "$alloc"
        )|${cpu:-00}:00:00|$joules|||$name"
        [ -z "$cpu" ] ||
            echo "c|$id.batch|$raw.batch||$account||$state|$code||$times||1|$nodes||$alloc|$cpu:00:00|$joules|cpu=$cpu:00:00,$in|$out|batch"
    done
}

# Times are hours of the day. Job 3 asked for two GPUs, and got four.
import_day() {
    dump_runs <<'RUNS' | import_text --slurm-version 25.11.7
1   1 ann bio  cpu COMPLETED     0:0   Main     0 1    3 4 n1     md_1    cpu=4,mem=8G,node=1 04 3600000 mem=2G,fs/disk=1G fs/disk=512M
2   2 ann bio  cpu TIMEOUT       0:15  Backfill 0 2    4 2 n1     md_2    cpu=2,mem=4G,node=1 01 7200000 mem=4G,fs/disk=2G fs/disk=1G
3   3 bob ml   gpu COMPLETED     0:0   Main     1 1    5 8 g1     train-7 cpu=8,mem=64G,node=1,gres/gpu=4,gres/gpu:a100=4 04 14400000 mem=10G,gres/gpuutil=80
4   4 bob ml   gpu FAILED        1:0   Backfill 2 6    7 1 g1     train-8 cpu=2,mem=8G,node=1,gres/gpu=2,gres/gpu:1g.10gb=2
5_0 6 cy  chem cpu COMPLETED     0:0   Main     4 4    5 2 n[1-2] sweep   cpu=16,mem=16G,node=2 08 0 mem=4G
5_1 5 cy  chem cpu OUT_OF_MEMORY 0:125 Main     4 5    6 2 n2     sweep   cpu=8,mem=8G,node=1 02 0 mem=8G
7   7 cy  chem cpu CANCELLED     0:0   NotSet   1 None 2 1 -      sweep   cpu=1,mem=1G,node=1
8   8 bob ml   gpu COMPLETED     0:0   Main     7 7    8 1 g1     infer   cpu=1,mem=1G,node=1,gres/shard=3
RUNS
}

# list_node NAME CPUS PARTITIONS [GPUS]
list_node() {
    printf 'NodeName=%s Arch=x86_64\n   CPUAlloc=0 CPUTot=%s\n   State=IDLE\n   Partitions=%s \n   CfgTRES=cpu=%s,mem=64G%s\n   AllocTRES=\n\n' \
        "$1" "$2" "$3" "$2" "${4:+,gres/gpu=$4,gres/gpu:a100=$4}"
}

import_nodes() {
    { list_node n1 8 cpu && list_node n2 8 cpu,debug && list_node g1 16 gpu 4; } | import_text --at 2026-11-01
}

import_events() {
    import_text <<'EVENTS'
Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User
c|n2|2026-11-02T10:00:00|2026-11-02T12:00:00|DOWN*|power|supply|root(0)
c|g1|2026-11-02T23:00:00|2026-11-03T02:00:00|DRAIN|ECC errors|root(0)
EVENTS
}
