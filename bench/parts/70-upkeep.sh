#!/usr/bin/env bash
# doctor, backup and forget.
examine() {
    slurm-analyze doctor "$@" || [ $? = 3 ]
}

row "doctor --quick, 10M jobs" "$(seconds examine --quick --db "$LARGE_DB") s" ""
once slurm-analyze backup --quiet --db "$MEDIUM_DB" copy.db
row "backup, 1M jobs" "$SECONDS_TAKEN s, $PEAK_MIB MiB" ""
once slurm-analyze forget --db copy.db --until 2026-07-01 --yes
row "forget half of 1M jobs" "$SECONDS_TAKEN s, $PEAK_MIB MiB" ""
rm copy.db
