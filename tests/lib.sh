#!/usr/bin/env bash
# What every end-to-end case can use. `slurm-analyze` and `generate` are on the PATH, and the database is ./test.db.
export PATH=$BUILD:$PATH FIXTURES=$ROOT/fixtures
export HOME=$PWD TZ=UTC LC_ALL=C.UTF-8 SLURM_ANALYZE_DB=$PWD/test.db SLURM_ANALYZE_NOW=2026-12-01T12:00:00Z
# A sanitizer's finding must not pass for one of the program's own exit statuses.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 TSAN_OPTIONS=exitcode=99
unset COLUMNS NO_COLOR XDG_DATA_HOME XDG_CONFIG_HOME
shopt -s inherit_errexit
trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# expect_status STATUS ARGUMENT...: runs the program, and leaves what it printed in ./out and ./err.
expect_status() {
    local expected=$1 status=0
    shift
    slurm-analyze "$@" >out 2>err || status=$?
    [ "$status" = "$expected" ] || fail "slurm-analyze $* exited with $status, not $expected: $(cat err)"
}

# says TEXT: the last expect_status printed that, on either stream and over any line breaks.
says() {
    cat out err | tr -s ' \n' '  ' | grep -F -- "$1" >/dev/null || fail "no '$1' in: $(cat out err)"
}

never_says() {
    ! grep -qF -- "$1" out err || fail "'$1' in: $(cat out err)"
}

expect_equal() {
    [ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# expect_rows ARGUMENT... <<ROWS: the program's rows are these, in this order. The first line names the columns that are
# compared, cells have commas between and no quotes, numbers are rounded to 3 decimals, and unavailable is empty.
expect_rows() {
    local expected
    expected=$(cat)
    expect_status "${STATUS:-0}" "$@" --format jsonl
    jq -r --arg columns "${expected%%$'\n'*}" '[.[$columns | split(",")[]]
        | if type == "number" then . * 1000 | round / 1000 elif . == null then "" else . end | tostring] | join(",")' out |
        diff -u <(tail -n +2 <<<"$expected") - || fail "other rows from: slurm-analyze $*"
}

# sql STATEMENT: asks the plain sqlite3 shell.
sql() {
    sqlite3 -batch -init /dev/null "$SLURM_ANALYZE_DB" "$1"
}

# import_text [OPTION]... <<DUMP
import_text() {
    cat >dump.txt
    expect_status "${STATUS:-0}" import "$@" dump.txt
}

# idle_between SINCE UNTIL [OPTION]...: declares that the exports so far are all that there is of that time.
idle_between() {
    echo 'JobID|Start' | slurm-analyze import --quiet --since "$1" --until "$2" "${@:3}" -
}

# seconds_held RELEASE: what sreport gives for that capture. Under 22.05 it counts the first 12 seconds of alice's resized
# job once more, with the one CPU that the job had afterwards.
seconds_held() {
    awk -v release="$1" 'release == "22.05.8" && $1 == "physics" && $2 == "alice" { $3 -= 12 } { print }' \
        "$FIXTURES/captures/$1/sreport-seconds.txt"
}

# As a user who may read the database and not write to it.
as_reader() {
    cp "$BUILD/slurm-analyze" reader
    chmod -R a+rX,a-w .
    local status=0 lowered=()
    [ "$(id -u)" != 0 ] || lowered=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    "${lowered[@]}" ./reader "$@" >&4 2>&5 || status=$?
    chmod -R u+w .
    return $status
} 4>out 5>err
