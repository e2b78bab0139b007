// The input buffer and the accumulators. Each is a ring of a fixed size, which is filled and freed as work goes on.
#include "sim/timing/pipeline/ring.h"
#include "sim/timing/u85/units.h"

enum { INPUT_JOBS = 4 };  // that the input buffer keeps track of, however small they are
enum { MOST_STRIPS = 4 }; // of a block; more would slow the engine and change little

static int32_t strip_size(int32_t block, int32_t whole, int64_t multiple) {
    return (int32_t)round_up(divide_up(min64(block, whole), MOST_STRIPS), multiple);
}

// A convolution uses each weight on the whole block, so it finishes the block by channels. Other operations work down
// a block by rows of micro-blocks.
static void plan_strips(KernelPlan *plan) {
    const Extent block = plan->operation->block, ofm = plan->operation->ofm.extent;
    plan->strip_rows = block.height;
    plan->strip_depth = block.depth;
    if (reads_all_channels(plan->operation->kind))
        plan->strip_depth = strip_size(block.depth, ofm.depth, max64(plan->micro_block.depth, BRICK_DEPTH));
    else if (plan->grid.jobs_per_block == 1)
        plan->strip_rows = strip_size(block.height, ofm.height, plan->micro_block.height);
    plan->input_slots = INPUT_JOBS * (int)divide_up(min64(block.height, ofm.height), plan->strip_rows);
    plan->accumulator_slots = RING_SIZE;
}

void u85_plan_buffers(const TimingMachine *machine, KernelPlan *plan) {
    const NpuConfig *npu = machine->npu;
    const Operation *operation = plan->operation;
    plan_strips(plan);
    plan->input_room = npu->input_buffer_bytes;
    plan->accumulator_room = npu->accumulator_bytes / (operation->arithmetic.accumulator == ACCUMULATOR_INT32 ? 4 : 8);
    plan->pixel_granule = BRICK_DEPTH;
    plan->keeps_rows = plan->stores_single_pixels = true;
    // A block starts with the slices that the one before it ended with, which are still there.
    if (reads_all_channels(operation->kind) && plan->grid.jobs_per_slice == 1) {
        plan->turns_back = plan->grid.slices > 1;
        plan->kept_jobs = (int)min64(plan->grid.slices, INPUT_JOBS);
    }
}

_Static_assert(INPUT_JOBS *MOST_STRIPS <= RING_SIZE, "the ring has a slot for each strip");
