#!/usr/bin/env bash
# Closed months never change, and what happens to their runs afterwards is billed exactly once.
# shellcheck source=../billing.sh
source "$ROOT/tests/billing.sh"

closed_march() {
    jobs_file march.txt <<<$'1 ana lab 2026-03-02T10:00:00 2 cpu=10\n2 ben lab 2026-03-05T10:00:00 1 cpu=4'
    expect_status 0 import march.txt
    cpu_costs 0.5
    close 2026-03
}

all_of_march() {
    slurm-analyze invoice --period 2026-03 --format json
    slurm-analyze invoice --period 2026-03 --detail --format json
    slurm-analyze invoice --period 2026-03 --format xlsx | cksum
}

test_a_closed_month_prints_the_same_whatever_changes() {
    closed_march
    all_of_march >before
    export SLURM_ANALYZE_NOW=2026-09-09T09:00:00Z
    import_sheet rates <<<$'from,resource,price,currency\n2026-01-01,cpu,9,USD\n2026-01-01,gpu,1,USD\n2026-01-01,mem,1,USD'
    import_sheet cost-centers <<<$'account,cost_center\nlab,NEW'
    expect_status 0 config charge max
    expect_status 0 config refund-states COMPLETED
    expect_status 0 config timezone Asia/Tokyo
    nothing_billed_in 2026-04
    expect_status 0 forget --period 2026-03 --yes
    nothing_billed_in 2026-04
    expect_status 0 import march.txt --timezone UTC
    nothing_billed_in 2026-04
    expect_status 0 invoice --period 2026-03 --close
    all_of_march | cmp - before
}

test_a_late_record_is_a_correction_at_the_old_price_and_is_billed_once() {
    closed_march
    import_jobs <<<'3 cy lab 2026-03-09T10:00:00 2 cpu=5'
    cpu_costs 9
    for _ in draft final; do
        expect_rows invoice --period 2026-04 <<<$'kind,corrects,quantity,amount\ncorrection,2026-03,10,5'
        expect_rows invoice --period 2026-04 --detail <<<$'job_id,user,quantity\n3,cy,10'
        nothing_billed_in 2026-05
        close 2026-04
    done
    import_jobs <<<'4 di lab 2026-03-10T10:00:00 1 cpu=2'
    expect_rows invoice --period 2026-05 --detail <<<$'job_id,corrects,amount\n4,2026-03,1'
    expect_rows invoice --period 2026 --by period,status <<<$'period,status,amount\n2026-03,final,12\n2026-04,final,5\n2026-05,draft,1'
}

test_a_late_record_without_an_old_rate_takes_todays_and_keeps_it() {
    import_jobs <<<'1 ana lab 2026-03-02T10:00:00 1 cpu=1'
    import_sheet rates <<<$'from,partition,resource,price,currency\n2026-01-01,cpu,cpu,1,EUR'
    close 2026-03
    import_jobs <<<'2 ana lab 2026-03-09T10:00:00 1 cpu=1 COMPLETED bigmem'
    STATUS=3 expect_rows invoice --period 2026-04 <<<$'kind,corrects\nunpriced,2026-03'
    expect_status 1 invoice --period 2026-04 --close --force
    import_sheet rates <<<$'from,resource,price,currency\n2026-04-01,cpu,3,EUR'
    close 2026-04
    expect_rows invoice --period 2026-04 --detail <<<$'kind,job_id,amount\ncorrection,2,3'
    cpu_costs 7
    import_jobs <<<'3 ana lab 2026-03-09T10:00:00 1 cpu=1'
    expect_rows invoice --period 2026-05 <<<$'partition,amount\ncpu,1'
}

test_a_forgotten_run_does_not_hide_a_late_one_of_the_same_size() {
    closed_march
    expect_status 0 forget --user ben --yes
    import_jobs <<<'3 cy lab 2026-03-05T10:00:00 1 cpu=4'
    expect_rows invoice --period 2026-04 --detail <<<$'job_id,amount\n3,2'
    expect_rows invoice --period 2026-03 <<<$'amount\n12'
    expect_status 0 invoice --period 2026-03 --detail
    never_says ben
}

test_forgotten_runs_that_come_back_in_another_guise_are_not_billed_again() {
    closed_march
    sed 's/^hpc/renamed/' march.txt >renamed.txt
    cut -d'|' -f1-12 march.txt >thin.txt
    jobs_file running.txt <<<'1 ana lab 2026-03-02T10:00:00 1 cpu=10 RUNNING'
    for export in renamed.txt thin.txt running.txt 'march.txt --timezone Europe/Berlin' march.txt; do
        expect_status 0 forget --period 2026-03 --yes
        # shellcheck disable=SC2086
        expect_status 0 import $export
        nothing_billed_in 2026-04
    done
    close 2026-04
    nothing_billed_in 2026-05
}

test_a_thin_record_that_a_full_one_joins_is_corrected_by_the_difference() {
    import_text <<'DUMP'
Cluster|JobID|Account|Partition|QOS|State|Submit|ElapsedRaw|AllocCPUS
hpc|1|lab|cpu|normal|COMPLETED|2026-03-31T20:00:00|7200|10
hpc|2|lab|cpu|normal|COMPLETED|2026-03-05T10:00:00|3600|4
DUMP
    cpu_costs 1
    close 2026-03
    import_text <<'DUMP'
Cluster|JobID|Account|Partition|QOS|State|Submit|Start|End|AllocTRES
hpc|1|lab|cpu|normal|COMPLETED|2026-03-31T20:00:00|2026-03-31T23:00:00|2026-04-01T01:00:00|cpu=10
hpc|2|lab|cpu|normal|COMPLETED|2026-03-05T10:00:00|2026-03-05T11:00:00|2026-03-05T12:00:00|cpu=4
DUMP
    expect_rows invoice --period 2026-04 --detail <<<$'kind,job_id,quantity\nusage,1,10\ncorrection,1,-10'
}

test_a_run_that_is_still_running_is_billed_as_far_as_it_was_seen() {
    import_jobs <<<'1 ana lab 2026-03-31T00:00:00 30 cpu=1 RUNNING'
    cpu_costs 1
    expect_status 0 config refund-states NODE_FAIL
    idle_between 2026-03-01 2026-04-01
    SLURM_ANALYZE_NOW=2026-04-01T07:00:00Z expect_rows invoice --period 2026-03 --close <<<$'amount,status\n24,final'
    import_jobs <<<'1 ana lab 2026-03-31T00:00:00 40 cpu=1 NODE_FAIL'
    expect_rows invoice --period 2026-04 <<<$'kind,amount\nusage,16\ncredit,-16\ncorrection,-24'
}

test_a_month_must_be_over_and_look_complete() {
    generate --jobs 3000 --days 20 --until "$(date -d 2026-03-21 +%s)" >history.txt
    expect_status 0 import history.txt
    cpu_costs 1
    SLURM_ANALYZE_NOW=2026-03-31T23:59:59Z expect_status 1 invoice --period 2026-03 --close --force
    says "not over"
    expect_status 1 invoice --period 2026-03 --close
    says stale
    says --force
    expect_status 2 invoice --period 2026-03 --close --account bio1
    expect_rows invoice --period 2026-03 --by status <<<$'status\ndraft'
    close 2026-03
    says "It looked incomplete"
}

test_a_change_of_zone_leaves_no_gap_and_no_overlap() {
    import_jobs <<<'1 ana lab 2026-02-28T00:00:00 792 cpu=1' # 24 hours on either side of March
    cpu_costs 1
    close 2026-03
    for zone in Asia/Tokyo America/Los_Angeles; do
        expect_status 0 config timezone "$zone"
        expect_rows invoice --period 2026 <<<$'period,amount\n2026-02,24\n2026-03,744\n2026-04,24'
    done
}

test_months_can_be_closed_in_any_order() {
    closed_march
    close 2026-05
    import_jobs <<<$'3 cy lab 2026-03-09T10:00:00 1 cpu=2\n4 cy lab 2026-05-09T10:00:00 1 cpu=4'
    expect_rows invoice --since 2026-04-01 <<<$'period,corrects,amount\n2026-04,2026-03,1\n2026-06,2026-05,2'
    close 2026-04
    import_jobs <<<'5 cy lab 2026-03-09T10:00:00 1 cpu=6'
    expect_rows invoice --period 2026-06 <<<$'corrects,amount\n2026-03,3\n2026-05,2'
}

test_restating_posts_a_wrong_rate_and_grant_as_corrections() {
    closed_march
    expect_status 0 forget --user ben --yes
    cpu_costs 0.25
    import_sheet cost-centers <<<$'account,cost_center\nlab,GRANT'
    expect_status 2 invoice --restate 2026-03
    expect_status 1 invoice --restate 2026-04 --reason early
    expect_status 0 invoice --restate 2026-03 --reason 'agreed discount'
    cpu_costs 100
    for _ in draft final; do
        expect_rows invoice --period 2026-04 <<'ROWS'
cost_center,kind,quantity,unit_price,amount
,correction,-24,0.5,-12
GRANT,correction,24,0.25,6
ROWS
        says 'agreed discount'
        expect_rows invoice --period 2026-04 --detail <<<$'job_id,amount\n1,-10\n2,-2\n1,5\n2,1'
        close 2026-04
    done
    import_jobs <<<'3 cy lab 2026-03-09T10:00:00 1 cpu=4'
    expect_rows invoice --period 2026-05 <<<$'cost_center,amount\nGRANT,1'
    expect_status 0 invoice --restate 2026-03 --reason 'discount withdrawn'
    expect_rows invoice --period 2026-05 <<<$'quantity,unit_price,amount\n-24,0.25,-6\n28,100,2800'
    expect_rows invoice --period 2026-03 <<<$'cost_center,amount\n,12'
}

test_a_run_that_turns_out_to_lie_past_a_change_of_price_is_corrected() {
    import_text <<'DUMP'
Cluster|JobID|Account|Partition|QOS|State|Submit|ElapsedRaw|AllocTRES
hpc|1|lab|cpu|normal|COMPLETED|2026-03-05T10:00:00|3600|cpu=4
DUMP
    import_sheet rates <<<$'from,resource,price,currency\n2026-01-01,cpu,1,EUR\n2026-03-10,cpu,2,EUR'
    close 2026-03
    import_text <<'DUMP'
Cluster|JobID|Account|Partition|QOS|State|Submit|Start|End|AllocTRES
hpc|1|lab|cpu|normal|COMPLETED|2026-03-05T10:00:00|2026-03-12T11:00:00|2026-03-12T12:00:00|cpu=4
DUMP
    expect_rows invoice --period 2026-04 <<<$'unit_price,amount\n1,-4\n2,8'
}

test_a_forgotten_run_across_the_end_of_the_month_comes_back_for_the_open_part_only() {
    import_jobs <<<'1 ana lab 2026-03-31T22:00:00 5 cpu=1'
    cpu_costs 1
    close 2026-03
    expect_status 0 forget --cluster hpc --yes
    nothing_billed_in 2026-04
    expect_status 0 import jobs.txt
    expect_rows invoice --period 2026 <<<$'period,kind,amount\n2026-03,usage,2\n2026-04,usage,3'
}

test_a_run_that_moves_past_a_change_of_terms_within_one_day_is_corrected() {
    import_text <<'DUMP'
Cluster|JobID|Account|Partition|QOS|State|Submit|ElapsedRaw|AllocTRES
hpc|1|lab|cpu|normal|COMPLETED|2026-03-05T08:00:00|3600|cpu=4
DUMP
    import_sheet rates <<<$'from,resource,price,currency\n2026-01-01,cpu,1,EUR\n2026-03-05 12:00,cpu,2,EUR'
    close 2026-03
    import_text <<'DUMP'
Cluster|JobID|Account|Partition|QOS|State|Submit|Start|End|AllocTRES
hpc|1|lab|cpu|normal|COMPLETED|2026-03-05T08:00:00|2026-03-05T14:00:00|2026-03-05T15:00:00|cpu=4
DUMP
    expect_rows invoice --period 2026-04 <<<$'unit_price,amount\n1,-4\n2,8'
    close 2026-04
    nothing_billed_in 2026-05
}

test_naming_the_cluster_after_closing_corrects_nothing() {
    jobs_file named.txt <<<$'1 ana lab 2026-03-02T10:00:00 2 cpu=10\n2 ben lab 2026-03-05T10:00:00 1 cpu=4'
    cut -d'|' -f2- named.txt >unnamed.txt
    expect_status 0 import unnamed.txt
    import_sheet rates <<<$'from,cluster,resource,price,currency\n2026-01-01,,cpu,1,EUR\n2026-01-01,hpc,cpu,2,EUR'
    close 2026-03
    all_of_march >before
    import_jobs <<<'1 ana lab 2026-03-02T10:00:00 2 cpu=10'
    expect_rows report node-hours --by cluster <<<$'cluster,jobs\nhpc,2'
    nothing_billed_in 2026-04
    import_jobs <<<'3 cy lab 2026-03-09T10:00:00 1 cpu=5'
    for _ in draft final; do
        expect_rows invoice --period 2026-04 --detail <<<$'cluster,job_id,amount\nhpc,3,10'
        close 2026-04
    done
    nothing_billed_in 2026-05
    all_of_march | cmp - before
}

test_an_unknown_amount_can_be_waived_and_is_billed_if_it_becomes_known() {
    import_jobs <<<'1 ana lab 2026-03-02T10:00:00 1 billing=3,cpu=1'
    import_text <<'DUMP'
Cluster|JobID|Account|Partition|QOS|State|Submit|Start|End|AllocCPUS
hpc|2|lab|cpu|normal|COMPLETED|2026-03-05T10:00:00|2026-03-05T10:00:00|2026-03-05T11:00:00|4
DUMP
    import_sheet rates <<<$'from,resource,price,currency\n2026-01-01,cpu,1,EUR\n2026-01-01,billing,10,EUR'
    expect_status 1 invoice --period 2026-03 --close --force
    says --waive-unknown
    expect_status 2 invoice --period 2026-03 --waive-unknown
    expect_rows invoice --period 2026-03 --close --force --waive-unknown <<<$'resource,amount\nbilling,30\ncpu,5'
    expect_status 0 invoice --period 2026-03 --format csv
    says "Waived, and so in no amount: an unknown amount of billing of account lab"
    import_jobs <<<'3 cy lab 2026-03-09T10:00:00 1 billing=1,cpu=1'
    expect_rows invoice --period 2026-04 --by kind <<<$'kind,amount\ncorrection,11'
    close 2026-04
    import_jobs <<<'2 ben lab 2026-03-05T10:00:00 1 billing=7,cpu=4'
    expect_rows invoice --period 2026-05 --detail <<<$'job_id,user,resource,amount\n2,ben,billing,70\n2,,cpu,-4\n2,ben,cpu,4'
}

test_a_waiver_covers_late_and_restated_runs_but_never_a_missing_rate() {
    closed_march
    import_sheet rates <<<$'from,partition,resource,price,currency\n2026-01-01,,cpu,0.5,EUR\n2026-01-01,gpu,energy,1,EUR'
    expect_status 1 invoice --restate 2026-03 --reason power --waive-unknown
    import_sheet rates <<<$'from,resource,price,currency\n2026-01-01,cpu,0.5,EUR\n2026-01-01,energy,1,EUR'
    expect_status 1 invoice --restate 2026-03 --reason power
    expect_status 0 invoice --restate 2026-03 --reason power --waive-unknown
    close 2026-04
    import_jobs <<<'3 cy lab 2026-04-09T10:00:00 1 cpu=2'
    expect_status 1 invoice --period 2026-05 --close --force
    expect_rows invoice --period 2026-05 --close --force --waive-unknown <<<$'corrects,amount\n2026-04,1'
    import_jobs <<<'4 cy lab 2026-04-10T10:00:00 1 cpu=4'
    expect_rows invoice --period 2026-06 <<<$'corrects,amount\n2026-04,2'
}

test_a_credit_to_a_name_that_is_no_account_is_refused() {
    closed_march
    expect_status 1 invoice --credit 5 --account ana --reason outage
    says "no run has the account 'ana'"
}

test_budgets_still_count_the_forgotten_runs_of_a_closed_month() {
    closed_march
    import_sheet budgets <<'CSV'
account,from,budget,unit
lab,2026-03-01,10,EUR
lab,2026-03-04,10,EUR
lab,2026-03-01,30,cpu_hours
CSV
    for _ in kept forgotten; do
        idle_between 2026-04-01 now
        expect_rows report budgets <<<$'unit,used,runs_out\nEUR,12,2026-03-02\ncpu_hours,24,\nEUR,2,'
        expect_status 0 forget --period 2026-03 --yes
    done
}

test_what_is_unpriced_in_several_months_is_named_once() {
    import_jobs <<<'1 ana lab 2026-03-31T00:00:00 48 cpu=1'
    import_sheet rates <<<$'from,partition,resource,price,currency\n2026-01-01,gpu,cpu,1,EUR'
    expect_status 3 invoice --period 2026 --format csv
    says "no amount: cpu of account lab in partition cpu with QOS normal on hpc. Add rates"
}
