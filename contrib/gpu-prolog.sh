#!/bin/sh
# Appends a line with the UUIDs of a job's GPUs on this node to a log that `slurm-analyze import` reads.
#
#   Prolog=/etc/slurm/gpu-prolog.sh       in slurm.conf; or call it from the prolog that is there
#
# Called from a TaskProlog, it records the GPUs of each step; see docs/gpu.md. It prints nothing to standard output and
# always succeeds, because a prolog that fails drains the node.
#
#   GPU_LOG      the log, or give it as the argument. Each node needs its own: appends over NFS can be lost.
#   GPU_ORDER    the order in which Slurm counts this node's configured GPUs: "file" for that of gres.conf's device
#                files, "nvml" for that of nvidia-smi. The default is nvml if gres.conf autodetects them, and else file.
#
# Slurm's index is a GPU's position among the configured ones. Where that does not settle the GPU, nothing is logged.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
host=${SLURMD_NODENAME:-$(uname -n)}
log=${1:-${GPU_LOG:-/var/log/slurm/gpu-devices-$host.log}}

# Prints a configuration file without comments, with continued lines joined and the files that it includes in place.
# A line "unsure" stands for what cannot be read.
expand() (
    if [ ! -r "$1" ] || [ "$2" -ge 8 ]; then
        echo unsure
        exit
    fi
    awk '{ sub(/#.*/, ""); gsub(/"/, "") } sub(/\\[ \t]*$/, "") { printf "%s", $0; next } { print }' "$1" |
        while read -r word rest || [ -n "$word" ]; do
            case $word in
            [Ii][Nn][Cc][Ll][Uu][Dd][Ee])
                rest=$(echo "$rest" | sed "s/%c/$SLURM_CLUSTER_NAME/g")
                case $rest in /*) ;; *) rest=$(dirname "$1")/$rest ;; esac
                for file in $rest; do expand "$file" $(($2 + 1)); done
                ;;
            *) echo "$word $rest" ;;
            esac
        done
)

# Prints the lines about GPUs of a configuration file. Those of other nodes are cut down to "elsewhere".
lines_for_node() {
    expand "$1" 0 | grep -iE '^unsure$|autodetect=|name=gpu([[:space:]]|$)|gres=[^[:space:]]*gpu' | while read -r line; do
        nodes=$(echo " $line" | sed -n 's/.*[[:space:]][Nn][Oo][Dd][Ee][Nn][Aa][Mm][Ee]=\([^[:space:]]*\).*/\1/p')
        case $nodes in
        '' | "$host") echo "$line" ;;
        [Dd][Ee][Ff][Aa][Uu][Ll][Tt]) echo "default $line" ;;
        *[[,]*)
            names=$(scontrol show hostnames "$nodes") || echo unsure
            if echo "$names" | grep -qxF "$host"; then echo "$line"; else echo elsewhere; fi
            ;;
        *) echo elsewhere ;;
        esac
    done
}

# Prints what gres.conf and slurm.conf say about this node's GPUs, after the file's name.
configuration() {
    for folder in "$(dirname "${SLURM_CONF:-/etc/slurm/slurm.conf}")" /run/slurm/conf; do
        [ -r "$folder/gres.conf" ] || continue
        lines_for_node "$folder/gres.conf" | sed 's/^/gres.conf /'
        [ ! -r "$folder/slurm.conf" ] || lines_for_node "$folder/slurm.conf" | sed 's/^/slurm.conf /'
        return
    done
    [ -n "$GPU_ORDER" ] || echo gres.conf unsure
}

# Prints the UUIDs of the GPUs with those indexes of Slurm's, or nothing unless it is sure of them all.
uuids_of() {
    { configuration && timeout 20 nvidia-smi -q; } | awk -v indexes="$1" -v order="$GPU_ORDER" '
        function value_of(key,    i) {
            for (i = 2; i <= NF; i++)
                if (index(tolower($i), key "=") == 1) return substr($i, length(key) + 2)
            return ""
        }
        # Adds the minor numbers of /dev/nvidia[0-1,3] or /dev/nvidia0,/dev/nvidia2 to the configured ones.
        function add_files(list,    parts, ends, count, i, last, number) {
            gsub(/\/dev\/nvidia|\[|\]/, "", list)
            if (list !~ /^[0-9]+(-[0-9]+)?(,[0-9]+(-[0-9]+)?)*$/) { unsure = 1; return }
            count = split(list, parts, ",")
            for (i = 1; i <= count; i++) {
                last = split(parts[i], ends, "-")
                for (number = ends[1] + 0; number <= ends[last] + 0 && files < 4096; number++) {
                    file[files++] = number
                    is_listed[number] = 1
                }
            }
        }
        $1 == "gres.conf" {
            if ($2 == "unsure") unsure = 1
            if ($2 == "elsewhere") has_other_nodes = 1
            # A line for this node overrides the line for all.
            if (value_of("autodetect") != "") method[value_of("nodename") != ""] = tolower(value_of("autodetect"))
            if (tolower(value_of("name")) != "gpu") next
            if (value_of("multiplefiles") != "") is_sliced = 1
            if (value_of("file") != "") add_files(value_of("file"))
            if (!is_type[value_of("type")]++) types++
            next
        }
        $1 == "slurm.conf" {
            # The line of the node itself overrides the defaults.
            if ($2 == "elsewhere" || ($2 == "default" && has_own_line)) next
            if (!has_own_line) declared = 0
            has_own_line = $2 != "default"
            count = split(value_of("gres"), items, ",")
            for (i = 1; i <= count; i++)
                if (items[i] ~ /^gpu(:|$)/) declared += match(items[i], /:[0-9]+$/) ? substr(items[i], RSTART + 1) : 1
            next
        }
        /^ *GPU UUID *:/ { uuid[++gpus] = $NF }
        /^ *Minor Number *:/ && $NF ~ /^[0-9]+$/ { minor[++minors] = $NF; gpu_of[$NF] = minors }
        follows_mig_mode && /Current *: Enabled/ { is_sliced = 1 }
        { follows_mig_mode = /^ *MIG Mode *$/ }
        END {
            wanted = split(indexes, list, ",")
            if (is_sliced) exit
            # Where nvidia-smi shows no more GPUs than the job has, as inside its cgroup, all of them are its own.
            if (gpus == wanted) {
                for (i = 1; i <= gpus; i++) found = found (i > 1 ? "," : "") uuid[i]
                print found
                exit
            }
            detects = (1 in method) ? method[1] : method[0]
            if (order == "") {
                order = detects == "nvml" ? "nvml" : "file"
                # Slurm takes several types in the order of slurm.conf, and other methods have orders of their own.
                if (order == "file" && (types > 1 || detects !~ /^(off)?$/ || (!files && has_other_nodes))) exit
            }
            if (unsure || ((files || order != "nvml") && minors != gpus)) exit
            for (i = 0; i < files; i++)
                if (!(file[i] in gpu_of)) exit
            if (order == "nvml") {
                for (i = 1; i <= gpus; i++)
                    if (!files || minor[i] in is_listed) configured[size++] = i
            } else if (files) {
                for (size = 0; size < files; size++) configured[size] = gpu_of[file[size]]
            } else {
                for (i = 0; i < 4096; i++)
                    if (i in gpu_of) configured[size++] = gpu_of[i]
            }
            if (declared && declared != size) exit
            for (j = 1; j <= wanted; j++) {
                if (!(list[j] in configured)) exit
                found = found (j > 1 ? "," : "") uuid[configured[list[j]]]
            }
            print found
        }'
}

record() {
    job=$SLURM_JOB_ID indexes=$SLURM_JOB_GPUS
    if [ "$SLURM_SCRIPT_CONTEXT" = prolog_task ]; then
        job=$job.$SLURM_STEP_ID indexes=$SLURM_STEP_GPUS
    fi
    [ -n "$SLURM_JOB_ID" ] && [ -n "$indexes" ] || return
    if echo "$CUDA_VISIBLE_DEVICES" | grep -qE '^((GPU|MIG)-[^,]*,?)+$'; then
        uuids=$CUDA_VISIBLE_DEVICES
    else
        uuids=$(uuids_of "$indexes")
    fi
    [ -z "$uuids" ] ||
        echo "gpu-devices time=$(date +%s) cluster=$SLURM_CLUSTER_NAME job=$job host=$host uuids=$uuids" >>"$log"
}

record >&2
exit 0
