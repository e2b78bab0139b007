// The registers that an operation should ignore, and those that a chain may not keep.
#include "common/isa/u85/binding.h"

#include <string.h>

// Vela writes these again around every link, which suggests that the hardware does not keep them.
void u85_forget_registers(const Operation *operation, bool is_issued, RegisterFile *registers) {
    if (!operation->ofm.is_chained && !(is_issued && continues_chain(operation)))
        return;
    if (!is_issued && continues_chain(operation))
        return;
    memset(&registers->is_set[U85_IFM], 0, MAP_REGISTER_COUNT);
    memset(&registers->is_set[U85_IFM2], 0, MAP_REGISTER_COUNT);
    registers->is_set[U85_OFM + MAP_PRECISION] = false;
}

static void copy_unused(RegisterValues *values, int id, int from) {
    if (!values->used[id])
        values->raw[id] = values->raw[from];
    values->used[id] = true;
}

// Vela describes an IFM that is not read as int8, at the addresses of the IFM2 or else of the OFM.
static void describe_unread_ifm(const NpuConfig *npu, const Operation *operation, RegisterValues *values) {
    int from = reads_ifm2(operation) ? U85_IFM2 : U85_OFM;
    set_unused(npu, values, U85_IFM + MAP_PRECISION, true);
    set_unused(npu, values, U85_IFM + MAP_ZERO_POINT, 0);
    for (int id = 0; id < MAP_REGISTER_COUNT; id++)
        if (values->used[from + id])
            copy_unused(values, U85_IFM + id, from + id);
}

void u85_complete_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                            RegisterValues *values) {
    bool swap = is_binary(operation->kind) && operation->arithmetic.swap_operands;
    if (reads_ifm(operation) && operation->kind != OPERATION_NULL_POOL)
        complete_map(npu, registers, swap ? U85_IFM2 : U85_IFM, &operation->ifm, values);
    if (reads_ifm2(operation))
        complete_map(npu, registers, swap ? U85_IFM : U85_IFM2, &operation->ifm2, values);
    if (writes_ofm(operation)) {
        FeatureMap stored = stored_map(&operation->ofm);
        complete_map(npu, registers, U85_OFM, &stored, values);
    }
    if (operation->kind == OPERATION_NULL_POOL)
        describe_unread_ifm(npu, operation, values);
    if (!continues_chain(operation))
        set_unused(npu, values, U85_IFM_DEPTH, operation->ofm.extent.depth);
    set_unused(npu, values, U85_OFM_SCALE, 1);
    set_unused(npu, values, U85_ACTIVATION, 0);
    set_unused(npu, values, U85_ACTIVATION_MIN, INT16_MIN);
    set_unused(npu, values, U85_ACTIVATION_MAX, INT16_MAX);
    if (!is_elementwise(operation->kind))
        return;
    set_unused(npu, values, U85_IFM2_BROADCAST, 0);
    set_unused(npu, values, U85_IFM2_SCALE, 1);
}
