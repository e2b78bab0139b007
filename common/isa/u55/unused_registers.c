// The registers that an operation should ignore: how the compiler fills them, and whether a stream has.
#include "common/isa/u55/binding.h"

void u55_complete_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                            RegisterValues *values) {
    complete_map(npu, registers, CMD_IFM, &operation->ifm, values);
    if (reads_ifm2(operation))
        complete_map(npu, registers, CMD_IFM2, &operation->ifm2, values);
    complete_map(npu, registers, CMD_OFM, &operation->ofm, values);
    // A 32-bit output has no zero point or clamp, and Regor writes these.
    set_unused(npu, values, CMD_OFM + MAP_ZERO_POINT, 0);
    set_unused(npu, values, CMD_ACTIVATION_MIN, INT16_MIN);
    set_unused(npu, values, CMD_ACTIVATION_MAX, INT16_MAX);
}

static int64_t register_value(const NpuConfig *npu, const RegisterFile *registers, int id) {
    return field_get(npu, &u55_command_table[id].fields[0], false, registers->raw[id]);
}

// `first` is CMD_IFM, CMD_IFM2 or CMD_OFM.
static bool map_is_stale(const NpuConfig *npu, const RegisterFile *registers, int first, const FeatureMap *map) {
    for (int id = first; id < first + MAP_REGISTER_COUNT && first != CMD_IFM2; id++)
        if (!registers->is_set[id])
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
