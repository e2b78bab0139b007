#include "common/isa/dependency.h"

#include "common/base/integers.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"

enum {
    EACH_STREAM = (1 << MAX_STREAMS) - 1,
    PARAMETERS = EACH_STREAM << ACCESS_WEIGHTS | EACH_STREAM << ACCESS_SCALES
};

const char *access_name(Access access) {
    static const char *const names[ACCESS_COUNT] = {
        [ACCESS_IFM] = "IFM",
        [ACCESS_IFM2] = "IFM2",
        [ACCESS_WEIGHTS] = "weights",
        [ACCESS_WEIGHTS + 1] = "weight stream 1",
        [ACCESS_WEIGHTS + 2] = "weight stream 2",
        [ACCESS_WEIGHTS + 3] = "weight stream 3",
        [ACCESS_SCALES] = "scales",
        [ACCESS_SCALES + 1] = "scale stream 1",
        [ACCESS_SCALES + 2] = "scale stream 2",
        [ACCESS_SCALES + 3] = "scale stream 3",
        [ACCESS_DMA_INDICES] = "indices",
        [ACCESS_TABLE] = "table",
        [ACCESS_DMA_SOURCE] = "source",
        [ACCESS_OFM] = "OFM",
        [ACCESS_BUFFERS] = "working buffers",
        [ACCESS_DMA_DESTINATION] = "destination",
    };
    return names[access];
}

static bool uses_table(const Operation *operation) {
    return looks_up_table(&operation->arithmetic);
}

int32_t table_size(const Operation *operation) {
    enum { ENTRIES = 256 };
    const Arithmetic *arithmetic = &operation->arithmetic;
    if (arithmetic->function != FUNCTION_TABLE || clamp_bytes(arithmetic->clip, operation->ofm.element_bytes) == 2)
        return TABLE_AREA_BYTES;
    return ENTRIES * (arithmetic->table_bytes ? arithmetic->table_bytes : operation->ofm.element_bytes);
}

static Span table_span(const NpuConfig *npu, const Operation *operation) {
    int32_t bytes = table_size(operation);
    return (Span){REGION_INTERNAL, table_area(npu).offset + table_offset(operation, bytes), bytes};
}

const Operation *first_link(const Operation *operation) {
    while (continues_chain(operation))
        operation = previous_link(operation);
    return operation;
}

const Operation *last_link(const Operation *operation) {
    while (operation->ofm.is_chained || operation->kind == OPERATION_DMA_WAIT)
        operation++;
    return operation;
}

// Without the weights and scales.
static inline unsigned main_accesses(const Operation *operation) {
    if (operation->kind == OPERATION_DMA) {
        unsigned indices = (unsigned)(operation->dma.indexing != INDEXED_NONE) << ACCESS_DMA_INDICES;
        return operation->dma.source.length > 0 ? 1U << ACCESS_DMA_SOURCE | 1U << ACCESS_DMA_DESTINATION | indices : 0;
    }
    if (!is_kernel_operation(operation->kind))
        return 0;
    return (unsigned)reads_ifm(operation) << ACCESS_IFM | (unsigned)writes_ofm(operation) << ACCESS_OFM |
           1U << ACCESS_BUFFERS | (unsigned)reads_ifm2(operation) << ACCESS_IFM2 |
           (unsigned)uses_table(operation) << ACCESS_TABLE;
}

unsigned accesses_of(const Operation *operation) {
    unsigned set = main_accesses(operation);
    if (!is_kernel_operation(operation->kind))
        return set;
#pragma GCC unroll 4
    for (int stream = 0; stream < MAX_STREAMS; stream++)
        set |= (unsigned)(operation->weights[stream].length > 0) << (ACCESS_WEIGHTS + stream) |
               (unsigned)(operation->scales[stream].length > 0) << (ACCESS_SCALES + stream);
    return set;
}

static Span accessed_stream(const Operation *operation, Access access) {
    bool is_weights = EACH_STREAM << ACCESS_WEIGHTS >> access & 1;
    return is_weights ? operation->weights[access - ACCESS_WEIGHTS] : operation->scales[access - ACCESS_SCALES];
}

int access_region(const Operation *operation, Access access) {
    switch (access) {
    case ACCESS_IFM:
        return operation->ifm.region;
    case ACCESS_IFM2:
        return operation->ifm2.region;
    case ACCESS_OFM:
        return operation->ofm.region;
    case ACCESS_DMA_SOURCE:
        return operation->dma.source.region;
    case ACCESS_DMA_DESTINATION:
        return operation->dma.destination.region;
    case ACCESS_DMA_INDICES:
        return operation->dma.indices.region;
    case ACCESS_TABLE:
    case ACCESS_BUFFERS:
        return REGION_INTERNAL;
    default:
        return accessed_stream(operation, access).region;
    }
}

bool access_footprint(const NpuConfig *npu, const Operation *operation, Access access, Footprint *footprint) {
    if (!(has_bit(PARAMETERS, access) ? is_kernel_operation(operation->kind)
                                      : has_bit((int32_t)main_accesses(operation), access)))
        return false;
    switch (access) {
    case ACCESS_IFM:
        footprint_of_map(footprint, &operation->ifm);
        break;
    case ACCESS_IFM2:
        footprint_of_map(footprint, &operation->ifm2);
        break;
    case ACCESS_TABLE:
        footprint_of_span(footprint, table_span(npu, operation));
        break;
    case ACCESS_OFM:
        footprint_of_written_map(footprint, &operation->ofm);
        break;
    case ACCESS_BUFFERS: {
        int64_t bytes = destroys_tables(npu, operation) ? internal_memory(npu).bytes : table_area(npu).offset;
        footprint_of_span(footprint, (Span){REGION_INTERNAL, 0, bytes});
        break;
    }
    case ACCESS_DMA_SOURCE:
    case ACCESS_DMA_DESTINATION:
        footprint_of_transfer(footprint, &operation->dma, access == ACCESS_DMA_DESTINATION);
        break;
    case ACCESS_DMA_INDICES:
        footprint_of_indices(footprint, &operation->dma);
        break;
    default:
        footprint_of_span(footprint, accessed_stream(operation, access));
    }
    return footprint->count > 0;
}

// The rules for waits are inlined twice: for known operations, and for those whose footprints are still to be found.
#define FOR_EITHER static inline __attribute__((always_inline))

typedef struct {
    const Operation *operation;
    const KnownOperation *known; // or NULL
} Accessor;

// NULL if it makes no such access in this region.
FOR_EITHER const Footprint *footprint_in(const NpuConfig *npu, Accessor accessor, Access access, int region,
                                         Footprint *spare) {
    if (accessor.known)
        return accessor.known->footprints[access];
    return access_region(accessor.operation, access) == region &&
                   access_footprint(npu, accessor.operation, access, spare)
               ? spare
               : NULL;
}

// Tests one access of `a` against a set of accesses of `b`. In the conflict, `earlier` is that of `a`.
FOR_EITHER bool find_conflict(const NpuConfig *npu, Accessor a, Access access, Accessor b, unsigned others,
                              Conflict *conflict) {
    int region = a.known ? 0 : access_region(a.operation, access);
    Footprint spares[2];
    const Footprint *own = NULL;
    others &= b.known ? b.known->accesses : accesses_of(b.operation);
    FOR_EACH_BIT (candidate, others & (access_writes(access) ? ~0U : WRITE_ACCESSES)) {
        const Footprint *other = footprint_in(npu, b, candidate, region, &spares[0]);
        if (!other)
            continue;
        if (!own && !(own = footprint_in(npu, a, access, region, &spares[1])))
            return false;
        if (footprints_may_overlap(own, other) && footprints_overlap(own, other, &conflict->bytes)) {
            *conflict = (Conflict){access, candidate, own->region, conflict->bytes};
            return true;
        }
    }
    return false;
}

FOR_EITHER bool accessor_needs_wait(const NpuConfig *npu, Accessor earlier, Accessor later, Conflict *conflict) {
    // Weights and scales are fetched ahead, and BLOCKDEP does not hold them back.
    bool dma_is_earlier = earlier.operation->kind == OPERATION_DMA;
    if (!dma_is_earlier && later.operation->kind != OPERATION_DMA)
        return find_conflict(npu, earlier, ACCESS_OFM, later, PARAMETERS, conflict);

    Accessor dma = dma_is_earlier ? earlier : later, other = dma_is_earlier ? later : earlier;
    if (!find_conflict(npu, dma, ACCESS_DMA_DESTINATION, other, ~0U, conflict) &&
        !find_conflict(npu, dma, ACCESS_DMA_SOURCE, other, ~0U, conflict) &&
        !(dma.operation->dma.indexing != INDEXED_NONE &&
          find_conflict(npu, dma, ACCESS_DMA_INDICES, other, ~0U, conflict)))
        return false;
    if (!dma_is_earlier)
        *conflict = (Conflict){conflict->later, conflict->earlier, conflict->region, conflict->bytes};
    return true;
}

bool link_needs_wait(const NpuConfig *npu, const Operation *earlier, const Operation *later, Conflict *conflict) {
    return accessor_needs_wait(npu, (Accessor){earlier, NULL}, (Accessor){later, NULL}, conflict);
}

bool known_link_needs_wait(const KnownOperation *earlier, const KnownOperation *later, Conflict *conflict) {
    return accessor_needs_wait(NULL, (Accessor){earlier->operation, earlier}, (Accessor){later->operation, later},
                               conflict);
}

bool needs_wait(const NpuConfig *npu, const Operation *earlier, const Operation *later, Conflict *conflict) {
    Conflict unused;
    for (const Operation *link = earlier; link; link = previous_link(link))
        if (link_needs_wait(npu, link, later, conflict ? conflict : &unused))
            return true;
    return false;
}

// What a slice of a chain's first link makes this link read.
static Box slice_of_link(const Operation *link, Access input, const Operation *first, const JobGrid *grid, int slice) {
    if (link == first && input == ACCESS_IFM)
        return slice_input(link, grid, slice);
    Job job = job_at(first, grid, (int64_t)slice * grid->jobs_per_slice);
    return input == ACCESS_IFM ? box_input(link, job.block) : job_input2(link, &job);
}

// What BLOCKDEP keeps apart: the last blocks that one operation writes, newest first, and the first slices that the
// next reads as one input.
typedef struct Handover {
    int block_count, slice_count;
    const Footprint *blocks[MAX_BLOCKDEP], *slices[MAX_BLOCKDEP];
} Handover;

// Lists as many as matter to `blockdep`. The footprints go in `room`.
static void list_handover(const Operation *previous, const Operation *next, Access input, int32_t slice_depth,
                          int blockdep, Handover *handover, Footprint room[2][MAX_BLOCKDEP]) {
    const Operation *first = first_link(next);
    JobGrid producer = job_grid(previous), consumer = job_grid_sliced(first, slice_depth);
    handover->block_count = (int)min64(blockdep, producer.block_count);
    handover->slice_count = (int)min64(blockdep, consumer.block_count * consumer.slices);
    for (int j = 0; j < handover->block_count; j++) {
        footprint_of_write(&room[0][j], &previous->ofm, block_at(previous, &producer, producer.block_count - 1 - j));
        handover->blocks[j] = &room[0][j];
    }
    for (int i = 0; i < handover->slice_count; i++) {
        footprint_of_box(&room[1][i], input == ACCESS_IFM ? &next->ifm : &next->ifm2,
                         slice_of_link(next, input, first, &consumer, i));
        handover->slices[i] = &room[1][i];
    }
}

// Lowers `blockdep` until none of the slices reads a block that may be unwritten.
static int blockdep_for_handover(const Handover *handover, Access input, int blockdep, Conflict *conflict) {
    for (int i = 0; i < handover->slice_count; i++)
        for (int j = 0; j < handover->block_count && i + j < blockdep; j++) {
            const Footprint *written = handover->blocks[j], *read = handover->slices[i];
            if (footprints_may_overlap(written, read) && footprints_overlap(written, read, &conflict->bytes)) {
                *conflict = (Conflict){ACCESS_OFM, input, read->region, conflict->bytes};
                blockdep = i + j;
            }
        }
    return blockdep;
}

static int blockdep_for_input(const Operation *previous, const Operation *next, Access input, int32_t slice_depth,
                              int blockdep, Conflict *conflict) {
    const FeatureMap *map = input == ACCESS_IFM ? &next->ifm : &next->ifm2;
    if (blockdep == 0 || map_storage(map) != STORAGE_MEMORY || !writes_ofm(previous) ||
        map->region != previous->ofm.region)
        return blockdep;
    Footprint read, written, room[2][MAX_BLOCKDEP];
    footprint_of_map(&read, map);
    footprint_of_written_map(&written, &previous->ofm);
    if (!footprints_may_overlap(&read, &written))
        return blockdep;
    Handover handover;
    list_handover(previous, next, input, slice_depth, blockdep, &handover, room);
    return blockdep_for_handover(&handover, input, blockdep, conflict);
}

static bool destroys_table_of(const NpuConfig *npu, const Operation *previous, const Operation *next,
                              Conflict *conflict) {
    if (!uses_table(previous) || !destroys_tables(npu, next))
        return false;
    Span table = table_span(npu, previous);
    *conflict = (Conflict){ACCESS_TABLE, ACCESS_BUFFERS, REGION_INTERNAL, {table.offset, table.offset + table.length}};
    return true;
}

static int32_t slice_depth_of(const Operation *operation) {
    return job_grid(first_link(operation)).slice_depth;
}

int largest_blockdep(const NpuConfig *npu, const Operation *previous, const Operation *next, Conflict *conflict) {
    return blockdep_for_slices(npu, previous, next, slice_depth_of(next), conflict);
}

int blockdep_for_slices(const NpuConfig *npu, const Operation *previous, const Operation *next, int32_t slice_depth,
                        Conflict *conflict) {
    Conflict unused;
    conflict = conflict ? conflict : &unused;
    if (destroys_table_of(npu, previous, next, conflict))
        return 0;
    int blockdep = blockdep_for_input(previous, next, ACCESS_IFM, slice_depth, limits_of(npu)->blockdep, conflict);
    return reads_ifm2(next) ? blockdep_for_input(previous, next, ACCESS_IFM2, slice_depth, blockdep, conflict)
                            : blockdep;
}

static Handover *keep_handover(Arena *arena, const Operation *previous, const Operation *next, Access input,
                               int blockdep) {
    Handover *handover = NEW(arena, Handover);
    Footprint room[2][MAX_BLOCKDEP];
    list_handover(previous, next, input, slice_depth_of(next), blockdep, handover, room);
    for (int j = 0; j < handover->block_count; j++)
        handover->blocks[j] = footprint_keep(arena, handover->blocks[j]);
    for (int i = 0; i < handover->slice_count; i++)
        handover->slices[i] = footprint_keep(arena, handover->slices[i]);
    return handover;
}

int known_blockdep(Arena *arena, const NpuConfig *npu, const KnownOperation *previous, KnownOperation *next,
                   Conflict *conflict) {
    if (destroys_table_of(npu, previous->operation, next->operation, conflict))
        return 0;
    const int most = (int)min64(next->operation->blockdep, limits_of(npu)->blockdep);
    const Footprint *written = previous->footprints[ACCESS_OFM];
    int blockdep = most;
    for (Access input = ACCESS_IFM; written && input <= ACCESS_IFM2; input++) {
        if (!next->footprints[input] || !footprints_may_overlap(next->footprints[input], written))
            continue;
        if (!next->handovers[input])
            next->handovers[input] = keep_handover(arena, previous->operation, next->operation, input, most);
        blockdep = blockdep_for_handover(next->handovers[input], input, blockdep, conflict);
    }
    return blockdep;
}

int in_flight_beside(const NpuConfig *npu, const InFlight *flight, int queue, const Operation *next) {
    int depth = queue == QUEUE_KERNELS ? limits_of(npu)->kernels_in_flight : npu->dmas_in_flight;
    return min64(flight->count[queue], depth - (queue_of(next) == queue));
}

void in_flight_issue(const NpuConfig *npu, InFlight *flight, const Operation *operation) {
    if (operation->kind == OPERATION_KERNEL_WAIT || operation->kind == OPERATION_DMA_WAIT) {
        int queue = operation->kind == OPERATION_KERNEL_WAIT ? QUEUE_KERNELS : QUEUE_DMAS;
        flight->count[queue] = min64(flight->count[queue], operation->parameter);
    } else if (is_queued(operation->kind) && !operation->ofm.is_chained) {
        int queue = queue_of(operation);
        flight->count[queue] = in_flight_beside(npu, flight, queue, operation) + 1;
        for (int age = QUEUE_DEPTH - 1; age > 0; age--)
            flight->operations[queue][age] = flight->operations[queue][age - 1];
        flight->operations[queue][0] = operation;
    }
}
