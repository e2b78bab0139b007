#include "common/isa/caution.h"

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
    return broadcasts_output_of(previous, next) ? 0 : blockdep_for_slices(npu, previous, next, LIMIT_EXTENT, NULL);
}

bool loads_beside_table(const NpuConfig *npu, const Operation *running, const Operation *load) {
    return !reserves_table_banks(npu) && load->kind == OPERATION_DMA &&
           load->dma.destination.region == REGION_INTERNAL && is_kernel_operation(running->kind) &&
           running->arithmetic.function == FUNCTION_TABLE;
}

static int64_t register_value(const NpuConfig *npu, const RegisterFile *registers, int id) {
    return field_get(npu, &command_table[id].fields[0], false, registers->raw[id]);
}

// `first` is CMD_IFM, CMD_IFM2 or CMD_OFM.
static bool map_is_stale(const NpuConfig *npu, const RegisterFile *registers, int first, const FeatureMap *map) {
    for (int id = first; id < first + MAP_REGISTER_COUNT && first != CMD_IFM2; id++)
        if (!registers->set_at[id])
            return true;
    if (map->layout == LAYOUT_NHCWB16 && register_value(npu, registers, first + MAP_STRIDE_X) != map->stride_x)
        return true;
    return first != CMD_IFM && (register_value(npu, registers, first + MAP_WIDTH0) > map->extent.width ||
                                register_value(npu, registers, first + MAP_HEIGHT0) > map->extent.height);
}

bool leaves_register_stale(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation) {
    return map_is_stale(npu, registers, CMD_IFM, &operation->ifm) ||
           map_is_stale(npu, registers, CMD_OFM, &operation->ofm) ||
           (reads_ifm2(operation) && map_is_stale(npu, registers, CMD_IFM2, &operation->ifm2));
}
