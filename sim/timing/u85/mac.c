// The MAC array. Each element of a micro-block has eight multipliers, which take eight channels or eight taps a cycle.
#include "sim/timing/u85/units.h"

enum { MULTIPLIERS = 8, PASS_CHANNELS = 16, GROUP_TAPS = 5, DEPTHWISE_TAPS = 10 };

// The array skips the taps that pad a round, but a round of fewer cycles than this waits for its accumulators.
enum { LEAST_ROUND_CYCLES = 4 };

static Extent micro_block_of(const NpuConfig *npu, const Operation *operation) {
    int height = operation->u85.micro_height, width = operation->u85.micro_width;
    if (height == 0 || width == 0)
        return npu->micro_block;
    return (Extent){height, width, (int32_t)max64(npu->macs / MULTIPLIERS / (height * width), 1)};
}

// 16-bit input takes twice the cycles, and 2:4 sparsity half of them.
static Round product_round(const KernelPlan *plan) {
    const Operation *operation = plan->operation;
    int bytes = operation->ifm.element_bytes, sparsity = operation->u85.sparse_weights ? 2 : 1;
    int lane = MULTIPLIERS * sparsity;
    if (!operation->part_kernel_first) { // it skips the channels that pad a step, a pass at a time
        int step = plan->grid.slice_depth, pass = PASS_CHANNELS * sparsity;
        return (Round){1, step, step, 1, pass, pass * bytes / lane};
    }
    int taps = bytes > 1 || sparsity > 1 ? 2 * GROUP_TAPS : GROUP_TAPS;
    int channels = bytes > 1 && sparsity == 1 ? PASS_CHANNELS / 2 : PASS_CHANNELS, tap_cycles = channels * bytes / lane;
    return (Round){taps,     channels,  taps * channels, (int)divide_up(LEAST_ROUND_CYCLES, tap_cycles),
                   channels, tap_cycles};
}

static int depthwise_slots(const NpuConfig *npu, const Operation *operation) {
    return npu->macs >= 1024 ? 16 : npu->macs == 512 || operation->ifm.element_bytes > 1 ? 12 : DEPTHWISE_TAPS;
}

static Round round_of(const NpuConfig *npu, const KernelPlan *plan) {
    const Operation *operation = plan->operation;
    if (reads_all_channels(operation->kind))
        return product_round(plan);
    int tap_cycles = (int)divide_up(plan->micro_block.depth * operation->ifm.element_bytes, BRICK_DEPTH);
    Round round = {ALL_TAPS, .least_taps = (int)divide_up(LEAST_ROUND_CYCLES, tap_cycles), .tap_cycles = tap_cycles};
    if (operation->kind == OPERATION_DEPTHWISE) {
        round.taps = DEPTHWISE_TAPS;
        round.weights = depthwise_slots(npu, operation);
    }
    return round;
}

void u85_plan_mac(const TimingMachine *machine, KernelPlan *plan) {
    plan->micro_block = micro_block_of(machine->npu, plan->operation);
    plan->round = round_of(machine->npu, plan);
}
