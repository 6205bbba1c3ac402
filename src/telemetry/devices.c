#include "telemetry/devices.h"

#include "store/runs.h"

#include "base/buffer.h"
#include "slurm/nodes/hostlist.h"
#include "slurm/syntax.h"
#include "telemetry/devices.sql.h"

enum {
    MAX_NAME = 255
};

struct device_by_id {
    int64_t key;
    const struct device *device;
};

static symbol in_lower_case(const char *prefix, struct slice text)
{
    char name[MAX_NAME];
    size_t length = 0;
    for (; prefix[length]; length++)
        name[length] = prefix[length];
    for (size_t i = 0; i < text.length && length < sizeof name; i++)
        name[length++] = (char)(text.data[i] | (is_letter(text.data[i]) ? 0x20 : 0));
    return symbol_of((struct slice){name, length});
}

symbol host_name(struct slice text)
{
    if (take_char(&text, '['))
        return in_lower_case("", take_until(&text, ']'));
    struct slice host = take_until(&text, ':');
    bool is_address = true;
    for (size_t i = 0; i < host.length && is_address; i++)
        is_address = is_digit(host.data[i]) || host.data[i] == '.';
    return in_lower_case("", is_address ? host : take_until(&host, '.'));
}

symbol uuid_name(struct slice text)
{
    static const char form[] = "01234567-89ab-cdef-0123-456789abcdef";
    bool is_uuid = take_word(&text, "GPU-") || (text.length == strlen(form) && text.data[8] == '-');
    return in_lower_case(is_uuid ? "GPU-" : "", text);
}

static void add_host(void *hosts, struct slice host)
{
    *ARRAY_PUSH(((struct host_names *)hosts)->of) = host_name(host);
}

void host_names_expand(struct host_names *hosts, struct slice list)
{
    hosts->of.count = 0;
    if (!hostlist_expand(list, add_host, hosts))
        hosts->of.count = 0;
}

bool host_names_have(const struct host_names *hosts, symbol host)
{
    for (size_t i = 0; i < hosts->of.count; i++)
        if (hosts->of.items[i] == host)
            return true;
    return false;
}

struct job_names job_names_of(const struct job_id *id)
{
    bool has_index = id->leader > 0 && id->leader <= UINT32_MAX && id->index >= 0 && id->index < INT32_MAX;
    int64_t raw = known_or(id->raw, has_index && id->form == ID_COMPONENT ? id->leader + id->index : NO_JOB);
    return (struct job_names){raw <= UINT32_MAX ? raw : NO_JOB,
                              has_index && id->form == ID_ARRAY_TASK ? task_key(id->leader, id->index) : NO_JOB};
}

bool job_name_parse(struct slice text, int64_t *job, int64_t *step)
{
    struct job_id id;
    if (!parse_job_id(text, &id, step))
        return false;
    struct job_names names = job_names_of(&id);
    *job = names.raw ? names.raw : names.task;
    *step = *step >= 0 ? *step : NOT_GIVEN;
    return *job != NO_JOB;
}

symbol gpu_title(symbol host, symbol name)
{
    char *text = format_text("%s%s%s", symbol_text(host), host ? ":" : "", symbol_text(name));
    symbol title = symbol_of(slice_of(text));
    free(text);
    return title;
}

static struct gpu gpu_of(const struct device *device, symbol cluster, int64_t position)
{
    struct gpu gpu = {.host = device->host,
                      .cluster = cluster,
                      .name = device->uuid,
                      .parent = device->uuid,
                      .position = position,
                      .slice = device->slice,
                      .device = device->id};
    char name[MAX_NAME + 2 * NUMBER_WIDTH];
    if (position >= 0)
        gpu.name = gpu.parent = symbol_of(slice_between(name, put_number(name, position)));
    if (device->slice >= 0) {
        snprintf(name, sizeof name, "%s.%" PRId64, symbol_text(gpu.parent), device->slice);
        gpu.name = symbol_of(slice_of(name));
    }
    gpu.title = gpu_title(gpu.host, gpu.name);
    return gpu;
}

/*
 * dcgm-exporter makes its `device` label from NVML's index, not from the device file. So minor numbers that all equal
 * the positions on a host prove nothing, unless the source stated them as such, which it marks with MINOR_STATED.
 */
static void set_minor_numbers(struct gpu *gpus, size_t count)
{
    bool differ = false;
    for (size_t i = 0; i < count; i++)
        for (const struct device *device = gpus[i].devices; device < gpus[i].devices + gpus[i].device_count; device++)
            differ |= device->minor >= 0 && device->minor < MINOR_STATED && device->minor != device->position;
    for (size_t i = 0; i < count; i++) {
        int64_t best = NOT_GIVEN;
        for (const struct device *device = gpus[i].devices; device < gpus[i].devices + gpus[i].device_count; device++)
            if (device->minor >= MINOR_STATED || differ)
                best = larger(best, device->minor);
        gpus[i].minor = best < 0 ? NOT_GIVEN : best % MINOR_STATED;
        gpus[i].minor_is_stated = best >= MINOR_STATED;
    }
}

static void link_devices(struct gpu_inventory *inventory)
{
    struct device *device = inventory->devices.items;
    for (size_t i = 0; i < inventory->gpus.count; i++) {
        struct gpu *gpu = &inventory->gpus.items[i];
        struct gpu_host *host = map_put(&inventory->hosts, &gpu->host);
        host->gpus = host->gpu_count++ ? host->gpus : gpu;
        for (gpu->devices = device; device < gpu->devices + gpu->device_count; device++) {
            device->gpu = gpu;
            ((struct device_by_id *)map_put(&inventory->ids, &device->id))->device = device;
        }
        if (i + 1 == inventory->gpus.count || gpu[1].host != gpu->host)
            set_minor_numbers(gpu + 1 - host->gpu_count, host->gpu_count);
    }
}

void gpu_inventory_load(struct gpu_inventory *inventory, struct store *store)
{
    *inventory = (struct gpu_inventory){.hosts = MAP_OF(struct gpu_host), .ids = MAP_OF(struct device_by_id)};
    struct gpu *last = NULL;
    for (sqlite3_stmt *row = db_query(&store->db, sql_devices, ""); db_next(&store->db, row);) {
        struct device device = {.id = db_integer(row, 0),
                                .uuid = symbol_of(db_bytes(row, 1)),
                                .host = symbol_of(db_bytes(row, 2)),
                                .cluster = symbol_of(db_bytes(row, 3)),
                                .model = symbol_of(db_bytes(row, 4)),
                                .position = db_integer(row, 5),
                                .slice = db_integer(row, 6),
                                .minor = db_integer(row, 7)};
        struct gpu gpu = gpu_of(&device, symbol_of(db_bytes(row, 8)), db_integer(row, 9));
        if (!last || last->host != gpu.host || last->cluster != gpu.cluster || last->name != gpu.name)
            *(last = ARRAY_PUSH(inventory->gpus)) = gpu;
        last->device_count++;
        *ARRAY_PUSH(inventory->devices) = device;
    }
    link_devices(inventory);
}

void gpu_inventory_release(struct gpu_inventory *inventory)
{
    free(inventory->devices.items);
    free(inventory->gpus.items);
    map_release(&inventory->hosts);
    map_release(&inventory->ids);
}

const struct gpu_host *gpu_inventory_host(const struct gpu_inventory *inventory, symbol host)
{
    return map_find(&inventory->hosts, &host);
}

const struct device *gpu_inventory_device(const struct gpu_inventory *inventory, int64_t id)
{
    const struct device_by_id *entry = map_find(&inventory->ids, &id);
    return entry ? entry->device : NULL;
}
