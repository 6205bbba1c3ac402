#!/usr/bin/env bash
# A day of 1,000 GPUs at 30 s, 2.88 million samples a metric, over 3,000 jobs of 4 GPUs that each have a node for 2 hours.
day=$((NOW - 86400))

awk -v day="$day" 'BEGIN {
    print "JobID|User|State|Start|End|NodeList|AllocTRES"
    for (job = 0; job < 3000; job++)
        printf "%d|u%d|COMPLETED|%d|%d|t%d|cpu=8,gres/gpu=4,node=1\n", 90000000 + job, job % 50, day + job % 12 * 7200,
            day + job % 12 * 7200 + 7200, job / 12
}' >jobs.txt

# gpu_samples reply|text METRIC LARGEST DECIMALS [labelled]: random values, which are the hardest to store.
gpu_samples() {
    awk -v day="$day" -v form="$1" -v name="$2" -v largest="$3" -v format="%.$4f" -v parts="${5:+12}" 'BEGIN {
        if (form == "reply") printf "{\"status\":\"success\",\"data\":{\"resultType\":\"matrix\",\"result\":["
        count = parts ? 2880 / parts : 2880
        for (series = 0; series * count < 2880000; series++) {
            gpu = int(series * count / 2880); first = series * count % 2880
            labels = sprintf("\"gpu\":\"%d\",\"UUID\":\"GPU-%036d\",\"Hostname\":\"t%d\"", gpu % 4, gpu, gpu / 4)
            if (parts) labels = labels sprintf(",\"hpc_job\":\"%d\"", 90000000 + int(gpu / 4) * 12 + series % parts)
            if (form == "reply") printf "%s{\"metric\":{\"__name__\":\"%s\",%s},\"values\":[", series ? "," : "", name, labels
            gsub(/":/, "=", labels); gsub(/,"/, ",", labels)
            for (i = first; i < first + count; i++)
                if (form == "reply") printf "%s[%d,\"" format "\"]", (i > first ? "," : ""), day + 30 * i, rand() * largest
                else printf "%s{%s} " format " %d\n", name, substr(labels, 2), rand() * largest, day + 30 * i
            if (form == "reply") printf "]}"
        }
        if (form == "reply") print "]}}"
    }' >samples
}

import_samples() {
    local before
    before=$(stat -c %s gpus.db)
    gpu_samples "${@:2}"
    once slurm-analyze --db gpus.db import --quiet samples
    row "import a day of 1,000 GPUs: $1" \
        "$SECONDS_TAKEN s, $CPU_SECONDS s of CPU, $PEAK_MIB MiB, $(ratio $(($(stat -c %s gpus.db) - before)) 2880000) bytes a sample" \
        "2 s, 200 MiB"
}

slurm-analyze --db gpus.db import --quiet jobs.txt
import_samples "utilization" reply DCGM_FI_DEV_GPU_UTIL 100 0
import_samples "the same again" reply DCGM_FI_DEV_GPU_UTIL 100 0
import_samples "SM activity by job" reply DCGM_FI_PROF_SM_ACTIVE 1 6 labelled
import_samples "memory as text" text DCGM_FI_DEV_FB_USED 80000 0
import_samples "power" reply DCGM_FI_DEV_POWER_USAGE 700 3
row "report gpu-devices, that day" "$(seconds slurm-analyze --db gpus.db report gpu-devices) s"
row "report gpu-devices --by user, from the samples" "$(seconds slurm-analyze --db gpus.db report gpu-devices --by user) s"
