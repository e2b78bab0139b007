// Where one inference's cycles go, by layer.
#pragma once

#include "compiler/report/table.h"
#include "sim/analysis/liveness.h"
#include "sim/simulator.h"

// What sets the pace. Each cycle has one.
typedef enum {
    BOUND_MAC,
    BOUND_DECODER,
    BOUND_OUTPUT,
    BOUND_CONTROL,
    BOUND_PORTS, // two for each port: use port_bound()
    BOUND_COUNT = BOUND_PORTS + 2 * PORT_COUNT,
} Bound;

static inline Bound port_bound(int port, bool by_latency) {
    return BOUND_PORTS + 2 * port + by_latency;
}

typedef struct {
    int64_t cycles, by_bound[BOUND_COUNT];
    int64_t dma_wait; // of `cycles`, those with nothing to do but wait for a DMA
    int64_t macs;
    int64_t mac_busy;      // cycles that the MAC array worked on it, some of them while an earlier layer was finishing
    int64_t padding_macs;  // done on channels that only fill up the MAC array's groups
    int64_t padding_bytes; // written to the unused channels of bricks
    int64_t written_bytes; // OFMs, with that padding
    int64_t read_bytes[PORT_COUNT], write_bytes[PORT_COUNT];
    int64_t live_sram; // the most while it runs
    int padded_depth;  // the channel count that wastes the most; 0 if there is none
    int padded_to;
    int64_t called_cycles; // of `cycles`, those in subgraphs that an IF or a WHILE ran, which have no bound
} Cost;

// How busy a unit is over time, from 0 to 1, in equal slots.
enum { LANE_MAC, LANE_DECODER, LANE_OUTPUT, LANE_PORTS, LANE_COUNT = LANE_PORTS + PORT_COUNT, LANE_SLOTS = 1024 };

typedef struct {
    const Image *compiled;
    const Platform *platform;
    Layers layers;
    Liveness liveness;
    TimingCounters counters;
    Findings findings;
    Cost *costs; // for each layer
    Cost total;
    int64_t *step_cycles; // the cycles charged to the steps before each, and then the total
    double lanes[LANE_COUNT][LANE_SLOTS];
    const char *sram_advice; // for the verdict, from whoever has compiled with more SRAM; or NULL
    const char *npu_advice;  // likewise, for a larger NPU
    bool larger_npu_is_no_faster;
} Profile;

// Times and checks the model, without values. It fails as simulator_run does.
Profile *profile_create(Arena *arena, const Image *compiled, const Platform *platform, Error *error);

const char *profile_port_name(const Profile *profile, int port); // "SRAM", "flash"
const char *profile_bound_name(Arena *arena, const Profile *profile, Bound bound);
Bound profile_main_bound(const Cost *cost);

// From 0 to 1: its MACs against what the NPU could do in its cycles, or in those that the array spent on it if more.
double profile_mac_use(const Profile *profile, const Cost *cost);

// A row for each layer.
Table profile_table(Arena *arena, const Profile *profile);

// The same columns, in one row.
void profile_add_total(Table *table, const Profile *profile);

// A row for each bound, with the cycles that it accounts for.
Table profile_bounds_table(Arena *arena, const Profile *profile);

// Whether that takes enough of the time for the verdict to name it.
bool profile_waits_for_external_memory(const Profile *profile);

// What the figures mean, in a few sentences.
StringList profile_verdict(Arena *arena, const Profile *profile);
