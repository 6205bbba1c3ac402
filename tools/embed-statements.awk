# Turns each "-- name: NAME" section of a .sql file into the C string sql_NAME,
# so that the compiler reports a statement that is missing or unused.
function finish() { if (open) print ";" }
/^-- name: / { finish(); open = 1; printf "static const char sql_%s[] =\n", $3; next }
!open || /^ *(--|$)/ { next }
{
    line = ""
    for (i = 1; i <= length($0); i++) {
        c = substr($0, i, 1)
        line = line (c == "\\" || c == "\"" || c == "?" ? "\\" : "") c
    }
    printf "    \"%s\\n\"\n", line
}
END { finish() }
