// What operations compute. Each one runs to completion on plain memory; when it does so is the timing engine's matter.
#pragma once

#include "common/isa/buffers.h"

typedef struct {
    uint8_t *data; // NULL, with size 0, if the region is not mapped
    size_t size;
    bool read_only;
} Region;

// All the state that values depend on: to go back in time, restore the writable regions and the tables.
// Chain buffers and kept accumulators lie in the Datapath, so go back only to the first operation of a chain or a sum.
typedef struct {
    Region regions[REGION_COUNT];
    uint8_t tables[TABLE_AREA_BYTES];
} Memory;

// Every choice gives the same bytes. KERNELS_PLAIN is the obvious loop that the others are tested against.
// KERNELS_BEST is the last that the host can run.
typedef enum {
    KERNELS_BEST,
    KERNELS_PLAIN,
    KERNELS_PORTABLE,
    KERNELS_AVX2,
    KERNELS_AVX512,
    KERNELS_NEON,
    KERNELS_DOTPROD,
    KERNELS_COUNT
} KernelChoice;

const char *kernels_name(KernelChoice choice); // as --kernels spells it
bool kernels_available(KernelChoice choice);   // on this host

// Scratch memory and a cache of decoded weights, which is keyed by the streams' bytes and so is never stale. Keep one
// for as long as a model is run again, on any Memory. It serves one thread at a time.
typedef struct Datapath Datapath;

// `choice` must be available.
Datapath *datapath_create(const NpuConfig *npu, KernelChoice choice);
void datapath_destroy(Datapath *datapath);

// Runs a kernel operation or a DMA; other operations do nothing. Only the OFM's own elements are written, never the
// unused channels of a last brick. `*overflowed` is set if a sum did not fit the accumulator, and else left alone.
//
// An ERROR_CHECK, before anything is written, reports an access outside a region, a write to a read-only one, or a
// weight or scale stream that is damaged or too short, or an index out of range. A division by zero is one too, after
// the OFM is written. The caller adds which operation it was.
bool datapath_run(Datapath *datapath, const Operation *operation, Memory *memory, bool *overflowed, Error *error);

// Where the plan of an operation that runs again and again is kept. It starts zeroed.
typedef struct {
    struct Task *task;
    uint32_t epoch;
    bool has_run;
} KeptPlan;

// The same as datapath_run, but from the second time on it keeps what follows from the registers and the weights. So
// each call with this `kept` must be for the same datapath, operation and memory, whose read-only regions never change.
bool datapath_run_kept(Datapath *datapath, const Operation *operation, KeptPlan *kept, Memory *memory, bool *overflowed,
                       Error *error);

// The same as datapath_run for one box of a kernel operation's OFM, such as a block. The box is clipped to the OFM. A
// link of a chain must run whole.
bool datapath_run_box(Datapath *datapath, const Operation *operation, Box box, Memory *memory, bool *overflowed,
                      Error *error);

// For showing an operation. Its weights are OHWI (depthwise ones have one input), with one scale for each channel.
bool datapath_read_weights(Arena *arena, const NpuConfig *npu, const Operation *operation, const Memory *memory,
                           int16_t **weights, Error *error);
bool datapath_read_scales(Arena *arena, const Operation *operation, const Memory *memory, ChannelScale **scales,
                          Error *error);

// An element as it is stored, with its zero point. False if it lies outside its region.
bool datapath_read_element(const FeatureMap *map, const Memory *memory, int32_t y, int32_t x, int32_t c,
                           int32_t *value);
