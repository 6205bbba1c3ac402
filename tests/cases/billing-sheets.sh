#!/usr/bin/env bash
# Rate cards and maps of cost centres, as they come from spreadsheets.
# shellcheck source=../billing.sh
source "$ROOT/tests/billing.sh"

# refused COMMAND TEXT <<CSV
refused() {
    STATUS=1 import_sheet "$1"
    says "$2"
}

test_a_card_from_a_european_spreadsheet_reads_like_a_plain_one() {
    printf '\xef\xbb\xbfPreise 2026;;;;\r\n;;;;\r\nPrice;CURRENCY;GPU type;Resource;From\r\n0,125;eur;;CPU;01.02.2026\r\n;;;;\r\n"1.234,50 €";€;H100;gpu;15.03.2026\r\n' |
        import_sheet rates
    expect_rows rates <<'ROWS'
from,resource,gpu_type,price,currency
2026-02-01,cpu,,0.125,EUR
2026-03-15,gpu,h100,1234.5,EUR
ROWS
}

test_a_bad_card_is_refused_with_its_line_and_the_old_one_stays() {
    local header=from,resource,price,currency
    cpu_costs 0.5
    refused rates "sheet.csv:2: price '1.250' is ambiguous" <<<$'from;resource;price;currency\n2026-01-01;cpu;1.250;EUR'
    refused rates "sheet.csv:2: price '1,250' is ambiguous" <<<"$header"$'\n2026-01-01,cpu,"1,250",EUR'
    refused rates "sheet.csv:2: from '01/04/2026' is ambiguous" <<<"$header"$'\n01/04/2026,cpu,1,EUR'
    refused rates "sheet.csv:1: unknown column 'partiton'" <<<"$header"$',partiton\n2026-01-01,cpu,1,EUR,gpu'
    refused rates "sheet.csv:1: missing column 'currency'" <<<$'from,resource,price\n2026-01-01,cpu,1'
    refused rates "sheet.csv:3: mixed currencies" <<<"$header"$'\n2026-01-01,cpu,1,EUR\n2026-01-01,gpu,1,USD'
    refused rates "sheet.csv:2: the price is in '\$'" <<<"$header"$'\n2026-01-01,cpu,$1,EUR'
    refused rates "sheet.csv:4: this row ties with line 2" <<<"$header"$'\n2026-01-01,cpu,1,EUR\n\n2026-01-01,CPU,2,EUR'
    refused rates "sheet.csv:2: unknown resource 'cpuu'" <<<"$header"$'\n2026-01-01,cpuu,1,EUR'
    refused rates "sheet.csv:2: price '-1' is not from 0" <<<"$header"$'\n2026-01-01,cpu,-1,EUR'
    refused rates "sheet.csv:2: price is empty" <<<"$header"$'\n2026-01-01,cpu,,EUR'
    refused rates "sheet.csv:2: the row has more cells" <<<$'from,resource,currency,price,qos\n2026-01-01,cpu,EUR,0,50,'
    refused rates "sheet.csv:2: a quote is never closed" <<<"$header"$'\n2026-01-01,"cpu,1,EUR\n2026-01-01,gpu,1,EUR'
    refused rates "sheet.csv:2: until (2026-01-01) is not after" <<<"$header"$',until\n2026-01-01,cpu,1,EUR,2026-01-01'
    refused rates "sheet.csv:2: it is not UTF-8" <<<"$header"$',account\n2026-01-01,cpu,1,EUR,b\xfcro'
    refused rates "sheet.csv:3: from '#N/A' is not a date" <<<"$header"$'\n# a comment\n#N/A,cpu,1,EUR'
    refused rates "no rates below its header" <<<"$header"
    expect_rows rates <<<$'resource,price\ncpu,0.5'
}

test_other_rows_or_an_option_settle_the_order_of_day_and_month() {
    import_sheet rates <<<$'from,resource,price,currency\n01/04/2026,cpu,1,EUR\n25/04/2026,gpu,1,EUR'
    expect_rows rates <<<$'from\n2026-04-01\n2026-04-25'
    printf 'from,resource,price,currency\n01/04/2026,cpu,1,EUR\n' >us.csv
    expect_status 0 rates import us.csv --date-order mdy
    expect_rows rates <<<$'from\n2026-01-04'
}

test_replaced_cards_are_kept_and_can_be_put_back() {
    cpu_costs 1
    SLURM_ANALYZE_NOW=2026-08-01T09:00:00Z cpu_costs 2
    expect_rows rates history <<ROWS
edition,replaced_at,replaced_by
1,2026-08-01T09:00:00+00:00,$(id -un)
2,,
ROWS
    expect_status 0 rates show 1 -o first.csv
    expect_status 0 rates import first.csv
    expect_rows rates <<<$'price\n1'
    expect_status 1 rates show 9
}

test_rates_flags_the_rows_that_never_apply() {
    import_jobs <<<'1 ana lab 2026-03-02T10:00:00 2 cpu=4,gres/gpu=1,gres/gpu:a100=1'
    import_sheet rates <<'CSV'
from,resource,partition,account,price,currency
2026-01-01,cpu,,lab,1,EUR
2026-01-01,cpu,cpu,,1,EUR
2026-01-01,gpu,gup,,1,EUR
2026-01-01,license/abacus,,,1,EUR
2027-01-01,cpu,,lab,2,EUR
CSV
    expect_status 0 rates
    says "line 3 never applies: no run matches it that a more specific"
    says "line 4 never applies: no run has the partition 'gup'"
    says "line 5 never applies: no run has the TRES 'license/abacus'"
    never_says "line 2"
    never_says "line 6"
}

test_a_bad_map_is_refused_with_its_line() {
    refused cost-centers "sheet.csv:3: this row ties with line 2" <<<$'account,cost_center\nlab,A\nLab,B'
    refused cost-centers "sheet.csv:3: the shares of 'lab' add up to 90%" <<<$'account,cost_center,share\nlab,A,60\nlab,B,30'
    refused cost-centers "add up to 60% from 2026-04-01" <<<$'account,cost_center,share,until\nlab,A,0.6,\nlab,B,0.4,2026-04-01'
    refused cost-centers "sheet.csv:2: bad regular expression" <<<$'account_regex,cost_center\n(lab,A'
    refused cost-centers "sheet.csv:2: a row needs either" <<<$'account,account_regex,cost_center\nlab,lab,A'
}

test_reports_group_and_filter_by_cost_centre() {
    import_jobs <<'ROWS'
1 ana lab 2026-03-09T12:00:00 24 cpu=10
2 ben bio-x 2026-03-02T10:00:00 1 cpu=10
3 cy bio-y 2026-03-02T10:00:00 1 cpu=8
4 di other 2026-03-02T10:00:00 1 cpu=1
ROWS
    import_sheet cost-centers <<'CSV'
Account;Account regex;Cost centre;From;Share
lab;;OLD;;
lab;;NEW;10.03.2026;75 %
lab;;BIO;10.03.2026;0,25
;^bio-;BIO;;
bio-y;;OWN;;
CSV
    expect_rows report node-hours --by cost-center --sort cpu_hours <<'ROWS'
cost_center,cpu_hours
OLD,120
NEW,90
BIO,40
OWN,8
,1
ROWS
    expect_rows report node-hours --by account --cost-center BIO --sort cpu_hours <<<$'account,cpu_hours\nlab,30\nbio-x,10'
}
