// Operations and the memory that they run on, built by hand or at random.
#pragma once

#include "common/base/random.h"
#include "sim/datapath/datapath.h"

// Each map has a region to itself, of just the size that it needs, so that a sanitizer sees any stray access.
enum { RIG_STREAMS, RIG_IFM, RIG_IFM2, RIG_OFM };

typedef struct {
    Arena arena;
    const NpuConfig *npu;
    Operation operation;
    Memory memory;
} Rig;

// Dense, signed NHWC maps of zeros, windows of one tap, a global unit scale and an open clamp. After changing a window
// or a depth, call rig_lay_out.
Rig rig_start(OperationKind kind, Extent output, int input_bytes, int output_bytes);
void rig_lay_out(Rig *rig);

// Both are in the order y, x, c.
void rig_write(Rig *rig, const FeatureMap *map, const int32_t *values);
int32_t rig_output(const Rig *rig, int index);

// Encodes OHWI weights and scales for each channel; either may be NULL.
void rig_set_streams(Rig *rig, const int16_t *weights, const ChannelScale *scales);

// Any kind of kernel operation that fits the registers, with any types, layouts, tiles, strides, scales and data.
Rig rig_random(Random *random);
// The same with the kinds, roundings, scales, accumulators and arrangements that only the U85 has.
Rig rig_random_u85(Random *random);
// Gives the OFM a random arrangement, with new addresses.
void rig_rearrange(Random *random, Rig *rig);
