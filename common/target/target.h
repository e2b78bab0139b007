// What a network is compiled for: an NPU, the memories on its ports, and what lies in which.
#pragma once

#include "common/base/list.h"
#include "common/target/platform.h"

// The sections that a file was compiled with.
typedef struct {
    const char *system_config, *memory_mode;
    const char *config_text; // as in Target
} RecordedSections;

// Vela's options. Zeroed, they ask for Vela's defaults.
typedef struct {
    const char *accelerator;   // --accelerator-config, as npu_load takes it
    StringList config_files;   // --config, in order; "Arm/vela.ini" is built in
    const char *system_config; // --system-config
    const char *memory_mode;   // --memory-mode
    bool has_arena_cache_size; // --arena-cache-size
    int64_t arena_cache_size;
    const RecordedSections *recorded; // or NULL; they take the place of Vela's defaults
} TargetOptions;

typedef enum { MEMORY_SRAM, MEMORY_DRAM, MEMORY_ON_CHIP_FLASH, MEMORY_OFF_CHIP_FLASH, MEMORY_KIND_COUNT } MemoryKind;

// A memory as a system config describes it.
typedef struct {
    MemoryKind kind;
    double clock_scale; // the share of cycles in which it moves a beat
    int burst_bytes, read_latency, write_latency, max_reads, max_writes, ports_used;
} PortMemory;

typedef struct {
    const NpuConfig *npu;
    const char *system_config, *memory_mode; // the sections' names, after defaults
    const char *config_text;                 // both sections as an .ini file, or NULL if they are built in
    double core_clock;                       // Hz
    PortMemory memories[PORT_COUNT];
    int constants_port, arena_port, cache_port; // all three are the same in a mode such as Sram_Only
    // The cache is an SRAM apart from the arena: region 2, with arena_cache_size as its hard limit. Otherwise there is
    // only the arena, and arena_cache_size is what --optimise Performance may let it grow to.
    bool dedicated_cache;
    bool has_arena_cache_size; // an option or the memory mode gave it; if not, it is the NPU's whole address range
    int64_t arena_cache_size;
    Platform platform; // the timing that follows from all this; --platform replaces it
    bool has_platform; // and it did
} Target;

bool target_resolve(Arena *arena, const TargetOptions *options, Target *target, Error *error);

// If so, the whole compiled file lies there. A platform tells it by giving them the cache's port.
static inline bool target_has_constants_in_sram(const Target *target) {
    const uint8_t *ports = target->platform.region_port;
    return target->memories[target->constants_port].kind == MEMORY_SRAM ||
           ports[REGION_CONSTANTS] == ports[REGION_CACHE];
}

// The names of the sections in one --config file, such as "Memory_Mode.Shared_Sram", in order.
bool config_sections(Arena *arena, const char *path, StringList *names, Error *error);

const char *memory_kind_name(MemoryKind kind); // as in an .ini file: "Sram", "OffChipFlash"
