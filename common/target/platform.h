// The memory system around an NPU, as far as time depends on it. docs/formats.md describes the files.
#pragma once

#include "common/base/list.h"
#include "common/target/resources.h"

// The keys of Arm's timing adapter. 0 means no limit.
typedef struct {
    int maxr, maxw, maxrw;  // open transactions
    int rlatency, wlatency; // cycles
    int pulse_on, pulse_off, bwcap;
    int count; // of ports with such an adapter each, over which addresses are striped; 0 also means one
} PortTiming;

typedef struct {
    const char *name, *description;
    const char *checked;              // against which measurement, or NULL
    const char *file_text;            // the JSON of a user's file without its prose, or NULL if it is built in
    const NpuConfig *npu;             // a chip's own, or NULL
    const char *memories[PORT_COUNT]; // "SRAM", "flash" or "DRAM", if a system config tells
    double clock_mhz;
    int burst_bytes; // a power of two
    PortTiming ports[PORT_COUNT];
    uint8_t region_port[REGION_COUNT], command_port;
    float parameter_scales[PARAMETER_COUNT]; // multiply the NPU's parameters; 0 leaves one alone
    Capacity capacity;
    EnergyCosts energy;
} Platform;

static inline const char *platform_checked_against(const Platform *platform) {
    return platform->checked ? platform->checked : "no measurement";
}

// The most beats that a port moves in a cycle, in a long run.
double port_beat_rate(const PortTiming *port);

// The evaluation kit's defaults for this NPU, which "corstone-300" or "corstone-320" also names.
Platform platform_default(const NpuConfig *npu);

// `name` is that of a built-in platform, or the path of a file. Without `npu`, it is for its own, or else the smallest
// that it describes.
bool platform_load(Arena *arena, const char *name, const NpuConfig *npu, Platform *platform, Error *error);
bool platform_parse(Arena *arena, Bytes json, const NpuConfig *npu, Platform *platform, Error *error);

// The names of the built-in platforms, for platform_load.
StringList platform_names(Arena *arena);
