// The DMA channel that fills the two input buffers, one job at a time, as BLOCKDEP and the SHRAM's layout allow.
#include "sim/timing/u55/units.h"

Request input_request(const TimingMachine *machine, const FeatureMap *map, const Box *box, PatternCache *cache) {
    Request request = {bursts_of_box(machine->bus, map, box, false, cache), parameter(machine, PARAMETER_IFM_BURSTS),
                       0};
    int64_t words = (int64_t)box->extent.height * box->extent.width *
                    pieces_of(box->extent.depth * map->element_bytes, SHRAM_WORD_BYTES);
    double filling = (double)words * SHRAM_WORD_BYTES / parameter(machine, PARAMETER_INPUT_FILL_RATE);
    request.min_cycles = larger(request.traffic.beats, filling) + parameter(machine, PARAMETER_INPUT_JOB_CYCLES);
    return request;
}

// Blocks that differ only in depth read the same input. If that is one or two slices, it stays in the buffers.
bool input_stays_loaded(const KernelPlan *plan) {
    return reads_all_channels(plan->operation->kind) && plan->grid.jobs_per_slice == 1 && plan->grid.slices <= PAIR;
}

static bool waits_for(U55Timing *timing, const QueuedKernel *kernel, Cause cause) {
    set_state(&timing->core, UNIT_INPUT, cause, kernel->index, timing->input.job.index);
    return false;
}

// Job i may start once no more than BLOCKDEP - i blocks of the previous operation are unwritten.
static int64_t blockdep_time(const QueuedKernel *previous, int blockdep, int64_t job) {
    int64_t needed = previous->plan.grid.block_count - max64(min64(blockdep, LIMIT_BLOCKDEP) - job, 0);
    if (needed <= 0)
        return 0;
    return needed > previous->blocks_written ? TIMING_FOREVER : previous->write_times[(needed - 1) % WRITE_HISTORY];
}

// New input buffers wait for the old accumulators that they overlap, and for old input buffers that lie otherwise.
static bool shram_is_free(const QueuedKernel *previous, const Operation *operation) {
    const Operation *before = previous->plan.operation;
    if (!is_elementwise(before->kind) && operation->u55.ib_end > before->u55.ab_start)
        return previous->left_accumulators;
    return operation->u55.ib_end == before->u55.ib_end || previous->left_input_buffers;
}

static bool previous_allows(U55Timing *timing, const QueuedKernel *kernel) {
    const InputUnit *input = &timing->input;
    if (input->job.index > LIMIT_BLOCKDEP || input->kernel == timing->kernels_finished)
        return true;
    const QueuedKernel *previous = kernel_at(timing, input->kernel - 1);
    const Operation *operation = kernel->plan.operation;
    if (!has_come(&timing->core, ACTOR_INPUT, blockdep_time(previous, operation->blockdep, input->job.index)))
        return waits_for(timing, kernel, CAUSE_BLOCKDEP);
    return shram_is_free(previous, operation) || waits_for(timing, kernel, CAUSE_SHRAM);
}

static void hand_over(U55Timing *timing, const QueuedKernel *kernel) {
    InputUnit *input = &timing->input;
    const Operation *operation = kernel->plan.operation;
    JobBuffer *buffer = slot(timing->input.buffers, input->filled);
    *buffer = (JobBuffer){input->kernel, input->arrival, input->job};
    if (input->filled++ == input->released)
        wake(&timing->core, is_elementwise(operation->kind) ? ACTOR_OUTPUT : ACTOR_MAC, timing->core.now);
    input->reading_ifm2 = false;
    if (input->job.index + 1 < kernel->plan.grid.job_count) {
        job_advance(operation, &kernel->plan.grid, &input->job);
    } else {
        input->kernel++;
        input->has_job = false;
    }
}

// Returns whether there was anything to read.
static bool read_box(U55Timing *timing, const QueuedKernel *kernel, const FeatureMap *map, Box box,
                     PatternCache *cache) {
    Request request = input_request(&timing->core.machine, map, &box, cache);
    if (request.traffic.bursts == 0)
        return false;
    int64_t job = timing->input.job.index;
    dma_send(&timing->core, CHANNEL_IFM, timing->core.machine.region_port[map->region], &request, kernel->index, job);
    set_state(&timing->core, UNIT_INPUT, CAUSE_IFM_READ, kernel->index, job);
    return true;
}

static bool read_ifm(U55Timing *timing, const QueuedKernel *kernel) {
    InputUnit *input = &timing->input;
    const Operation *operation = kernel->plan.operation;
    if (input->job.block.c > 0 && input_stays_loaded(&kernel->plan))
        return false;
    return read_box(timing, kernel, &operation->ifm, job_input(operation, &input->job), &input->ifm_patterns);
}

static bool read_ifm2(U55Timing *timing, const QueuedKernel *kernel) {
    InputUnit *input = &timing->input;
    const Operation *operation = kernel->plan.operation;
    if (input->reading_ifm2 || !reads_ifm2(operation))
        return false;
    input->reading_ifm2 = true;
    return read_box(timing, kernel, &operation->ifm2, box_input2(operation, input->job.block), &input->ifm2_patterns);
}

static void begin_operation(InputUnit *input, const KernelPlan *plan) {
    input->job = job_at(plan->operation, &plan->grid, 0);
    input->has_job = true;
    input->ifm_patterns = (PatternCache){0};
    if (reads_ifm2(plan->operation))
        input->ifm2_patterns = (PatternCache){0};
}

// Returns whether a job was done with at once, so that the next may follow.
static bool start_job(U55Timing *timing) {
    InputUnit *input = &timing->input;
    if (input->kernel == timing->kernels_issued) {
        set_idle(&timing->core, UNIT_INPUT);
        return false;
    }
    const QueuedKernel *kernel = kernel_at(timing, input->kernel);
    if (!input->has_job)
        begin_operation(input, &kernel->plan);
    if (!has_come(&timing->core, ACTOR_INPUT, kernel->ready))
        return waits_for(timing, kernel, CAUSE_CONTROL);
    if (input->filled - input->released == PAIR) {
        const QueuedKernel *holder = kernel_at(timing, slot(timing->input.buffers, input->released)->kernel);
        return waits_for(timing, kernel, is_elementwise(holder->plan.operation->kind) ? CAUSE_OUTPUT : CAUSE_MAC);
    }
    if (!previous_allows(timing, kernel))
        return false;
    input->arrival = timing->core.now;
    if (read_ifm(timing, kernel) || read_ifm2(timing, kernel))
        return false;
    hand_over(timing, kernel);
    return true;
}

void input_step(U55Timing *timing) {
    while (!timing->core.sending[CHANNEL_IFM].active && start_job(timing))
        continue;
}

void input_sent(U55Timing *timing, int64_t arrival) {
    QueuedKernel *kernel = kernel_at(timing, timing->input.kernel);
    accounts_add_train(&timing->core, CHANNEL_IFM, &kernel->record, arrival);
    count_busy(&timing->core, &kernel->record, UNIT_INPUT, timing->core.now - timing->core.sending[CHANNEL_IFM].start);
    timing->input.arrival = max64(timing->input.arrival, arrival);
    if (read_ifm2(timing, kernel))
        return;
    hand_over(timing, kernel);
    input_step(timing);
}

void input_release(U55Timing *timing) {
    const JobBuffer *buffer = slot(timing->input.buffers, timing->input.released++);
    QueuedKernel *kernel = kernel_at(timing, buffer->kernel);
    kernel->left_input_buffers = buffer->job.index + 1 == kernel->plan.grid.job_count;
    if (timing->control.jobs - timing->input.released == timing->control.job_queue)
        wake(&timing->core, ACTOR_CONTROL, timing->core.now);
    if (kernel->left_input_buffers) {
        wake(&timing->core, ACTOR_MAC, timing->core.now);
        wake(&timing->core, ACTOR_OUTPUT, timing->core.now);
    }
    input_step(timing);
}
