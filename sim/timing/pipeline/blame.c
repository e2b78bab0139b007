// Charges each cycle to one operation and one cause. Nothing here affects time.
#include "sim/timing/pipeline/units.h"

// Follows the waits from the first unit that still has work on this, the oldest, operation.
static Cause kernel_cause(const Pipeline *timing, const QueuedKernel *kernel) {
    if (timing->core.now < kernel->ready)
        return CAUSE_CONTROL;
    if (kernel->left_accumulators)
        return CAUSE_OFM_WRITE;
    if (!kernel->left_input_buffers && kernel->plan.uses_array) {
        Cause cause = timing->core.units[UNIT_MAC].cause;
        if (cause != CAUSE_OUTPUT)
            return cause == CAUSE_IDLE ? CAUSE_IFM_READ : cause;
    }
    Cause cause = timing->core.units[UNIT_OUTPUT].cause;
    if (cause != CAUSE_IDLE)
        return cause;
    return kernel->plan.uses_array ? CAUSE_MAC : CAUSE_IFM_READ;
}

void charge_cycles(Pipeline *timing, int64_t cycles) {
    OperationTiming *record = &timing->control.record;
    Cause cause = timing->core.units[UNIT_CONTROL].cause;
    if (timing->kernels_finished < timing->kernels_issued) {
        QueuedKernel *kernel = kernel_at(timing, timing->kernels_finished);
        record = &kernel->record;
        cause = kernel_cause(timing, kernel);
    } else if (cause == CAUSE_COPY) {
        record = &timing->copy.queue[timing->copy.finished % COPY_QUEUE].record;
    }
    record->cycles += cycles;
    record->by_cause[cause] += cycles;
}
