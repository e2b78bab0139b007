// Central control: parses commands, issues operations to the queues, waits, and retires what has finished.
#include "sim/timing/pipeline/units.h"

enum { WORD_BYTES = 4, USUAL_KERNEL_WORDS = 36, USUAL_COPY_WORDS = 7 };

static int64_t command_bytes(const Operation *operation) {
    if (operation->end_word > 0)
        return (int64_t)(operation->end_word - operation->first_word) * WORD_BYTES;
    if (is_kernel_operation(operation->kind))
        return USUAL_KERNEL_WORDS * WORD_BYTES;
    return operation->kind == OPERATION_DMA ? USUAL_COPY_WORDS * WORD_BYTES : WORD_BYTES;
}

void control_init(Pipeline *timing) {
    int64_t bytes = 0;
    for (int i = 0; i < timing->core.count; i++)
        bytes += command_bytes(&timing->core.operations[i]);
    prefetch_init(timing, bytes);
    timing->control.job_queue = (int64_t)(parameter(&timing->core.machine, PARAMETER_JOB_QUEUE) + 0.5);
    if (timing->core.count == 0) {
        timing->core.has_ended = true;
        return;
    }
    timing->control.parsed = delay(&timing->core, PARAMETER_START_CYCLES);
    set_state(&timing->core, UNIT_CONTROL, CAUSE_CONTROL, 0, 0);
    wake(&timing->core, ACTOR_CONTROL, timing->control.parsed);
}

// A chain's work is on its first operation's account. The others only say when they ran.
static void finish_links(Pipeline *timing, const QueuedKernel *kernel) {
    const OperationTiming *first = &kernel->record;
    for (int i = 1; i < kernel->plan.link_count && keeps_records(&timing->core); i++) {
        OperationTiming record = {.issue = first->issue, .input = first->input, .output = first->output};
        accounts_finish(&timing->core, (int)(kernel->plan.links[i] - timing->core.operations), &record);
    }
}

static void retire(Pipeline *timing) {
    while (timing->kernels_finished < timing->kernels_issued) {
        QueuedKernel *kernel = kernel_at(timing, timing->kernels_finished);
        if (!has_come(&timing->core, ACTOR_CONTROL, kernel->done))
            break;
        accounts_finish(&timing->core, kernel->index, &kernel->record);
        finish_links(timing, kernel);
        timing->kernels_finished++;
    }
    copy_retire(timing);
}

static bool waits_for(Pipeline *timing, Cause cause) {
    set_state(&timing->core, UNIT_CONTROL, cause, min64(timing->control.next, timing->core.count - 1), 0);
    return false;
}

static bool kernels_at_most(Pipeline *timing, int limit) {
    return timing->kernels_issued - timing->kernels_finished <= limit || waits_for(timing, CAUSE_KERNEL);
}

static bool copies_at_most(Pipeline *timing, int limit) {
    return timing->copy.issued - timing->copy.finished <= limit || waits_for(timing, CAUSE_COPY);
}

// Control cuts up one operation at a time, so it takes the next only once the last job is in the queue.
static bool has_queued_all_jobs(Pipeline *timing) {
    return timing->control.jobs - timing->input.jobs_done <= timing->control.job_queue ||
           waits_for(timing, CAUSE_KERNEL);
}

static bool may_issue(Pipeline *timing, const Operation *operation) {
    switch (operation->kind) {
    case OPERATION_DMA:
        return copies_at_most(timing, timing->core.machine.npu->dmas_in_flight - 1);
    case OPERATION_DMA_WAIT:
        return copies_at_most(timing, max64(operation->parameter, 0));
    case OPERATION_KERNEL_WAIT:
        return kernels_at_most(timing, max64(operation->parameter, 0));
    case OPERATION_STOP:
        return kernels_at_most(timing, 0) && copies_at_most(timing, 0);
    case OPERATION_BRANCH:
    case OPERATION_BRANCH_IF:
    case OPERATION_IRQ:
    case OPERATION_PMU_MASK:
        return true;
    default:
        return timing->control.links_left > 0 || (kernels_at_most(timing, PAIR - 1) && has_queued_all_jobs(timing));
    }
}

// The links of a chain go out together, when the last has been parsed.
static void take_link(Pipeline *timing, const Operation *operation) {
    ControlUnit *control = &timing->control;
    QueuedKernel *kernel = kernel_at(timing, timing->kernels_issued);
    if (control->links_left > 0) {
        accounts_merge(&kernel->record, &control->record);
    } else {
        kernel->plan.weights.end = kernel_at(timing, timing->kernels_issued - 1)->plan.weights.end;
        kernel->plan.scales.end = kernel_at(timing, timing->kernels_issued - 1)->plan.scales.end;
        plan_kernel(&timing->core.machine, timing->model, operation, timing->core.operations + timing->core.count,
                    &kernel->plan);
        kernel->index = control->next;
        if (keeps_records(&timing->core))
            kernel->record = control->record;
        control->links_left = kernel->plan.link_count;
    }
    control->links_left--;
}

static void issue_kernel(Pipeline *timing, const Operation *operation) {
    take_link(timing, operation);
    if (timing->control.links_left > 0)
        return;
    QueuedKernel *kernel = kernel_at(timing, timing->kernels_issued++);
    timing->control.jobs += min64(kernel->plan.grid.job_count, LARGEST_COUNT);
    kernel->ready = timing->core.now + delay(&timing->core, PARAMETER_KERNEL_SETUP);
    kernel->done = TIMING_FOREVER;
    kernel->blocks_written = 0;
    kernel->has_begun = kernel->left_input_buffers = kernel->left_accumulators = false;
    kernel->record.issue = timing->core.now;
    prefetch_step(timing, CHANNEL_WEIGHTS);
    prefetch_step(timing, CHANNEL_SCALES);
    wake(&timing->core, ACTOR_INPUT, timing->core.now);
}

static void issue(Pipeline *timing, const Operation *operation) {
    if (is_kernel_operation(operation->kind))
        issue_kernel(timing, operation);
    else if (operation->kind == OPERATION_DMA)
        copy_issue(timing, timing->control.next, &timing->control.record);
    else
        accounts_finish(&timing->core, timing->control.next, &timing->control.record);
    if (keeps_records(&timing->core))
        timing->control.record = (OperationTiming){0};
    timing->control.next++;
}

static bool start_parsing(Pipeline *timing, const Operation *operation) {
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

static bool finish_parsing(Pipeline *timing) {
    if (!has_come(&timing->core, ACTOR_CONTROL, timing->control.parsed))
        return waits_for(timing, CAUSE_CONTROL);
    if (!has_come(&timing->core, ACTOR_CONTROL, prefetch_last_arrival(timing, CHANNEL_COMMANDS)))
        return waits_for(timing, CAUSE_COMMAND_READ);
    timing->control.record.issue = timing->core.now;
    return true;
}

// Returns whether control got any further.
static bool advance(Pipeline *timing) {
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

void control_step(Pipeline *timing) {
    retire(timing);
    while (advance(timing))
        continue;
}
