#include "base/time/zone.h"

#include "base/memory.h"

#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Loaded zones are exact from 1995 to 2100. No zone changed its clocks twice within one sampling step. */
#define FIRST_SAMPLE INT64_C(788918400)
#define LAST_SAMPLE INT64_C(4102444800)
#define SAMPLE_STEP (14 * DAY)

struct zone {
    size_t count;
    struct {
        int64_t from, offset;
    } spans[(LAST_SAMPLE - FIRST_SAMPLE) / SAMPLE_STEP + 2];
};

static char in_use[256] = "UTC";
static unsigned generation;

char *zone_of_machine(void)
{
    char target[PATH_MAX] = "";
    const char *name = getenv("TZ");
    if (name && *name == ':')
        name++;
    if (name && (!*name || *name == '/') && !strstr(name, "zoneinfo/"))
        name = *name ? NULL : "UTC";
    if (!name)
        name = realpath("/etc/localtime", target) ? target : "UTC";
    const char *in_database = strstr(name, "zoneinfo/");
    name = in_database ? in_database + strlen("zoneinfo/") : name;
    return format_text("%s", strcmp(name, "Etc/UTC") == 0 ? "UTC" : name);
}

/* Such as EST5EDT,M3.2.0,M11.1.0. "UTC+2" is no such rule here: POSIX reads it as two hours west. */
static bool is_posix_rule(struct slice name)
{
    size_t letters = 0;
    if (slice_has(name, '<'))
        return true;
    while (letters < name.length && is_letter(name.data[letters]))
        letters++;
    struct slice abbreviation = {name.data, letters};
    struct slice rest = slice_after(name, letters);
    int64_t hours = 0;
    (void)(take_char(&rest, '-') || take_char(&rest, '+'));
    return letters >= 3 && take_number(&rest, &hours) &&
           (hours == 0 || !(slice_is(abbreviation, "UTC") || slice_is(abbreviation, "GMT")));
}

bool zone_check(const char *name, struct error *error)
{
    const char *folder = getenv("TZDIR");
    char *path = *name == '/' ? format_text("%s", name)
                              : format_text("%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    struct stat status;
    bool listed = stat(path, &status) == 0 && S_ISREG(status.st_mode) && !strchr(name, '.');
    free(path);
    if (strlen(name) < sizeof in_use && (listed || strcmp(name, "UTC") == 0 || is_posix_rule(slice_of(name))))
        return true;
    return fail(error, "unknown time zone '%s'; use a name from the tzdata package, such as UTC or Europe/Berlin",
                name);
}

static void switch_to(const char *name)
{
    setenv("TZ", name, 1);
    tzset();
}

void zone_use(const char *name)
{
    snprintf(in_use, sizeof in_use, "%s", name);
    switch_to(in_use);
    generation++;
}

const char *zone_in_use(void)
{
    return in_use;
}

unsigned zone_generation(void)
{
    return generation;
}

struct zone *zone_load(const char *name)
{
    struct zone *zone = allocate(1, sizeof *zone);
    switch_to(name);
    int64_t offset = zone->spans[zone->count++].offset = zone_offset(NULL, FIRST_SAMPLE);
    for (int64_t sample = FIRST_SAMPLE + SAMPLE_STEP; sample < LAST_SAMPLE; sample += SAMPLE_STEP) {
        if (zone_offset(NULL, sample) == offset)
            continue;
        int64_t before = sample - SAMPLE_STEP, after = sample;
        while (after - before > 1) {
            int64_t middle = (before + after) / 2;
            *(zone_offset(NULL, middle) == offset ? &before : &after) = middle;
        }
        zone->spans[zone->count].from = after;
        offset = zone->spans[zone->count++].offset = zone_offset(NULL, sample);
    }
    switch_to(in_use);
    return zone;
}

int64_t zone_offset(const struct zone *zone, int64_t time)
{
    if (!zone) {
        struct tm local;
        return localtime_r(&(time_t){time}, &local) ? local.tm_gmtoff : 0;
    }
    size_t low = 0, high = zone->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(zone->spans[middle].from <= time ? &low : &high) = middle;
    }
    return zone->spans[low].offset;
}

struct instants zone_instants(const struct zone *zone, int64_t local)
{
    int64_t before = zone_offset(zone, local - DAY), after = zone_offset(zone, local + DAY);
    bool before_fits = before == after || zone_offset(zone, local - before) == before;
    bool after_fits = before != after && zone_offset(zone, local - after) == after;
    return (struct instants){local - (after_fits && !before_fits ? after : before),
                             local - (after_fits ? after : before)};
}
