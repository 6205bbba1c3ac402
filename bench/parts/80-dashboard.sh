#!/usr/bin/env bash
row "dashboard, a year of 10M jobs" "$(seconds slurm-analyze dashboard --db "$LARGE_DB" --period 2026 -o year.html) s" "3 s"
row "  its size" "$(awk '{ bytes += length($0) + 1 } END { printf "%.2f", bytes / 1e6 }' year.html) MB" "5 MB"
row "export prometheus, 10M jobs" "$(seconds slurm-analyze export prometheus --db "$LARGE_DB" slurm.prom) s" ""
once slurm-analyze export snapshot --db "$MEDIUM_DB" snapshot.db
row "export snapshot, 1M jobs" "$SECONDS_TAKEN s, $PEAK_MIB MiB" ""
rm snapshot.db
