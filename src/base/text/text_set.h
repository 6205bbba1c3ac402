/* Numbers for texts of which each job may have its own, such as its name, and which therefore must not be symbols. */
#pragma once

#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"

struct numbered_text {
    uint64_t key; /* a hash of the text and its seed */
    struct slice text;
};

/*
 * The text's position in a map of struct numbered_text. A new text is copied into the arena. Equal texts with
 * different seeds are kept apart.
 */
static inline uint32_t text_number(struct map *texts, struct arena *arena, struct slice text, uint64_t seed)
{
    struct numbered_text *entry = map_put(texts, &(uint64_t){hash_bytes(text.data, text.length, seed)});
    if (!entry->text.data)
        entry->text = (struct slice){arena_text(arena, text), text.length};
    return (uint32_t)map_index_of(texts, entry);
}

static inline struct slice numbered_text(const struct map *texts, size_t number)
{
    return ((const struct numbered_text *)map_at(texts, number))->text;
}
