#!/usr/bin/env bash
# Prometheus's own tool reads what `export prometheus` writes.

test_promtool_accepts_the_metrics() {
    generate --jobs 2000 --days 20 >history.txt
    expect_status 0 import history.txt
    import_text <<'DUMP'
JobID|Cluster|User|Account|Partition|Start|End|AllocTRES
9000001|demo|o'neil|a"b\c{d}|cpu|2026-11-30T00:00:00|2026-11-30T01:00:00|cpu=2,node=1
DUMP
    for labels in cluster,partition account,user,gpu-type none; do
        expect_status 0 export prometheus --by "$labels" "$labels.prom"
        promtool check metrics <"$labels.prom"
        grep -q '^slurm_analyze_gpu_peak_utilization_ratio' "$labels.prom"
        # A timestamp would make node_exporter skip the file, and a repeated series would fail the scrape.
        expect_equal "$(grep -cvE '^(# .*|[a-z_]+(\{.*\})? [0-9.]+)$' "$labels.prom" || true)" 0
        expect_equal "$(grep -v '^#' "$labels.prom" | sed 's/ [^ ]*$//' | sort | uniq -d)" ""
    done
    grep -qxF 'slurm_analyze_allocated_cpu_seconds{account="a\"b\\c{d}",user="o'\''neil"} 7200' account,user,gpu-type.prom
}
