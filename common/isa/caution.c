#include "common/isa/caution.h"

#include "common/isa/generation.h"
#include "common/isa/jobs.h"

static bool is_broadcast(Extent operand, Extent output) {
    return operand.height < output.height || operand.width < output.width || operand.depth < output.depth;
}

bool broadcasts_output_of(const Operation *previous, const Operation *next) {
    if (!reads_ifm2(next) || next->ifm2.region != previous->ofm.region ||
        !is_broadcast(next->ifm2.extent, next->ofm.extent))
        return false;
    Footprint written, read;
    footprint_of_write(&written, &previous->ofm, whole_box(&previous->ofm));
    footprint_of_write(&read, &next->ifm2, whole_box(&next->ifm2)); // whole bricks, as they may be fetched
    return footprints_overlap(&written, &read, NULL);
}

// Vela's two cores cut a block into jobs at different depths of the IFM, and Arm's patent does not cut it at all. The
// larger a job, the sooner it reaches unwritten data, so whole blocks cover every reading.
int cautious_blockdep(const NpuConfig *npu, const Operation *previous, const Operation *next) {
    return broadcasts_output_of(previous, next)
               ? 0
               : blockdep_for_slices(npu, previous, next, limits_of(npu)->extent, NULL);
}

bool loads_beside_table(const NpuConfig *npu, const Operation *running, const Operation *load) {
    return load->kind == OPERATION_DMA && load->dma.destination.region == REGION_INTERNAL &&
           is_kernel_operation(running->kind) && running->arithmetic.function == FUNCTION_TABLE &&
           internal_memory(npu).tables_are_shared;
}
