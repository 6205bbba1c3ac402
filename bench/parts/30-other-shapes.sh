#!/usr/bin/env bash
# Inputs and questions of other shapes than the usual ones.

# time_once WHAT COMMAND...
time_once() {
    once "${@:2}"
    row "$1" "$SECONDS_TAKEN s, $PEAK_MIB MiB"
}

# time_import WHAT PATH...
time_import() {
    rm -f new.db
    time_once "import $1" slurm-analyze --db new.db import "${@:2}"
}

jobs=$((MEDIUM_JOBS / 5))
year_of_jobs "$jobs" >plain.txt
time_import "$jobs jobs" plain.txt
gzip -k plain.txt
time_import "  gzipped" plain.txt.gz
time_import "  from a pipe" - < <(cat plain.txt)
mkdir days
awk -F '|' -v size=$((jobs / 1000)) 'NR == 1 { header = $0; next }
    $4 != "" && count++ % size == 0 { close(file); file = sprintf("days/%04d.txt", ++files); print header >file }
    { print >file }' plain.txt
time_import "  in 1000 files" days
mapfile -t reversed < <(printf '%s\n' days/* | tac)
time_import "  in 1000 files, the last first" "${reversed[@]}"
year_of_jobs "$jobs" --unique-names >other.txt
time_import "  with unique names" other.txt
year_of_jobs "$jobs" --users 20000 >other.txt
time_import "  of 20000 users" other.txt

# A real export with every column, over and over with other job ids. Its rows with a | in their text are left out.
zcat "$ROOT/fixtures/captures/25.11.7/sacct-P-D-ALL.txt.gz" | LC_ALL=C awk -F '|' -v OFS='|' '
    NR == 1 { print; columns = NF; for (i = 1; i <= NF; i++) if ($i == "JobID") id = i; next }
    NF == columns { rows[++count] = $0 }
    END { for (copy = 1000; copy < 2500; copy++) for (i = 1; i <= count; i++) {
        $0 = rows[i]; $id = copy ($id + 0 < 10 ? 0 : "") $id; $(id + 1) = copy ($(id + 1) + 0 < 10 ? 0 : "") $(id + 1); print } }' >other.txt
time_import "-o ALL, $(($(stat -c %s other.txt) / 1000000)) MB" other.txt

year_of_jobs 1 --steps 100000 >other.txt
time_import "one job with 100000 steps" other.txt
time_once "  job ID" slurm-analyze --db new.db job 100000
year_of_jobs 100000 --tasks 100000 >other.txt
time_import "an array of 100000 tasks" other.txt
time_once "  job ID" slurm-analyze --db new.db job 100000

for options in '--since 2026-03-05T13:30 --until 2026-11-20T08:15' \
    '--by '{cluster,account,user,group,partition,qos,wckey,state,gpu-type,day,week,month,quarter,year,none} \
    '--match user=1$' '--match name=^blast --since 30d'; do
    read -ra words <<<"$options"
    medium=$(seconds slurm-analyze --db "$MEDIUM_DB" report node-hours "${words[@]}")
    large=$(seconds slurm-analyze --db "$LARGE_DB" report node-hours "${words[@]}")
    row "node-hours $options" "$medium s on $MEDIUM_JOBS jobs, $large s on $LARGE_JOBS"
done

if have sqlite3; then
    while read -r statement; do
        time_once "sqlite3: ${statement:0:48}" sqlite3 -readonly "$MEDIUM_DB" "$statement"
    done <<'SQL'
SELECT user, sum(cpus * elapsed_seconds) FROM jobs GROUP BY user
SELECT sum(cpu_seconds) FROM steps
SELECT max(value) FROM tres WHERE kind = 'in_max' AND name = 'gres/gpuutil'
SELECT * FROM tres WHERE run_id = 500
SELECT user, sum(gpu_seconds) FROM usage_daily WHERE day >= '2026-12-01' GROUP BY user
SQL
fi

for format in table csv json jsonl markdown html xlsx; do
    time_once "query of $MEDIUM_JOBS rows as $format" slurm-analyze --db "$MEDIUM_DB" query --format "$format" -o rows.out \
        'SELECT job_id, name, user, state, start_time, elapsed_seconds, cpus, cpu_efficiency_pct FROM jobs'
done
