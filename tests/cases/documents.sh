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
test_the_examples_in_the_docs_work() {
    local page
    unset SLURM_ANALYZE_NOW
    DEMO=$PWD/demo "$ROOT/demo/run" >demo.log
    grep -q '^GPU efficiency' demo.log
    for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
        echo "running ${page##*/}"
        rm -rf scratch && mkdir scratch && cp demo/demo.db scratch/
        awk '/^```/ { inside = $0 == "```sh"; next } inside' "$page" >examples
        (cd scratch && SLURM_ANALYZE_DB=$PWD/demo.db bash -e ../examples >/dev/null)
    done
}
