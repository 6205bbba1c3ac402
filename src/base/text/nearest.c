#include "base/text/nearest.h"

enum {
    MOST_SUGGESTIONS = 3,
    LONGEST_WORD = 64,
    TOO_FAR = LONGEST_WORD
};

static bool same_letter(char a, char b)
{
    return a == b || (is_letter(a) && (a | 0x20) == (b | 0x20));
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static int64_t edit_distance(struct slice a, struct slice b)
{
    int64_t rows[3][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.length; i++) {
        int64_t *row = rows[i % 3];
        const int64_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            if (!i || !j) {
                row[j] = (int64_t)(i + j);
                continue;
            }
            row[j] =
                smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

/* A third of a word may be wrong. A candidate that begins with the word, or that the word begins with, ranks next. */
static int64_t rank_of(struct slice word, struct slice candidate)
{
    if (word.length > LONGEST_WORD || candidate.length > LONGEST_WORD)
        return TOO_FAR;
    int64_t allowed = larger((int64_t)word.length / 3, 1), distance = edit_distance(word, candidate);
    size_t shared = word.length < candidate.length ? word.length : candidate.length;
    if (distance <= allowed)
        return distance;
    return shared >= 3 && strncasecmp(word.data, candidate.data, shared) == 0 ? allowed + 1 : TOO_FAR;
}

void add_nearest_names(struct buffer *list, struct slice word, const char *const *candidates, size_t count)
{
    int64_t *ranks = allocate(count, sizeof *ranks), best = TOO_FAR;
    for (size_t i = 0; i < count; i++)
        best = smaller(best, ranks[i] = rank_of(word, slice_of(candidates[i])));
    size_t added = 0;
    for (int64_t rank = best; rank <= best + 1 && rank < TOO_FAR; rank++)
        for (size_t i = 0; i < count && added < MOST_SUGGESTIONS; i++)
            if (ranks[i] == rank) {
                buffer_add_item(list, ", ", candidates[i]);
                added++;
            }
    free(ranks);
}
