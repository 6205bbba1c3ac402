#!/usr/bin/env bash
# The manual page and the completions agree with --help, and the examples in the docs work.

commands() {
    slurm-analyze --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

options_of() {
    slurm-analyze "$1" --help | sed -n '/^Options:/,/^$/s/^  \(-., \)\?\(--[a-z-]*\).*/\2/p'
}

reports() {
    slurm-analyze report --format jsonl | jq -r .report
}

# completions WORD...: what bash offers for the last word.
completions() {
    # shellcheck source=/dev/null
    source "$BUILD/slurm-analyze.bash"
    COMP_WORDS=(slurm-analyze "$@") COMP_CWORD=$#
    _slurm_analyze || true
    printf '%s\n' "${COMPREPLY[@]}"
}

test_the_manual_page_has_every_command_option_and_report() {
    local command word
    sed 's/\\-/-/g' "$BUILD/slurm-analyze.1" >manual
    expect_equal "$(commands | grep -cxE 'import|report|config')" 3
    for command in $(commands); do
        sed -n "/^\.SS $command\( \|\$\)/,/^\.S[SH] /p" manual >section
        for word in $(options_of "$command" | grep -vxE -- '--(db|help|version)'); do
            grep -qE -- "$word( |\$)" section || fail "the manual lacks $command $word"
        done
    done
    for word in $(reports); do
        grep -qx ".SS $word" manual || fail "the manual lacks the report $word"
    done
}

test_bash_completes_what_the_help_lists() {
    local command
    diff <(commands) <(completions '')
    for command in $(commands); do
        diff <(options_of "$command") <(completions "$command" --)
    done
    diff <(reports) <(completions --db x report '')
    expect_equal "$(completions report node-hours --by user,parti)" user,partition
    expect_equal "$(completions report --format = mark)" markdown
    expect_equal "$(completions config time)" timezone
    expect_equal "$(completions import '')" ''
}

test_every_completion_of_by_is_a_grouping() {
    local word
    expect_status 0 import "$FIXTURES/captures/25.11.7/sacct-P-D-ALL.txt.gz"
    expect_status 2 report node-hours --by nonsense
    for word in $(completions report node-hours --by ''); do
        grep -qw -- "$word" err || fail "--by does not take $word"
    done
    expect_equal "$(completions report node-hours --by '' | grep -cxE 'user|gpu-type|month|none')" 4
}

test_zsh_has_the_same_words_as_bash() {
    diff <(grep "') echo '" "$BUILD/slurm-analyze.bash") <(grep "') echo '" "$BUILD/_slurm-analyze")
    grep -q "'arguments report') echo '.*gpu-efficiency" "$BUILD/_slurm-analyze"
}

test_every_command_has_examples() {
    local command
    for command in $(commands); do
        slurm-analyze "$command" --help | sed -n '/^Examples:/,$p' | grep "slurm-analyze $command" >/dev/null ||
            fail "$command has no example"
    done
}

# Each page starts from the demo's database. Blocks marked "console" need a cluster or root, and are not run.
test_the_examples_in_the_docs_give_what_they_should() {
    local page status=0
    unset SLURM_ANALYZE_NOW
    DEMO=$PWD/demo "$ROOT/demo/run" >demo.log
    grep -q '^GPU efficiency' demo.log
    # The manual also speaks of a user jdoe and of rows set aside, which the demo lacks.
    STATUS=3 import_text --db demo/demo.db <<DUMP
Cluster|JobID|User|Account|Partition|State|Start|ElapsedRaw|AllocTRES
demo|8000001|jdoe|ml1|cpu|COMPLETED|$(date -d '100 days ago' +%s)|60|cpu=1,node=1
demo|8000002|jdoe|ml1|cpu|COMPLETED|soon|60|cpu=1,node=1
DUMP
    for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
        "$ROOT/tests/examples/run" "$page" demo/demo.db || status=1
    done
    return $status
}

# check_example EXAMPLE [WHAT FOLLOWS IT]: runs a page with that example, and leaves the faults in ./err.
check_example() {
    # shellcheck disable=SC2016 # these are Markdown's backticks
    printf '```sh\n%s\n```\n\n%b\n' "$1" "${2:-}" >page.md
    : >out
    "$ROOT/tests/examples/run" "$PWD/page.md" test.db 2>err
}

expect_fault() {
    ! check_example "${@:2}" || fail "no fault was found in: $2"
    says "$1"
}

# shellcheck disable=SC2016 # the examples are run by another shell
test_an_example_that_succeeds_with_a_wrong_result_is_noticed() {
    import_text <<'DUMP'
JobID|User|Account|State|Start|End|AllocTRES|TotalCPU
1|ana|astro|COMPLETED|2026-11-20T08:00:00|2026-11-20T10:00:00|cpu=4,node=1|03:00:00
DUMP
    local loop='| tail -n +2 | while read -r a; do slurm-analyze dashboard --account "$a" -o "$a.html" || true; done'
    check_example "slurm-analyze query 'SELECT account FROM jobs' --format csv $loop"
    expect_fault 'control character' "slurm-analyze query 'SELECT account FROM jobs' --csv-dialect rfc4180 $loop"
    says "no run has the account"
    expect_fault 'x.html has no rows' 'slurm-analyze dashboard --period 2026-10 -o x.html'
    expect_fault 'x.csv.gz has no rows' 'slurm-analyze report jobs --period 2026-10 -o x.csv.gz'
    expect_fault 'printed no rows' 'slurm-analyze report jobs --period 2026-10'
    expect_fault 'printed no rows' 'slurm-analyze query "SELECT user FROM jobs WHERE 0"'
    expect_fault 'printed no rows' 'slurm-analyze report jobs --period 2026-10 --format json >x.json'
    expect_fault 'an example failed' 'slurm-analyze nonsense'
    check_example 'slurm-analyze job 1' 'It used 37.5% of its CPUs.'
    expect_fault "did not print '7.5%'" 'slurm-analyze job 1' 'It used 7.5% of its CPUs.'
    check_example 'slurm-analyze job 1' '```text\nJob 1: COMPLETED\n...\n```'
    expect_fault "did not print 'Job 1: FAILED'" 'slurm-analyze job 1' '```text\nJob 1: FAILED\n```'
}
