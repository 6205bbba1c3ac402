#!/usr/bin/env bash
# The two reports that people run most, as whole processes, against DuckDB on a file prepared for them.

# compare JOBS DATABASE REPORT SINCE OPTION...
compare() {
    local jobs=$1 database=$2 report=$3 since=$4 ours theirs measured
    shift 4
    ours=$(seconds slurm-analyze --db "$database" report "$report" "$@")
    measured="$ours s"
    if have duckdb; then
        theirs=$(SINCE=$since UNTIL=$NOW seconds duckdb -readonly "$database.duckdb" -f "$ROOT/bench/duckdb-$report.sql")
        measured+=", DuckDB $theirs s: $(ratio "$theirs" "$ours")x"
    fi
    row "$report $* on $jobs jobs" "$measured" "2x"
}

for size in "$MEDIUM_JOBS:$MEDIUM_DB" "$LARGE_JOBS:$LARGE_DB"; do
    jobs=${size%%:*} database=${size#*:}
    if have duckdb && [ ! -e "$database.duckdb" ]; then
        year_of_jobs "$jobs" | DUMP=/dev/stdin quietly duckdb "$database.duckdb" -f "$ROOT/bench/duckdb-load.sql"
        quietly duckdb "$database.duckdb" -f "$ROOT/bench/duckdb-prepare.sql"
    fi
    compare "$jobs" "$database" gpu-efficiency $((NOW - 30 * 86400)) --since 30d
    compare "$jobs" "$database" node-hours $((NOW - 365 * 86400)) --period 2026
done

version=$(seconds slurm-analyze --version)
job=$(seconds slurm-analyze --db "$LARGE_DB" job $((100000 + LARGE_JOBS / 2)))
row "job ID on $LARGE_JOBS jobs" "$job s, --version $version s: $(ratio "$job" "$version")x" "under 3x"
