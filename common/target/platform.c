#include "common/target/platform.h"

#include "common/base/embedded.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "common/formats/json.h"
#include "common/target/npu_fields.h"

#include <math.h>
#include <unistd.h>

enum {
    FORMAT_VERSION = 1,
    MAX_SIDE_PORTS = 4,
    MAX_OPEN = 1024,
    MAX_LATENCY = 1 << 16,
    MAX_PULSE = 1 << 20,
    MAX_CAP = 1 << 24
};

static const EmbeddedFile built_in[] = {
#include "models/platforms.inc"
};

double port_beat_rate(const PortTiming *port) {
    double period = (double)port->pulse_on + port->pulse_off;
    double share = port->pulse_on == 0 ? 1 : fmin(port->pulse_on, port->bwcap > 0 ? port->bwcap : period) / period;
    return share * fmax(port->count, 1);
}

// The evaluation kit gives the two smallest U85s a slower clock, and memories to match.
static bool is_small_u85(const NpuConfig *npu) {
    return npu->product == PRODUCT_U85 && npu->macs <= 256;
}

static void count_ports(const NpuConfig *npu, Platform *platform) {
    platform->ports[0].count = npu->sram_ports;
    platform->ports[1].count = npu->ext_ports;
}

Platform platform_default(const NpuConfig *npu) {
    static const Platform by_product[PRODUCT_COUNT] = {
        [PRODUCT_U55] = {.clock_mhz = 500,
                         .burst_bytes = 64,
                         .ports = {{8, 8, 0, 32, 32, 3999, 1, 4000, 0}, {2, 0, 0, 64, 0, 320, 80, 50, 0}},
                         .region_port = {[REGION_CONSTANTS] = 1}},
        [PRODUCT_U65] = {.clock_mhz = 1000,
                         .burst_bytes = 128,
                         .ports = {{16, 16, 0, 32, 32, 3999, 1, 4000, 0}, {24, 12, 0, 500, 250, 4000, 1000, 1172, 0}},
                         .region_port = {[REGION_CONSTANTS] = 1, [REGION_ARENA] = 1}},
        [PRODUCT_U85] = {.clock_mhz = 1000,
                         .burst_bytes = 256,
                         .ports = {{8, 8, 0, 32, 32, 3999, 1, 4000, 0}, {0, 32, 0, 500, 250, 4000, 1000, 3750, 0}},
                         .region_port = {[REGION_CONSTANTS] = 1, [REGION_ARENA] = 1}},
    };
    Platform platform = by_product[npu->product];
    if (is_small_u85(npu)) {
        platform.clock_mhz = 500;
        platform.ports[0].rlatency = platform.ports[0].wlatency = 16;
        platform.ports[1] = (PortTiming){24, 12, 0, 250, 125, 4000, 1000, 2344, 0};
    }
    count_ports(npu, &platform);
    platform.name = npu->product == PRODUCT_U85 ? "corstone-320" : "corstone-300";
    platform.description = "Arm's Corstone with the evaluation kit's timing adapters";
    platform.checked = npu->is_custom ? NULL : "cycles and beats from Arm's FVP";
    platform.command_port = 1;
    return platform;
}

static bool read_port(const cJSON *object, PortTiming *port, Error *error) {
    static const char *const keys[] = {"maxr",     "maxw",      "maxrw", "rlatency", "wlatency",
                                       "pulse_on", "pulse_off", "bwcap", "ports"};
    static const int limits[] = {MAX_OPEN, MAX_OPEN, MAX_OPEN, MAX_LATENCY, MAX_LATENCY, MAX_PULSE, MAX_PULSE, MAX_CAP};
    int *const fields[] = {&port->maxr,     &port->maxw,     &port->maxrw,     &port->rlatency,
                           &port->wlatency, &port->pulse_on, &port->pulse_off, &port->bwcap};
    if (!object)
        return true;
    if (!json_check_keys(object, keys, COUNT_OF(keys), error))
        return false;
    for (int i = 0; i < COUNT_OF(fields); i++)
        if (!json_int(json_get(object, keys[i]), 0, limits[i], fields[i], error))
            return false;
    int count = port->count;
    if (!json_int(json_get(object, "ports"), 1, MAX_SIDE_PORTS, &count, error))
        return false;
    port->count = count < port->count ? count : port->count;
    if (port->pulse_on == 0 && (port->pulse_off > 0 || port->bwcap > 0))
        return FAIL(error, "pulse_off and bwcap need a pulse_on above 0: the cap counts beats in each period of "
                           "pulse_on + pulse_off cycles");
    return true;
}

static bool read_port_number(const cJSON *item, uint8_t *port, Error *error) {
    int number = *port;
    if (!json_int(item, 0, PORT_COUNT - 1, &number, error))
        return false;
    *port = number;
    return true;
}

static bool read_region_ports(const cJSON *array, Platform *platform, Error *error) {
    if (!array)
        return true;
    if (!cJSON_IsArray(array) || cJSON_GetArraySize(array) > REGION_COUNT)
        return FAIL(error, "region_ports must list the port, 0 or 1, of up to %d regions", REGION_COUNT);
    for (int i = 0; i < cJSON_GetArraySize(array); i++)
        if (!read_port_number(cJSON_GetArrayItem(array, i), &platform->region_port[i], error))
            return FAIL_IN(error, "region_ports");
    return true;
}

static bool read_parameter_scales(const cJSON *object, Platform *platform, Error *error) {
    const char *names[PARAMETER_COUNT];
    for (int i = 0; i < PARAMETER_COUNT; i++)
        names[i] = parameter_rows[i].name;
    if (!object)
        return true;
    if (!json_check_keys(object, names, PARAMETER_COUNT, error))
        return false;
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        const cJSON *item = json_get(object, names[i]);
        double scale = 1;
        if (!json_real(item, &scale, error))
            return false;
        if (scale < 0.01 || scale > 100)
            return FAIL(error, "%s is %g, but must be a factor from 0.01 to 100", names[i], scale);
        if (item)
            platform->parameter_scales[i] = (float)scale;
    }
    return true;
}

static bool read_clock_and_burst(const cJSON *object, Platform *platform, Error *error) {
    if (!json_real(json_get(object, "clock_mhz"), &platform->clock_mhz, error) ||
        !json_int(json_get(object, "burst_bytes"), 64, 256, &platform->burst_bytes, error))
        return false;
    if (platform->clock_mhz <= 0)
        return FAIL(error, "clock_mhz is %g, but must be above 0", platform->clock_mhz);
    if (platform->burst_bytes & (platform->burst_bytes - 1))
        return FAIL(error, "burst_bytes is %d, but must be 64, 128 or 256", platform->burst_bytes);
    return true;
}

// A section for one product takes all keys but the last six.
static const char *const keys[] = {
    "name", "description",  "checked",      "clock_mhz",        "burst_bytes", "axi0",   "axi1",    "sram",
    "ext",  "region_ports", "command_port", "parameter_scales", "capacity",    "energy", "version", "npu",
    "u55",  "u65",          "u85",          "small_u85"};
enum { SECTION_KEY_COUNT = COUNT_OF(keys) - 6 };

// Each side has the U55's name and the U85's, and either serves any NPU.
static const char *const port_keys[PORT_COUNT][2] = {{"axi0", "sram"}, {"axi1", "ext"}};

static bool read_section(Arena *arena, const cJSON *object, Platform *platform, Error *error) {
    for (int i = 0; i < PORT_COUNT; i++) {
        const char *const *names = port_keys[i], *key = json_get(object, names[0]) ? names[0] : names[1];
        if (json_get(object, names[0]) && json_get(object, names[1]))
            return FAIL(error, "%s and %s are two names for one port; give only one", names[0], names[1]);
        if (!read_port(json_get(object, key), &platform->ports[i], error))
            return FAIL_IN(error, "%s", key);
    }
    if (!read_parameter_scales(json_get(object, "parameter_scales"), platform, error))
        return FAIL_IN(error, "parameter_scales");
    if (!capacity_read(json_get(object, "capacity"), &platform->capacity, error))
        return FAIL_IN(error, "capacity");
    if (!energy_costs_read(json_get(object, "energy"), &platform->energy, error))
        return FAIL_IN(error, "energy");
    return json_string(arena, json_get(object, "name"), &platform->name, error) &&
           json_string(arena, json_get(object, "description"), &platform->description, error) &&
           json_string(arena, json_get(object, "checked"), &platform->checked, error) &&
           read_clock_and_burst(object, platform, error) &&
           read_region_ports(json_get(object, "region_ports"), platform, error) &&
           read_port_number(json_get(object, "command_port"), &platform->command_port, error);
}

static bool read_npu(Arena *arena, const cJSON *item, const NpuConfig **npu, Error *error) {
    const char *name = NULL;
    if (!json_string(arena, item, &name, error))
        return false;
    *npu = name ? npu_config_named(name) : NULL;
    return !name || *npu || FAIL(error, "npu is '%.100s', but must be a name such as ethos-u55-128", name);
}

// A section for another NPU is read too, so that a fault in it shows at once.
static bool read_part(Arena *arena, const cJSON *root, const char *key, bool applies, Platform *platform,
                      Error *error) {
    Platform unused = *platform;
    const cJSON *section = json_get(root, key);
    return !section ||
           (json_check_keys(section, keys, SECTION_KEY_COUNT, error) &&
            read_section(arena, section, applies ? platform : &unused, error)) ||
           FAIL_IN(error, "%s", key);
}

// A file whose only ports are in sections for the other generation would time this NPU with no limits at all.
static bool describes(const cJSON *root, const NpuConfig *npu) {
    bool has_u55 = json_get(root, "u55") || json_get(root, "u65");
    bool has_u85 = json_get(root, "u85") || json_get(root, "small_u85");
    for (int i = 0; i < PORT_COUNT; i++)
        if (json_get(root, port_keys[i][0]) || json_get(root, port_keys[i][1]))
            return true;
    return has_u55 == has_u85 || has_u85 == (npu->product == PRODUCT_U85);
}

static const NpuConfig *first_described(const cJSON *root) {
    const NpuConfig *npu = npu_configs;
    while (!describes(root, npu))
        npu++;
    return npu;
}

static bool read_platform(Arena *arena, const cJSON *root, const NpuConfig *npu, Platform *platform, Error *error) {
    const NpuConfig *own;
    if (!json_check_version(root, FORMAT_VERSION, error) || !json_check_keys(root, keys, COUNT_OF(keys), error) ||
        !read_npu(arena, json_get(root, "npu"), &own, error))
        return false;
    if (!npu && !own && !describes(root, npu_configs))
        own = first_described(root); // the default NPU would not do, so the platform brings one
    npu = npu ? npu : own ? own : npu_configs;
    *platform = platform_default(npu);
    if (!describes(root, npu))
        return FAIL(error, "it describes no ports for the %s; choose a platform such as %s, or an NPU such as %s",
                    npu->name, platform->name, first_described(root)->name);
    platform->npu = own;
    platform->name = platform->description = "";
    platform->checked = NULL;
    memset(platform->ports, 0, sizeof platform->ports);
    count_ports(npu, platform);
    if (!read_section(arena, root, platform, error))
        return false;
    for (Product product = 0; product < PRODUCT_COUNT; product++)
        if (!read_part(arena, root, product_keys[product], product == npu->product, platform, error))
            return false;
    if (!read_part(arena, root, "small_u85", is_small_u85(npu), platform, error))
        return false;
    if (npu->is_custom)
        platform->checked = NULL; // what was measured had a real NPU
    return true;
}

static void drop_prose(cJSON *object) {
    static const char *const prose[] = {"comment", "description", "checked"};
    for (cJSON *item = object->child, *next; item; item = next) {
        next = item->next;
        if (text_index(item->string, prose, COUNT_OF(prose)) >= 0)
            cJSON_Delete(cJSON_DetachItemViaPointer(object, item));
        else if (cJSON_IsObject(item))
            drop_prose(item);
    }
}

bool platform_parse(Arena *arena, Bytes json, const NpuConfig *npu, Platform *platform, Error *error) {
    cJSON *root = json_parse(json, error);
    bool ok = root && read_platform(arena, root, npu, platform, error);
    if (ok) {
        drop_prose(root);
        platform->file_text = json_text(arena, root);
    }
    json_free(root);
    return ok;
}

StringList platform_names(Arena *arena) {
    StringList names = {0};
    for (int i = 0; i < COUNT_OF(built_in); i++)
        PUSH(arena, &names, path_stem(arena, built_in[i].name));
    return names;
}

static bool find_platform(Arena *arena, const char *name, Bytes *json, bool *is_built_in, Error *error) {
    StringList names = platform_names(arena);
    for (int i = 0; i < names.count; i++)
        if (text_same_name(name, names.items[i])) {
            *json = built_in[i].contents;
            *is_built_in = true;
            return true;
        }
    if (path_has_extension(name, ".json") || strchr(name, '/') || access(name, F_OK) == 0)
        return file_read(arena, name, json, error);
    return FAIL(error, "platform '%s' is neither built in nor a file; %s", name,
                text_suggestion(arena, name, names.items, names.count));
}

bool platform_load(Arena *arena, const char *name, const NpuConfig *npu, Platform *platform, Error *error) {
    Bytes json;
    bool is_built_in = false;
    if (!find_platform(arena, name, &json, &is_built_in, error))
        return false;
    if (!platform_parse(arena, json, npu, platform, error))
        return FAIL_IN(error, "%s", name);
    if (is_built_in)
        platform->file_text = NULL;
    if (!*platform->name)
        platform->name = path_stem(arena, name);
    return true;
}
