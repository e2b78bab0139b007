#include "common/isa/caution.h"

#include "common/isa/generation.h"
#include "common/isa/jobs.h"

static bool is_broadcast(Extent operand, Extent output) {
    return operand.height < output.height || operand.width < output.width || operand.depth < output.depth;
}

static bool meets_output_of(const Operation *previous, const FeatureMap *input) {
    Footprint written, read;
    footprint_of_write(&written, &previous->ofm, whole_box(&previous->ofm));
    footprint_of_write(&read, input, whole_box(input)); // whole bricks, as they may be fetched
    return footprints_overlap(&written, &read, NULL);
}

bool reads_rearranged_output_of(const Operation *previous, const Operation *next) {
    return writes_ofm(previous) && previous->ofm.arrangement != STORE_AS_COMPUTED &&
           ((reads_ifm(next) && meets_output_of(previous, &next->ifm)) ||
            (reads_ifm2(next) && meets_output_of(previous, &next->ifm2)));
}

bool broadcasts_output_of(const Operation *previous, const Operation *next) {
    return reads_ifm2(next) && writes_ofm(previous) && next->ifm2.region == previous->ofm.region &&
           is_broadcast(next->ifm2.extent, next->ofm.extent) && meets_output_of(previous, &next->ifm2);
}

// Vela's two cores cut a block into jobs at different depths of the IFM, and Arm's patent does not cut it at all. The
// larger a job, the sooner it reaches unwritten data, so whole blocks cover every reading.
int cautious_blockdep(const NpuConfig *npu, const Operation *previous, const Operation *next) {
    return broadcasts_output_of(previous, next) || reads_rearranged_output_of(previous, next)
               ? 0
               : blockdep_for_slices(npu, previous, next, limits_of(npu)->extent, NULL);
}

bool loads_beside_table(const NpuConfig *npu, const Operation *running, const Operation *load) {
    return load->kind == OPERATION_DMA && load->dma.destination.region == REGION_INTERNAL &&
           is_kernel_operation(running->kind) && running->arithmetic.function == FUNCTION_TABLE &&
           internal_memory(npu).tables_are_shared;
}

const Operation *previous_kernel(const StreamPoint *point) {
    return point->flight.count[QUEUE_KERNELS] > 0 ? point->flight.operations[QUEUE_KERNELS][0] : NULL;
}

bool starts_with_blockdep(const StreamPoint *point) {
    return !point->has_started && point->next->blockdep > 0;
}

bool runs_backwards(const FeatureMap *map) {
    return (map->extent.height > 1 && map->stride_y < 0) || (map->extent.width > 1 && map->stride_x < 0) ||
           (map->extent.depth > BRICK_DEPTH && map->stride_c < 0);
}

bool reads_backwards(const StreamPoint *point) {
    return runs_backwards(&point->next->ifm) || (reads_ifm2(point->next) && runs_backwards(&point->next->ifm2));
}
