#include "common/target/target.h"

#include "common/base/embedded.h"
#include "common/base/file.h"
#include "common/base/integers.h"
#include "common/base/text.h"
#include "common/formats/ini.h"
#include "common/target/npu_file.h"

#include <math.h>

#define BUILT_IN_CONFIG "Arm/vela.ini"

static const EmbeddedFile assets[] = {
#include "common/target/assets.inc"
};

static const char *const memory_names[MEMORY_KIND_COUNT] = {"Sram", "Dram", "OnChipFlash", "OffChipFlash"};
static const char *const port_names[PORT_COUNT] = {"Axi0", "Axi1"};

typedef struct {
    Arena *arena;
    IniFiles files;
    const char *origin; // the files' names
    bool from_user;     // not all of them are built in
    const char *text;   // the sections that have been read, with what they inherit
    Error *error;
} Config;

const char *memory_kind_name(MemoryKind kind) {
    return memory_names[kind];
}

static bool choose_npu(Arena *arena, const char *name, Target *target, Error *error) {
    target->npu = npu_load(arena, name ? name : "ethos-u55-256", error);
    return target->npu;
}

static bool add_file(Config *config, const char *path) {
    Bytes contents = embedded_file(assets, COUNT_OF(assets), "vela.ini")->contents;
    config->origin = config->origin ? arena_printf(config->arena, "%s or %s", config->origin, path) : path;
    config->from_user |= strcmp(path, BUILT_IN_CONFIG) != 0;
    return (strcmp(path, BUILT_IN_CONFIG) == 0 || file_read(config->arena, path, &contents, config->error)) &&
           ini_add(config->arena, &config->files, path, contents, config->error);
}

bool config_sections(Arena *arena, const char *path, StringList *names, Error *error) {
    Config config = {.arena = arena, .error = error};
    *names = (StringList){0};
    if (!add_file(&config, path))
        return false;
    FOR_EACH (section, &config.files.sections)
        if (strcmp(section->name, INI_DEFAULTS) != 0)
            PUSH(arena, names, section->name);
    return true;
}

// `name` starts as what was asked for, if anything, and ends as the section's own.
static bool open_section(Config *config, const char *prefix, const char *option, const char *fallback,
                         const char **name, IniEntries *entries) {
    bool given = *name && strcmp(*name, "internal-default") != 0;
    const char *wanted = given ? *name : fallback;
    const IniSection *section = ini_section(&config->files, arena_printf(config->arena, "%s%s", prefix, wanted));
    if (section) {
        *name = section->name + strlen(prefix);
        config->text = arena_printf(config->arena, "%s[%s]\n", config->text, section->name);
        return ini_entries(config->arena, &config->files, section, entries, config->error);
    }
    StringList names = {0};
    FOR_EACH (other, &config->files.sections)
        if (strncmp(other->name, prefix, strlen(prefix)) == 0)
            PUSH(config->arena, &names, other->name + strlen(prefix));
    return FAIL(config->error, "there is no section [%s%s] in %s%s %s; %s", prefix, wanted, config->origin,
                given ? ", as asked for by" : ", so name another with", option,
                text_suggestion(config->arena, given ? wanted : "", names.items, names.count));
}

static bool refuse_value(Config *config, const IniEntry *entry, const char *advice) {
    return FAIL(config->error, "%s: line %d: %s cannot be '%s'; %s", entry->path, entry->line, entry->key, entry->value,
                *entry->value == '"' || *entry->value == '\'' ? "values have no quotes" : advice);
}

// Gives each key's strongest entry, or NULL.
static bool match_keys(Config *config, const IniEntries *entries, const StringList *keys, const IniEntry **matches) {
    FOR_EACH (item, entries) {
        const IniEntry *entry = *item;
        int index = text_index(entry->key, keys->items, keys->count);
        if (index < 0 && entry->is_default)
            continue;
        if (index < 0)
            return FAIL(config->error, "%s: line %d: unknown key '%s'; %s", entry->path, entry->line, entry->key,
                        text_suggestion(config->arena, entry->key, keys->items, keys->count));
        matches[index] = entry;
    }
    for (int i = 0; i < keys->count; i++)
        if (matches[i])
            config->text = arena_printf(config->arena, "%s%s=%s\n", config->text, matches[i]->key, matches[i]->value);
    return true;
}

static bool read_choice(Config *config, const IniEntry *entry, const char *const *names, int count, int *index) {
    *index = entry ? text_index(entry->value, names, count) : 0;
    return *index >= 0 || refuse_value(config, entry, text_suggestion(config->arena, entry->value, names, count));
}

static bool read_positive(Config *config, const IniEntry *entry, double most, double *value) {
    if (!entry || (text_to_real(entry->value, value) && *value > 0 && *value <= most))
        return true;
    return refuse_value(
        config, entry,
        arena_printf(config->arena, "it must be a number such as 0.5 or 500e6, above 0 and up to %g", most));
}

static bool read_whole(Config *config, const IniEntry *entry, int64_t most, int64_t *value) {
    if (!entry || (text_to_integer(entry->value, value) && *value >= 0 && *value <= most))
        return true;
    return refuse_value(config, entry,
                        arena_printf(config->arena, "it must be a whole number from 0 to %lld", (long long)most));
}

// The keys of a system config: these, then a set of the next for each kind of memory.
enum { KEY_INHERIT, KEY_CLOCK, KEY_PORTS, KEY_MEMORIES = KEY_PORTS + PORT_COUNT };
static const char *const memory_keys[] = {"clock_scale", "burst_length", "read_latency", "write_latency",
                                          "max_reads",   "max_writes",   "ports_used"};

static bool read_memory(Config *config, const IniEntry *const *entries, PortMemory *memory) {
    enum { MOST = 100000 };
    int *wholes[] = {&memory->burst_bytes, &memory->read_latency, &memory->write_latency,
                     &memory->max_reads,   &memory->max_writes,   &memory->ports_used};
    for (int i = 0; i < COUNT_OF(wholes); i++) {
        int64_t value = wholes[i] == &memory->burst_bytes;
        if (!read_whole(config, entries[1 + i], MOST, &value))
            return false;
        *wholes[i] = (int)value;
    }
    memory->clock_scale = 1;
    return read_positive(config, entries[0], MOST, &memory->clock_scale) &&
           (!entries[0] || memory->clock_scale >= 1.0 / MOST ||
            refuse_value(config, entries[0], "the slowest memory that can be timed has 0.00001"));
}

static bool read_system(Config *config, Target *target) {
    StringList keys = {0};
    static const char *const first_keys[KEY_MEMORIES] = {"inherit", "core_clock", "axi0_port", "axi1_port"};
    for (int i = 0; i < KEY_MEMORIES; i++)
        PUSH(config->arena, &keys, first_keys[i]);
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        for (int i = 0; i < COUNT_OF(memory_keys); i++)
            PUSH(config->arena, &keys, arena_printf(config->arena, "%s_%s", memory_names[kind], memory_keys[i]));
    const IniEntry *matches[KEY_MEMORIES + MEMORY_KIND_COUNT * COUNT_OF(memory_keys)] = {0};
    static const char *const fallbacks[PRODUCT_COUNT] = {"Ethos_U55_High_End_Embedded", "Ethos_U65_Client_Server",
                                                         "Ethos_U85_SYS_DRAM_Mid"};
    const char *fallback = fallbacks[target->npu->product];
    IniEntries entries;
    target->core_clock = platform_default(target->npu).clock_mhz * 1e6;
    if (!open_section(config, "System_Config.", "--system-config", fallback, &target->system_config, &entries) ||
        !match_keys(config, &entries, &keys, matches) ||
        !read_positive(config, matches[KEY_CLOCK], 1e12, &target->core_clock))
        return false;
    for (int port = 0, kind; port < PORT_COUNT; port++) {
        if (!read_choice(config, matches[KEY_PORTS + port], memory_names, MEMORY_KIND_COUNT, &kind) ||
            !read_memory(config, &matches[KEY_MEMORIES + kind * COUNT_OF(memory_keys)], &target->memories[port]))
            return false;
        target->memories[port].kind = (MemoryKind)kind;
    }
    return true;
}

static bool read_mode(Config *config, Target *target) {
    const char *names[] = {"const_mem_area", "arena_mem_area", "cache_mem_area", "arena_cache_size", "inherit"};
    const IniEntry *matches[COUNT_OF(names)] = {0};
    const char *fallback = target->npu->product == PRODUCT_U55 ? "Shared_Sram" : "Dedicated_Sram_384KB";
    IniEntries entries;
    if (!open_section(config, "Memory_Mode.", "--memory-mode", fallback, &target->memory_mode, &entries) ||
        !match_keys(config, &entries, &(StringList){.items = names, .count = COUNT_OF(names)}, matches))
        return false;
    target->has_arena_cache_size = matches[3];
    target->arena_cache_size = INT64_C(1) << target->npu->address_bits;
    return read_choice(config, matches[0], port_names, PORT_COUNT, &target->constants_port) &&
           read_choice(config, matches[1], port_names, PORT_COUNT, &target->arena_port) &&
           read_choice(config, matches[2], port_names, PORT_COUNT, &target->cache_port) &&
           read_whole(config, matches[3], target->arena_cache_size, &target->arena_cache_size);
}

static bool check_placement(const Target *target, Error *error) {
    MemoryKind arena = target->memories[target->arena_port].kind, cache = target->memories[target->cache_port].kind;
    if (arena != MEMORY_SRAM && arena != MEMORY_DRAM)
        return FAIL(error,
                    "memory mode %s puts the arena in the %s of system config %s, which cannot be written; choose a "
                    "mode such as Shared_Sram",
                    target->memory_mode, memory_names[arena], target->system_config);
    if (cache != MEMORY_SRAM)
        return FAIL(error, "memory mode %s puts the cache in the %s of system config %s, but it must be in Sram",
                    target->memory_mode, memory_names[cache], target->system_config);
    return true;
}

// The timing adapter caps the beats in a period. It lets a burst finish, so the cap is in whole bursts. The period is
// short, so that a brief run cannot get ahead of the bandwidth, and yet rounding it up costs under 0.4%.
static PortTiming port_timing(const PortMemory *memory, int burst_beats, int ports) {
    enum { LEAST_PERIOD = 256 };
    PortTiming timing = {.maxr = memory->max_reads,
                         .maxw = memory->max_writes,
                         .rlatency = memory->read_latency,
                         .wlatency = memory->write_latency,
                         .count = (int)min64(max64(memory->ports_used, 1), ports)};
    double share = fmin(memory->clock_scale, 1);
    timing.bwcap = (int)round_up((int64_t)ceil(share * LEAST_PERIOD), burst_beats);
    timing.pulse_on = (int)ceil(timing.bwcap / share);
    return timing;
}

// Some of Arm's system configs describe the evaluation kit, whose timing adapters are known more exactly.
static bool is_evaluation_kit(const Target *target, bool built_in) {
    const NpuConfig *npu = target->npu;
    const char *name = npu->product == PRODUCT_U55   ? "Ethos_U55_High_End_Embedded"
                       : npu->product == PRODUCT_U65 ? "Ethos_U65_High_End"
                       : npu->macs == 512            ? "Ethos_U85_SYS_DRAM_Mid"
                       : npu->macs == 2048           ? "Ethos_U85_SYS_DRAM_High"
                                                     : "";
    return built_in && strcmp(target->system_config, name) == 0;
}

static Platform platform_of(Arena *arena, const Target *target, bool built_in) {
    const Platform kit = platform_default(target->npu);
    Platform platform = kit;
    platform.name = target->system_config;
    platform.description =
        arena_printf(arena, "system config %s in memory mode %s", target->system_config, target->memory_mode);
    platform.checked = is_evaluation_kit(target, built_in) ? kit.checked : NULL;
    platform.clock_mhz = target->core_clock / 1e6;
    for (int port = 0; port < PORT_COUNT; port++) {
        static const char *const plain_names[MEMORY_KIND_COUNT] = {"SRAM", "DRAM", "flash", "flash"};
        platform.ports[port] =
            port_timing(&target->memories[port], platform.burst_bytes / target->npu->beat_bytes, kit.ports[port].count);
        platform.memories[port] = plain_names[target->memories[port].kind];
    }
    if (is_evaluation_kit(target, built_in))
        memcpy(platform.ports, kit.ports, sizeof platform.ports);
    // With everything in one memory, a U55's or U65's firmware still fetches constants through the other port.
    int constants_port = target->constants_port;
    if (constants_port == target->arena_port && constants_port == target->cache_port &&
        target->npu->product != PRODUCT_U85) {
        constants_port = !constants_port;
        platform.ports[constants_port] = platform.ports[target->arena_port];
        platform.memories[constants_port] = platform.memories[target->arena_port];
    }
    memset(platform.region_port, target->arena_port, sizeof platform.region_port);
    platform.region_port[REGION_CACHE] = (uint8_t)target->cache_port;
    platform.region_port[REGION_CONSTANTS] = platform.command_port = (uint8_t)constants_port;
    return platform;
}

static bool add_files(Config *config, const StringList *paths) {
    FOR_EACH (path, paths)
        if (!add_file(config, *path))
            return false;
    return paths->count || add_file(config, BUILT_IN_CONFIG);
}

static bool add_recorded(Config *config, const RecordedSections *recorded) {
    if (!recorded->config_text)
        return add_file(config, BUILT_IN_CONFIG);
    config->origin = "the recorded configuration";
    config->from_user = true;
    return ini_add(config->arena, &config->files, config->origin, map_text_key(recorded->config_text), config->error);
}

// A recorded section serves unless another is asked for, or a --config file has one of its name.
static bool keeps_recorded(const Config *given, const TargetOptions *options, const char *prefix, const char *recorded,
                           const char **name) {
    *name = *name ? *name : recorded;
    return text_same_name(*name, recorded) &&
           !(options->config_files.count &&
             ini_section(&given->files, arena_printf(given->arena, "%s%s", prefix, recorded)));
}

// Sets `*built_in` to whether the system config is Arm's own.
static bool read_sections(Arena *arena, const TargetOptions *options, Target *target, bool *built_in, Error *error) {
    const RecordedSections *recorded = options->recorded;
    Config given = {.arena = arena, .text = "", .error = error}, kept = given, *system = &given, *mode = &given;
    if (!add_files(&given, &options->config_files) || (recorded && !add_recorded(&kept, recorded)))
        return false;
    if (recorded && keeps_recorded(&given, options, "System_Config.", recorded->system_config, &target->system_config))
        system = &kept;
    if (recorded && keeps_recorded(&given, options, "Memory_Mode.", recorded->memory_mode, &target->memory_mode))
        mode = &kept;
    if (!read_system(system, target) || !read_mode(mode, target))
        return false;
    *built_in = !system->from_user;
    if (system->from_user || mode->from_user)
        target->config_text = arena_printf(arena, "%s%s", given.text, kept.text);
    return true;
}

bool target_resolve(Arena *arena, const TargetOptions *options, Target *target, Error *error) {
    *target = (Target){.system_config = options->system_config, .memory_mode = options->memory_mode};
    bool built_in;
    if (!choose_npu(arena, options->accelerator, target, error) ||
        !read_sections(arena, options, target, &built_in, error) || !check_placement(target, error))
        return false;
    if (options->has_arena_cache_size) {
        int64_t most = INT64_C(1) << target->npu->address_bits;
        if (options->arena_cache_size < 0 || options->arena_cache_size > most)
            return FAIL(error, "--arena-cache-size must be from 0 to %lld for the %s", (long long)most,
                        target->npu->name);
        target->has_arena_cache_size = true;
        target->arena_cache_size = options->arena_cache_size;
    }
    target->dedicated_cache = target->cache_port != target->arena_port;
    target->platform = platform_of(arena, target, built_in);
    return true;
}
