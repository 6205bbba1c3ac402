/* cmocka, and checks of a table's rows that name the row which fails. */
#pragma once

#include "base/slice.h"

#include <setjmp.h>

#include <cmocka.h>

/* Both cmocka and base/error.h define it. */
#undef fail
#define UNIT_FAIL(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))

/* What a parser is expected to give for text that it must not accept. */
#define REFUSED (UNKNOWN + 1)

struct example {
    const char *text;
    int64_t expected;
};

static inline void check_examples(int64_t (*read)(struct slice), const struct example *examples, size_t count)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        int64_t got = read(slice_of(example->text));
        if (got != example->expected)
            UNIT_FAIL("'%s' gave %" PRId64 ", not %" PRId64 "\n", example->text, got, example->expected);
    }
}

#define CHECK_EXAMPLES(read, ...)                                                                                      \
    check_examples(read, (const struct example[]){__VA_ARGS__},                                                        \
                   sizeof((const struct example[]){__VA_ARGS__}) / sizeof(struct example))

#define TEST(name) static void name(__attribute__((unused)) void **state)
