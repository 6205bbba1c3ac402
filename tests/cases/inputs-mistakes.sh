#!/usr/bin/env bash
# Files that come close to another kind, or to a wrong reading.

test_decimals_that_fall_into_a_further_column_are_refused() {
    local column
    for column in 'notes:50 per hour' 'approved by:50'; do
        printf 'from,resource,currency,price,%s\n2026-01-01,cpu,EUR,0,%s\n' "${column%:*}" "${column#*:}" >rates.csv
        expect_status 1 rates import rates.csv
        says 'write 0.50'
    done
}

test_cells_that_column_t_moved_into_another_column_are_set_aside() {
    STATUS=3 import_text <<'DUMP'
JobID  State      Elapsed   AllocCPUS  User  Account  Partition
1      COMPLETED  01:00:00  4          ana   phys     cpu
2      COMPLETED  01:00:00  4          ben   gpu
DUMP
    expect_equal "$(sql 'SELECT account FROM jobs')" phys
}

test_a_spreadsheet_without_a_last_line_break_or_nodes_is_whole() {
    printf 'JobID;User;Elapsed;AllocTRES\r\n1;ana;01:00:00;cpu=4,mem=4G\r\n2;ben;01:00:00;cpu=8,mem=4G' | import_text
    expect_equal "$(sql 'SELECT sum(cpus) FROM jobs')" 12
}

test_capital_headings_are_not_squeues() {
    import_text <<<$'JOBID,USER,NAME,STATE,ELAPSED,NCPUS\n1,ana,x,COMPLETED,01:00:00,4'
    import_text --columns JobID,User,JobName,Elapsed,NCPUS <<<$'JOBID,USER,NAME,TIME,CPUS\n2,ana,x,01:00:00,4'
    expect_equal "$(sql 'SELECT sum(cpus) FROM jobs')" 8
}

test_columns_applies_below_a_title_and_hides_no_bad_row() {
    import_text --columns JobID,User,Elapsed,AllocCPUS <<<$'Usage report\n\nid,who,wall,cores\n1,ana,01:00:00,4'
    STATUS=3 import_text --columns JobID,User,Elapsed,AllocCPUS <<<$'job1|ana|Unknown|n/a\n2|ben|01:00:00|4'
    expect_equal "$(sql 'SELECT sum(cpus) FROM jobs')" 8
}

test_a_gpu_counts_once_after_its_node_is_corrected() {
    local node
    seq 1772445600 60 1772449140 | sed 's/^/DCGM_FI_DEV_GPU_UTIL{instance="10.0.0.5:9400",gpu="0",UUID="GPU-a"} 60 /' >samples.txt
    for node in g02 g01; do
        printf 'host,node\n10.0.0.5,%s\n' $node >map.csv
        expect_status 0 import --node-map map.csv samples.txt
    done
    expect_status 0 import samples.txt
    expect_rows report gpu-devices --by node <<<$'node,mean_util_pct\ng01,60'
    echo 10.0.0.5,g03 >>map.csv
    expect_status 1 import --node-map map.csv samples.txt
}

test_two_slow_gpus_without_an_index_are_not_one() {
    local minute
    {
        echo 'timestamp, utilization.gpu [%]'
        for minute in {10..29}; do
            printf '2026/03/02 10:%d:00.000, 100 %%\n2026/03/02 10:%d:01.200, 0 %%\n' "$minute" "$minute"
        done
    } | STATUS=1 import_text --node g01
}
