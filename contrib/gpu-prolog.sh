#!/bin/sh
# Appends a line with the UUIDs of a job's GPUs on this node to a log that `slurm-analyze import` reads.
#
#   Prolog=/etc/slurm/gpu-prolog.sh       in slurm.conf; or call it from the prolog that is there
#
# Called from a TaskProlog, it records the GPUs of each step; see docs/gpu.md. It prints nothing to standard output and
# always succeeds, because a prolog that fails drains the node.
#
#   GPU_LOG      the log, or give it as the argument. Each node needs its own: appends over NFS can be lost.
#   GPU_ORDER    what Slurm's indexes count: "file" for the N of /dev/nvidiaN, "nvml" for the order of nvidia-smi.
#                The default is nvml if gres.conf autodetects this node's GPUs, and else file.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
host=${SLURMD_NODENAME:-$(uname -n)}
log=${1:-${GPU_LOG:-/var/log/slurm/gpu-devices-$host.log}}

autodetects() {
    for conf in "$(dirname "${SLURM_CONF:-/etc/slurm/slurm.conf}")/gres.conf" /run/slurm/conf/gres.conf; do
        [ -r "$conf" ] && break
    done
    [ -r "$conf" ] || return
    # A line for this node overrides the line for all.
    sed 's/#.*//' "$conf" | awk '{
        nodes = "-"; method = ""
        for (i = 1; i <= NF; i++)
            if (tolower($i) ~ /^nodename=/) nodes = substr($i, 10)
            else if (tolower($i) ~ /^autodetect=/) method = tolower(substr($i, 12))
        if (method != "") print (nodes != "-"), nodes, method
    }' | sort | while read -r _ nodes method; do
        if [ "$nodes" = - ] || scontrol show hostnames "$nodes" | grep -qxF "$host"; then echo "$method"; fi
    done | tail -n 1 | grep -qx nvml
}

# Prints the UUIDs of the GPUs with those indexes of Slurm's, or nothing unless it finds them all.
uuids_of() {
    timeout 20 nvidia-smi -q | awk -F ' *: *' -v indexes="$1" -v order="$2" '
        $1 ~ /^ *GPU UUID$/ { uuid[++gpus] = $2 }
        $1 ~ /^ *Minor Number$/ { minor[++minors] = $2 }
        END {
            wanted = split(indexes, list, ",")
            for (i = 1; i <= gpus; i++) {
                # Where nvidia-smi shows no more GPUs than the job has, as inside its cgroup, all of them are its own.
                is_held = gpus == wanted
                for (j = 1; j <= wanted; j++)
                    if (list[j] == (order == "nvml" ? i - 1 : minors == gpus ? minor[i] : "")) is_held = 1
                if (is_held) found = found (count++ ? "," : "") uuid[i]
            }
            if (count == wanted) print found
        }'
}

record() {
    job=$SLURM_JOB_ID indexes=$SLURM_JOB_GPUS
    if [ "$SLURM_SCRIPT_CONTEXT" = prolog_task ]; then
        job=$job.$SLURM_STEP_ID indexes=$SLURM_STEP_GPUS
    fi
    [ -n "$SLURM_JOB_ID" ] && [ -n "$indexes" ] || return
    case $CUDA_VISIBLE_DEVICES in
    GPU-* | MIG-*) uuids=$CUDA_VISIBLE_DEVICES ;;
    *) uuids=$(uuids_of "$indexes" "${GPU_ORDER:-$(autodetects && echo nvml)}") ;;
    esac
    [ -z "$uuids" ] ||
        echo "gpu-devices time=$(date +%s) cluster=$SLURM_CLUSTER_NAME job=$job host=$host uuids=$uuids" >>"$log"
}

record >&2
exit 0
