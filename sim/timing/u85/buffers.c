// The input buffer and the accumulators. Each is a ring of a fixed size, which is filled and freed as work goes on.
#include "sim/timing/pipeline/ring.h"
#include "sim/timing/u85/units.h"

enum { MOST_STRIPS = 4 }; // of a block; more would slow the engine and change little

// A convolution uses each weight on the whole block. Other operations work down a block by rows of micro-blocks.
static int32_t strip_rows(const KernelPlan *plan) {
    const Operation *operation = plan->operation;
    if (reads_all_channels(operation->kind) || plan->grid.jobs_per_block > 1)
        return operation->block.height;
    int64_t rows = min64(operation->block.height, operation->ofm.extent.height);
    return (int32_t)round_up(divide_up(rows, MOST_STRIPS), plan->micro_block.height);
}

void u85_plan_buffers(const TimingMachine *machine, KernelPlan *plan) {
    const NpuConfig *npu = machine->npu;
    const Operation *operation = plan->operation;
    plan->strip_rows = strip_rows(plan);
    plan->input_slots = plan->accumulator_slots = RING_SIZE;
    plan->input_room = npu->input_buffer_bytes;
    plan->accumulator_room = npu->accumulator_bytes / (operation->arithmetic.accumulator == ACCUMULATOR_INT32 ? 4 : 8);
    plan->pixel_granule = BRICK_DEPTH;
    if (reads_all_channels(operation->kind) && plan->grid.jobs_per_slice == 1)
        plan->kept_slices = 1;
}
