/* Time zones. The process runs in the site's zone; a file may be read in another. */
#pragma once

#include "base/error.h"

/* Another zone's offsets from UTC. NULL stands for the site's zone. */
struct zone;

/* The name of the machine's zone. The caller frees it. */
char *zone_of_machine(void);

/* Fails for a name that is neither in the zone database nor a POSIX rule. */
bool zone_check(const char *name, struct error *error);

/* Makes it the site's zone. No other thread may be running, here or in zone_load. */
void zone_use(const char *name);
const char *zone_in_use(void);

/* A number that changes whenever the site's zone does, so that caches of days can tell that they are stale. */
unsigned zone_generation(void);

/* The caller frees the result. */
struct zone *zone_load(const char *name);

/* Seconds east of UTC at that instant. */
int64_t zone_offset(const struct zone *zone, int64_t time);

/* The instants that a local time (seconds since 1970 on the wall clock) can mean. They differ in a repeated hour. */
struct instants {
    int64_t first, last;
};

/* A time that the clocks skipped is read with the offset from before the change. */
struct instants zone_instants(const struct zone *zone, int64_t local);
