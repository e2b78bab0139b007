// The driver payload: the envelope, COP1 or COP2, that carries a command stream and names its NPU.
#pragma once

#include "common/base/arena.h"
#include "common/target/npu_config.h"

typedef struct {
    const NpuConfig *npu; // NULL if the payload names none, which only COP1 allows
    Bytes commands;       // little-endian words; after reading, they point into the payload
    bool cop2;
    // Only COP2 records these two.
    bool separate_io_regions;
    int64_t cache_bytes;
} Payload;

bool is_payload(Bytes bytes);

// A custom NPU is read from the payload into `arena`.
bool payload_read(Arena *arena, Bytes bytes, Payload *payload, Error *error);

// The commands start on a multiple of 16 bytes. It fails if there are more than the format can count.
bool payload_write(Arena *arena, const Payload *payload, Bytes *bytes, Error *error);

// Fails unless a driver on the `actual` NPU would take a payload built for `compiled_for`, naming both and the fields
// of the configuration word that differ.
bool payload_check_npu(const NpuConfig *compiled_for, const NpuConfig *actual, Error *error);
