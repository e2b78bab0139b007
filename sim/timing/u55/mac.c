// The MAC array.
#include "sim/timing/u55/units.h"

// One micro-block takes this long for one round: a tap of 32 channels, or 4 taps of 8 channels, or 4 depthwise taps.
enum { ROUND_CYCLES = 4, TAPS_PER_ROUND = 4, CHANNELS_PER_GROUP = 8 };

static Round round_of(const NpuConfig *npu, const KernelPlan *plan) {
    const Operation *operation = plan->operation;
    bool is_wide = operation->ifm.element_bytes > 1;
    if (operation->kind == OPERATION_DEPTHWISE)
        return (Round){TAPS_PER_ROUND, 0, TAPS_PER_ROUND, .least_taps = TAPS_PER_ROUND, .tap_cycles = 1 << is_wide};
    if (!reads_all_channels(operation->kind))
        return (Round){ALL_TAPS, .least_taps = ROUND_CYCLES,
                       .tap_cycles = 1 << (is_wide && npu->micro_block.depth > 4)};
    int taps = operation->part_kernel_first ? TAPS_PER_ROUND >> is_wide : 1;
    int channels = operation->part_kernel_first ? CHANNELS_PER_GROUP : plan->grid.slice_depth;
    return (Round){taps, channels, taps * channels, taps, channels, ROUND_CYCLES / taps};
}

void u55_plan_mac(const TimingMachine *machine, KernelPlan *plan) {
    const Operation *operation = plan->operation;
    Extent micro = machine->npu->micro_block;
    // With one row of output, the array lays its micro-block out in a line.
    if (micro.height == 2 && operation->ofm.extent.height == 1 && operation->ofm.extent.width % 2 == 0 &&
        operation->arithmetic.y.taps == 1)
        micro = (Extent){1, micro.height * micro.width, micro.depth};
    micro.depth *= cores_of(machine, operation);
    plan->micro_block = micro;
    plan->round = round_of(machine->npu, plan);
}
