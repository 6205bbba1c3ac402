/* What the name of a GPU type tells. */
#include "slurm/figures.h"

static symbol declared_slices;

void declare_mig_types(const char *list)
{
    declared_slices = symbol_of(slice_of(list));
}

/* The least memory, in GB, of a whole GPU of the model that the text begins with; 0 unless MIG can divide it. */
static int64_t take_divisible_model(struct slice *text)
{
    static const struct {
        const char *name;
        int64_t gigabytes;
    } models[] = {{"a30", 24},  {"a100", 40}, {"a800", 40},  {"h100", 80},
                  {"h800", 80}, {"h200", 96}, {"gh200", 96}, {"b200", 180}};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        struct slice rest = *text;
        if (take_word(&rest, models[i].name) && !(rest.length && is_digit(rest.data[0]))) {
            *text = rest;
            return models[i].gigabytes;
        }
    }
    return 0;
}

/* Such as 1g.10gb, a100_1g_10gb, a100_3g, a100.20gb or a100_mig. */
static bool is_named_as_slice(struct slice type)
{
    int64_t whole = 0;
    while (type.length) {
        int64_t number;
        whole = larger(whole, take_divisible_model(&type));
        struct slice word = type;
        if (take_number(&type, &number) && take_word(&type, "g")) {
            struct slice rest = slice_after(type, type.length && !is_digit(type.data[0]));
            bool is_memory = take_word(&type, "b");
            if (number < whole || (!is_memory && number <= 7 && take_number(&rest, &number) && take_word(&rest, "g")))
                return true;
        } else if (take_word(&type, "mig") && !(type.length && is_letter(type.data[0]))) {
            return true;
        } else if (type.data == word.data && type.length) {
            bool is_word = is_letter(type.data[0]);
            do
                type = slice_after(type, 1);
            while (is_word && type.length && is_letter(type.data[0]));
        }
    }
    return false;
}

bool gpu_type_is_mig(struct slice mix)
{
    while (mix.length) {
        struct slice share = take_until(&mix, ','), type = take_until(&share, '=');
        for (struct slice rest = symbol_slice(declared_slices); rest.length;) {
            struct slice declared = take_until(&rest, ',');
            if (declared.length == type.length && strncasecmp(declared.data, type.data, type.length) == 0)
                return true;
        }
        if (is_named_as_slice(type))
            return true;
    }
    return false;
}

bool gpu_type_is_amd(struct slice type)
{
    for (size_t i = 0; i < type.length; i++) {
        struct slice rest = slice_after(type, i);
        if (i && is_letter(type.data[i - 1]))
            continue;
        if (take_word(&rest, "amd") || take_word(&rest, "instinct") || take_word(&rest, "radeon") ||
            (take_word(&rest, "mi") && rest.length && is_digit(rest.data[0])))
            return true;
    }
    return false;
}
