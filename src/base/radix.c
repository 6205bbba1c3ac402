#include "base/radix.h"

#include "base/memory.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

static uint32_t key_at(const char *item)
{
    uint32_t key;
    memcpy(&key, item, sizeof key);
    return key;
}

void radix_sort(void *items, size_t count, size_t size)
{
    char *from = items;
    uint32_t lowest = UINT32_MAX, highest = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t key = key_at(from + i * size);
        is_sorted &= key >= highest;
        lowest = key < lowest ? key : lowest;
        highest = key > highest ? key : highest;
    }
    if (is_sorted)
        return;
    char *spare = reallocate(NULL, count, size), *to = spare;
    for (unsigned shift = 0; (uint64_t)(highest - lowest) >> shift; shift += DIGIT_BITS) {
        size_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[((key_at(from + i * size) - lowest) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (char *item = from; item < from + count * size; item += size)
            memcpy(to + places[((key_at(item) - lowest) >> shift) % DIGITS]++ * size, item, size);
        char *emptied = from;
        from = to;
        to = emptied;
    }
    if (from == spare)
        memcpy(items, spare, count * size);
    free(spare);
}
