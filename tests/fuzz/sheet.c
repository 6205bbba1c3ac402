/* The input as a rate card, a map of cost centres and a list of budgets. */
#include "fuzz.h"

#include "billing/terms/budgets.h"
#include "billing/terms/cost_centers.h"
#include "billing/terms/rate_card.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct sheet_kind *const kinds[] = {&card_kind, &center_map_kind, &budgets_kind};
    struct slice text = fuzz_begin(data, size);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct sheet sheet;
        struct error error;
        struct edition edition = {0};
        if (sheet_parse(&sheet, "input", text, kinds[i]->columns, DATE_ORDER_UNKNOWN, &error))
            edition_parse(&edition, kinds[i], &sheet, &error);
        free(edition.rows.items);
        sheet_release(&sheet);
    }
    return 0;
}
