/* Every parser of a single value, on each line of the input. */
#include "fuzz.h"

#include "base/time/window.h"
#include "slurm/nodes/hostlist.h"
#include "slurm/syntax.h"

static void visit_host(void *context, struct slice host)
{
    (void)context;
    if (slice_has(host, '['))
        abort();
}

static void parse_slurm_values(struct slice text)
{
    static struct reading_lists lists;
    struct reading size;
    struct job_id id;
    symbol state;
    int64_t number;
    if ((parse_integer(text, &number) && number < 0) || (parse_duration(text, &number) && number < 0) ||
        (parse_size(text, 1024, MIB, &size) && size.value < 0))
        abort();
    if (parse_job_id(text, &id, &number))
        label_of_job(&id);
    parse_exit_code(text, &number);
    parse_version(text, &number);
    parse_state(text, &state);
    parse_tres_list(text, KIND_ALLOC, &lists);
    parse_tres_list(text, KIND_IN_MAX, &lists);
    parse_tres_list(text, KIND_IN_MAX_NODE, &lists);
    parse_gres_list(text, KIND_COLUMN, &lists);
    lists_clear(&lists);
    hostlist_expand(text, visit_host, NULL);
}

static void parse_times(const char *text)
{
    struct datetime datetime;
    struct window window = ALL_HISTORY;
    struct error error;
    int64_t time = UNKNOWN;
    datetime_parse(slice_of(text), MONTH_FIRST, &datetime);
    if (parse_instant("--since", text, clock_now(), &time, &error))
        label_of_time(time);
    if (parse_period(text, clock_now(), 7, &window, &error) && window.since >= window.until)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice lines = fuzz_begin(data, size);
    for (int count = 0; lines.length && count < 40; count++) {
        struct slice line = take_until(&lines, '\n');
        char *text = format_text("%.*s", SLICE(line));
        parse_slurm_values(line);
        parse_times(text);
        free(text);
    }
    return 0;
}
