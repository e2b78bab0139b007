// The output unit, one for each core.
#include "sim/timing/u55/units.h"

// How many times an element goes through one of the unit's lanes.
static int lane_passes(const Operation *operation) {
    if (operation->kind == OPERATION_MAX_POOL)
        return 1;
    if (!is_elementwise(operation->kind))
        return operation->arithmetic.accumulator == ACCUMULATOR_INT40 ? 3 : 2;
    if (operation->ifm.element_bytes == 4)
        return is_binary(operation->kind) ? 3 : 2;
    if (operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUB)
        return operation->arithmetic.operand_scaling == SCALE_BOTH_16 ? 4 : 6;
    return operation->kind == OPERATION_MUL ? 3 : 2;
}

// The slowest of the lanes, the activation, and the ports to the SHRAM sets the pace.
void u55_plan_output(const TimingMachine *machine, KernelPlan *plan) {
    const Operation *operation = plan->operation;
    // Accumulators and input lie in words of eight channels, even where the array makes only four at a time.
    plan->output_depth = (int)max64(plan->micro_block.depth, SHRAM_WORD_BYTES);
    plan->output_piece = BANK_BYTES;
    double pass = 1 / parameter(machine, PARAMETER_OUTPUT_LANES);
    double activation = operation->arithmetic.function == FUNCTION_NONE ? smaller(2 * pass, 1)
                                                                        : 1 / parameter(machine, PARAMETER_TABLE_RATE);
    double writing = (double)operation->ofm.element_bytes / SHRAM_WORD_BYTES, reading = 0;
    if (is_elementwise(operation->kind) && operation->ifm.element_bytes == 4)
        reading = (is_binary(operation->kind) ? 8.0 : 4.0) / SHRAM_WORD_BYTES + pass;
    plan->output_cycles_per_element =
        larger(larger(lane_passes(operation) * pass, activation), larger(reading, writing)) /
        cores_of(machine, operation);
}
