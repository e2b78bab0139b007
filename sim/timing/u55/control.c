// Central control: parses commands, issues operations to the queues, waits, and retires what has finished.
#include "sim/timing/u55/units.h"

enum { WORD_BYTES = 4, USUAL_KERNEL_WORDS = 36, USUAL_COPY_WORDS = 7 };

static int64_t command_bytes(const Operation *operation) {
    if (operation->end_word > 0)
        return (int64_t)(operation->end_word - operation->first_word) * WORD_BYTES;
    if (is_kernel_operation(operation->kind))
        return USUAL_KERNEL_WORDS * WORD_BYTES;
    return operation->kind == OPERATION_DMA ? USUAL_COPY_WORDS * WORD_BYTES : WORD_BYTES;
}

void control_init(U55Timing *timing) {
    int64_t bytes = 0;
    for (int i = 0; i < timing->core.count; i++)
        bytes += command_bytes(&timing->core.operations[i]);
    timing->control.commands = machine_stretch(&timing->core.machine, timing->core.machine.command_port, 0, bytes, 1);
    timing->control.job_queue = (int64_t)(parameter(&timing->core.machine, PARAMETER_JOB_QUEUE) + 0.5);
    if (timing->core.count == 0) {
        timing->core.has_ended = true;
        return;
    }
    timing->control.parsed = delay(&timing->core, PARAMETER_START_CYCLES);
    set_state(&timing->core, UNIT_CONTROL, CAUSE_CONTROL, 0, 0);
    wake(&timing->core, ACTOR_CONTROL, timing->control.parsed);
}

static void retire(U55Timing *timing) {
    while (timing->kernels_finished < timing->kernels_issued) {
        QueuedKernel *kernel = kernel_at(timing, timing->kernels_finished);
        if (!has_come(&timing->core, ACTOR_CONTROL, kernel->done))
            break;
        accounts_finish(&timing->core, kernel->index, &kernel->record);
        timing->kernels_finished++;
    }
    copy_retire(timing);
}

static bool waits_for(U55Timing *timing, Cause cause) {
    set_state(&timing->core, UNIT_CONTROL, cause, min64(timing->control.next, timing->core.count - 1), 0);
    return false;
}

static bool kernels_at_most(U55Timing *timing, int limit) {
    return timing->kernels_issued - timing->kernels_finished <= limit || waits_for(timing, CAUSE_KERNEL);
}

static bool copies_at_most(U55Timing *timing, int limit) {
    return timing->copy.issued - timing->copy.finished <= limit || waits_for(timing, CAUSE_COPY);
}

// Control cuts up one operation at a time, so it takes the next only once the last job is in the queue.
static bool has_queued_all_jobs(U55Timing *timing) {
    return timing->control.jobs - timing->input.released <= timing->control.job_queue ||
           waits_for(timing, CAUSE_KERNEL);
}

static bool may_issue(U55Timing *timing, const Operation *operation) {
    switch (operation->kind) {
    case OPERATION_DMA:
        return copies_at_most(timing, timing->core.machine.npu->dmas_in_flight - 1);
    case OPERATION_DMA_WAIT:
        return copies_at_most(timing, max64(operation->parameter, 0));
    case OPERATION_KERNEL_WAIT:
        return kernels_at_most(timing, max64(operation->parameter, 0));
    case OPERATION_STOP:
        return kernels_at_most(timing, 0) && copies_at_most(timing, 0);
    case OPERATION_IRQ:
    case OPERATION_PMU_MASK:
        return true;
    default:
        return kernels_at_most(timing, LIMIT_KERNELS_IN_FLIGHT - 1) && has_queued_all_jobs(timing);
    }
}

static void issue_kernel(U55Timing *timing, const Operation *operation) {
    const KernelPlan *previous = &kernel_at(timing, timing->kernels_issued - 1)->plan;
    QueuedKernel *kernel = kernel_at(timing, timing->kernels_issued++);
    kernel->plan = machine_plan(&timing->core.machine, operation, previous->weights.end, previous->scales.end);
    timing->control.jobs += min64(kernel->plan.grid.job_count, LARGEST_COUNT);
    kernel->index = timing->control.next;
    kernel->ready = timing->core.now + delay(&timing->core, PARAMETER_KERNEL_SETUP);
    kernel->done = TIMING_FOREVER;
    kernel->blocks_written = 0;
    kernel->left_input_buffers = kernel->left_accumulators = false;
    kernel->record = timing->control.record;
    kernel->record.issue = timing->core.now;
    prefetch_step(timing, CHANNEL_WEIGHTS);
    prefetch_step(timing, CHANNEL_SCALES);
    wake(&timing->core, ACTOR_INPUT, timing->core.now);
}

static void issue(U55Timing *timing, const Operation *operation) {
    if (is_kernel_operation(operation->kind))
        issue_kernel(timing, operation);
    else if (operation->kind == OPERATION_DMA)
        copy_issue(timing, timing->control.next, &timing->control.record);
    else
        accounts_finish(&timing->core, timing->control.next, &timing->control.record);
    timing->control.record = (OperationTiming){0};
    timing->control.next++;
}

static bool start_parsing(U55Timing *timing, const Operation *operation) {
    ControlUnit *control = &timing->control;
    if (!has_come(&timing->core, ACTOR_CONTROL, control->parsed))
        return false;
    int64_t bytes = command_bytes(operation);
    prefetch_up_to(timing, CHANNEL_COMMANDS, timing->streams[CHANNEL_COMMANDS].wanted + bytes);
    int64_t cycles = whole_cycles(parameter(&timing->core.machine, PARAMETER_WORD_CYCLES) * (double)bytes / WORD_BYTES);
    control->parsed = timing->core.now + cycles;
    count_busy(&timing->core, &control->record, UNIT_CONTROL, cycles);
    return true;
}

static bool finish_parsing(U55Timing *timing) {
    if (!has_come(&timing->core, ACTOR_CONTROL, timing->control.parsed))
        return waits_for(timing, CAUSE_CONTROL);
    if (!has_come(&timing->core, ACTOR_CONTROL, prefetch_last_arrival(timing, CHANNEL_COMMANDS)))
        return waits_for(timing, CAUSE_COMMAND_READ);
    timing->control.record.issue = timing->core.now;
    return true;
}

// Returns whether control got any further.
static bool advance(U55Timing *timing) {
    ControlUnit *control = &timing->control;
    if (control->next == timing->core.count) {
        if (kernels_at_most(timing, 0) && copies_at_most(timing, 0)) {
            set_idle(&timing->core, UNIT_CONTROL);
            timing->core.has_ended = true;
        }
        return false;
    }
    const Operation *operation = &timing->core.operations[control->next];
    if (control->phase == CONTROL_NEXT && start_parsing(timing, operation))
        control->phase = CONTROL_PARSING;
    if (control->phase == CONTROL_PARSING && finish_parsing(timing))
        control->phase = CONTROL_ISSUING;
    if (control->phase != CONTROL_ISSUING || !may_issue(timing, operation))
        return false;
    issue(timing, operation);
    control->phase = CONTROL_NEXT;
    return true;
}

void control_step(U55Timing *timing) {
    retire(timing);
    while (advance(timing))
        continue;
}
