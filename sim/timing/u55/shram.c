// The SHRAM: two input buffers and two accumulator buffers, in the banks that each operation gives them.
#include "sim/timing/u55/units.h"

void u55_plan_shram(KernelPlan *plan) {
    const Operation *operation = plan->operation;
    plan->strip_rows = operation->block.height;
    plan->strip_depth = operation->block.depth;
    plan->input_slots = plan->accumulator_slots = PAIR;
    plan->input_room = plan->accumulator_room = INT64_MAX;
    plan->pixel_granule = SHRAM_WORD_BYTES;
    plan->banks = (BankLayout){operation->u55.ib_end, operation->u55.ab_start};
    // Blocks that differ only in depth read the same input. If that is one or two slices, it stays in the buffers.
    if (reads_all_channels(operation->kind) && plan->grid.jobs_per_slice == 1 && plan->grid.slices <= PAIR)
        plan->kept_jobs = plan->grid.slices;
}
