#!/usr/bin/env bash
# What the cases about money share.
export SLURM_ANALYZE_NOW=2026-07-02T00:00:00Z

# jobs_file FILE <<ROWS, each ID USER ACCOUNT START HOURS TRES [STATE [PARTITION [QOS]]]: writes an export of them.
jobs_file() {
    local id user account start hours tres state partition qos end
    {
        echo 'Cluster|JobID|JobIDRaw|User|Account|Partition|QOS|State|Submit|Start|End|ElapsedRaw|AllocTRES'
        while read -r id user account start hours tres state partition qos; do
            end=$(date -u -d "${start}Z + $hours hours" +%FT%T)
            [ "$state" != RUNNING ] || end=Unknown
            echo "hpc|$id|$id|$user|$account|${partition:-cpu}|${qos:-normal}|${state:-COMPLETED}|$start|$start|$end|$((hours * 3600))|$tres"
        done
    } >"$1"
}

import_jobs() {
    jobs_file jobs.txt
    expect_status 0 import jobs.txt
}

# import_sheet COMMAND <<CSV
import_sheet() {
    cat >sheet.csv
    expect_status "${STATUS:-0}" "$1" import sheet.csv
}

# cpu_costs PRICE: a card with that price alone.
cpu_costs() {
    import_sheet rates <<<$'from,resource,price,currency\n2026-01-01,cpu,'"$1,EUR"
}

close() {
    expect_status 0 invoice --period "$1" --close --force
}

nothing_billed_in() {
    expect_rows invoice --period "$1" <<<kind
}
