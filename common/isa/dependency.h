// The rules for what may overlap in time. The hardware detects no hazards, so the compiler obeys these rules and the
// checker holds streams to them.
#pragma once

#include "common/isa/buffers.h"
#include "common/isa/footprint.h"

typedef enum {
    ACCESS_IFM,
    ACCESS_IFM2,
    ACCESS_WEIGHTS, // add the number of the stream to this and the next
    ACCESS_SCALES = ACCESS_WEIGHTS + MAX_STREAMS,
    ACCESS_TABLE = ACCESS_SCALES + MAX_STREAMS,
    ACCESS_DMA_SOURCE,
    ACCESS_DMA_INDICES,
    // Writes
    ACCESS_OFM,
    ACCESS_BUFFERS, // the internal memory that a kernel operation works in
    ACCESS_DMA_DESTINATION,
    ACCESS_COUNT,
} Access;

enum { WRITE_ACCESSES = 1 << ACCESS_OFM | 1 << ACCESS_BUFFERS | 1 << ACCESS_DMA_DESTINATION };

static inline bool access_writes(Access access) {
    return WRITE_ACCESSES >> access & 1;
}

const char *access_name(Access access); // "IFM", "weights"

// The accesses that an operation makes, a bit for each, for FOR_EACH_BIT.
unsigned accesses_of(const Operation *operation);

// The region of an access that the operation makes.
int access_region(const Operation *operation, Access access);

// False if the operation makes no such access.
bool access_footprint(const NpuConfig *npu, const Operation *operation, Access access, Footprint *footprint);

// The size in bytes of the table that a kernel operation looks up in.
int32_t table_size(const Operation *operation);

// For an operation that lies in a stream's list: the link before it in its chain, or NULL; and the chain's first and
// last links, which are the operation itself if it is in none.
static inline const Operation *previous_link(const Operation *operation) {
    if (!continues_chain(operation))
        return NULL;
    do
        operation--;
    while (!is_kernel_operation(operation->kind));
    return operation;
}

const Operation *first_link(const Operation *operation);
const Operation *last_link(const Operation *operation); // only in a stream that was decoded to its end

// Bytes that two operations share and that at least one of them writes.
typedef struct {
    Access earlier, later;
    uint8_t region;
    Interval bytes;
} Conflict;

// Whether `later` must not start until `earlier` has finished. Between two kernel operations this leaves out what
// BLOCKDEP covers and what the pipeline keeps in order. The last link of a chain stands for all of it as `earlier`, and
// each link must be asked about as `later`. `conflict` may be NULL.
bool needs_wait(const NpuConfig *npu, const Operation *earlier, const Operation *later, Conflict *conflict);
// The same for one link of the earlier chain, and with a `conflict`.
bool link_needs_wait(const NpuConfig *npu, const Operation *earlier, const Operation *later, Conflict *conflict);

// The largest BLOCKDEP that `next` may have when it follows `previous`; both are kernel operations with their blocks
// chosen. If that is below the limit, `conflict` (which may be NULL) receives the reason. A chain may have the
// least that any of its links may.
int largest_blockdep(const NpuConfig *npu, const Operation *previous, const Operation *next, Conflict *conflict);
// The same if each slice of a convolution or a sum took `slice_depth` channels.
int blockdep_for_slices(const NpuConfig *npu, const Operation *previous, const Operation *next, int32_t slice_depth,
                        Conflict *conflict);

// For a caller that asks about an operation many times: its footprints, worked out beforehand. An access that can meet
// no write may be left out.
typedef struct {
    const Operation *operation;
    unsigned accesses; // those that have a footprint here
    const Footprint *footprints[ACCESS_COUNT];
    struct Handover *handovers[2]; // from the kernel operation before to each input, once they are needed
} KnownOperation;

// The same as link_needs_wait.
bool known_link_needs_wait(const KnownOperation *earlier, const KnownOperation *later, Conflict *conflict);
// The same as largest_blockdep, but no more than `next` has. It keeps the footprints of blocks and slices in `arena`,
// so `previous` must always be the same for one `next`.
int known_blockdep(Arena *arena, const NpuConfig *npu, const KnownOperation *previous, KnownOperation *next,
                   Conflict *conflict);

// The operations that may still be unfinished at a point in a stream, newest first. Zeroed, it is a stream's start.
enum { QUEUE_KERNELS, QUEUE_DMAS, QUEUE_COUNT };
enum { QUEUE_DEPTH = 4 }; // the most that any NPU has
typedef struct {
    int count[QUEUE_COUNT];
    const Operation *operations[QUEUE_COUNT][QUEUE_DEPTH];
} InFlight;

static inline int queue_of(const Operation *operation) {
    return is_kernel_operation(operation->kind) ? QUEUE_KERNELS : QUEUE_DMAS;
}

// How many of a queue's operations can still be running once `next`, a kernel operation or a DMA, has been issued.
int in_flight_beside(const NpuConfig *npu, const InFlight *flight, int queue, const Operation *next);

// Moves past an operation of any kind, and keeps the pointer. A chain joins the queue with its last link.
void in_flight_issue(const NpuConfig *npu, InFlight *flight, const Operation *operation);
