/* What collect reads by itself: the words of --sacct, and the first rows of sacct's output. */
#include "fuzz.h"

#include "collect/process.h"
#include "collect/sacct_probe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice bytes = fuzz_begin(data, size);
    struct arena arena = {0};
    struct words words = {0};
    words_split(&words, arena_text(&arena, bytes), &arena);
    free(words.of.items);
    arena_release(&arena);

    FILE *output = fdopen(fuzz_descriptor(bytes), "r");
    if (!output)
        abort();
    sacct_probe_output(&(struct sacct_probe){0}, output, "|", "ana");
    fclose(output);
    return 0;
}
