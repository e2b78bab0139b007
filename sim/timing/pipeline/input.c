// The DMA channel that fills the input buffers, strip by strip, as their room, BLOCKDEP and the SHRAM's layout allow.
#include "sim/timing/pipeline/units.h"

static int64_t buffer_bytes(const KernelPlan *plan, const FeatureMap *map, const Box *box) {
    return (int64_t)box->extent.height * box->extent.width *
           pieces_of(box->extent.depth * map->element_bytes, plan->pixel_granule) * plan->pixel_granule;
}

Request input_request(const TimingMachine *machine, const KernelPlan *plan, const FeatureMap *map, const Box *box,
                      PatternCache *cache) {
    Request request = {bursts_of_box(machine->bus, map, box, false, cache), parameter(machine, PARAMETER_IFM_BURSTS),
                       0};
    request.min_cycles = (double)buffer_bytes(plan, map, box) / parameter(machine, PARAMETER_INPUT_FILL_RATE);
    request.min_cycles =
        larger(request.min_cycles, request.traffic.beats) + parameter(machine, PARAMETER_INPUT_JOB_CYCLES);
    return request;
}

// A broadcast axis has one position, which serves the whole block.
Box operand_box(const MemoryOperand *operand, const Job *job) {
    if (operand->is_weights)
        return (Box){0, job->block.c, job->channels.first, {1, job->block.extent.depth, job->channels.count}};
    Box box = job->block;
    const Extent stored = operand->map->extent;
    if (stored.height == 1)
        box.y = 0, box.extent.height = 1;
    if (stored.width == 1)
        box.x = 0, box.extent.width = 1;
    if (stored.depth == 1)
        box.c = 0, box.extent.depth = 1;
    return box;
}

static bool waits_for(Pipeline *timing, const QueuedKernel *kernel, Cause cause) {
    set_state(&timing->core, UNIT_INPUT, cause, kernel->index, timing->input.job.index);
    return false;
}

// Job i may start once no more than BLOCKDEP - i blocks of the previous operation are unwritten.
static int64_t blockdep_time(const QueuedKernel *previous, int blockdep, int64_t job) {
    int64_t needed = previous->plan.grid.block_count - max64(min64(blockdep, WRITE_HISTORY - 1) - job, 0);
    if (needed <= 0)
        return 0;
    return needed > previous->blocks_written ? TIMING_FOREVER : previous->write_times[(needed - 1) % WRITE_HISTORY];
}

// New input buffers wait for the old accumulators that they overlap, and for old input buffers that lie otherwise.
static bool shram_is_free(const QueuedKernel *previous, BankLayout banks) {
    if (previous->plan.uses_array && banks.input_end > previous->plan.banks.accumulator_start)
        return previous->left_accumulators;
    return banks.input_end == previous->plan.banks.input_end || previous->left_input_buffers;
}

static bool previous_allows(Pipeline *timing, const QueuedKernel *kernel) {
    const InputUnit *input = &timing->input;
    if (input->job.index >= WRITE_HISTORY || input->kernel == timing->kernels_finished)
        return true;
    const QueuedKernel *previous = kernel_at(timing, input->kernel - 1);
    int64_t time = blockdep_time(previous, kernel->plan.operation->blockdep, input->job.index);
    if (!has_come(&timing->core, ACTOR_INPUT, time))
        return waits_for(timing, kernel, CAUSE_BLOCKDEP);
    return shram_is_free(previous, kernel->plan.banks) || waits_for(timing, kernel, CAUSE_SHRAM);
}

// Takes the strip of the present job that starts at row `y` of the OFM.
static void cut_strip(InputUnit *input, const KernelPlan *plan, int32_t y) {
    JobStrip *strip = &input->strip;
    const Box *block = &input->job.block;
    int32_t rows_left = block->y + block->extent.height - y, read_to = input->box.y + input->box.extent.height;
    *strip = (JobStrip){input->kernel, .job = input->job, .starts_job = y == block->y};
    strip->ends_job = rows_left <= plan->strip_rows;
    strip->job.block.y = y;
    strip->job.block.extent.height = strip->ends_job ? rows_left : plan->strip_rows;
    input->box = job_input(plan->operation, &strip->job);
    if (!strip->starts_job && input->box.y < read_to) { // rows that the strip above has read are still there
        input->box.extent.height += input->box.y - read_to;
        input->box.y = read_to;
    }
    strip->room = buffer_bytes(plan, &plan->operation->ifm, &input->box);
    input->operands_read = 0;
}

static void hand_over(Pipeline *timing, const QueuedKernel *kernel) {
    InputUnit *input = &timing->input;
    const KernelPlan *plan = &kernel->plan;
    if (ring_is_empty(&input->buffers))
        wake(&timing->core, plan->uses_array ? ACTOR_MAC : ACTOR_OUTPUT, timing->core.now);
    ring_add(&input->buffers, &input->strip);
    if (!input->strip.ends_job) {
        cut_strip(input, plan, input->strip.job.block.y + plan->strip_rows);
    } else if (input->job.index + 1 < plan->grid.job_count) {
        job_advance(plan->operation, &plan->grid, &input->job);
        cut_strip(input, plan, input->job.block.y);
    } else {
        input->kernel++;
        input->has_job = false;
    }
}

// Returns whether there was anything to read.
static bool read_box(Pipeline *timing, const QueuedKernel *kernel, const FeatureMap *map, const Box *box,
                     PatternCache *cache) {
    Request request = input_request(&timing->core.machine, &kernel->plan, map, box, cache);
    if (request.traffic.bursts == 0)
        return false;
    int64_t job = timing->input.job.index;
    dma_send(&timing->core, CHANNEL_IFM, timing->core.machine.region_port[map->region], &request, kernel->index, job);
    set_state(&timing->core, UNIT_INPUT, CAUSE_IFM_READ, kernel->index, job);
    return true;
}

static bool read_input(Pipeline *timing, const QueuedKernel *kernel) {
    InputUnit *input = &timing->input;
    const KernelPlan *plan = &kernel->plan;
    if (!plan->reads_ifm ||
        (input->job.block.c > 0 && input->job.channels.first < plan->kept_slices * plan->grid.slice_depth))
        return false;
    return read_box(timing, kernel, &plan->operation->ifm, &input->box, &input->ifm_patterns);
}

static bool read_operand(Pipeline *timing, const QueuedKernel *kernel) {
    InputUnit *input = &timing->input;
    while (input->operands_read < kernel->plan.operand_count) {
        int number = input->operands_read++;
        const MemoryOperand *operand = &kernel->plan.operands[number];
        Box box = operand_box(operand, &input->strip.job);
        if ((operand->is_weights || input->job.ends_block) &&
            read_box(timing, kernel, operand->map, &box, &input->operand_patterns[number]))
            return true;
    }
    return false;
}

static void begin_operation(InputUnit *input, const KernelPlan *plan) {
    input->job = job_at(plan->operation, &plan->grid, 0);
    input->has_job = true;
    input->ifm_patterns = (PatternCache){0};
    for (int i = 0; i < plan->operand_count; i++)
        input->operand_patterns[i] = (PatternCache){0};
    cut_strip(input, plan, 0);
}

// Returns whether a strip was done with at once, so that the next may follow.
static bool start_strip(Pipeline *timing) {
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
    if (!ring_has_room(&input->buffers, kernel->plan.input_slots, kernel->plan.input_room, input->strip.room)) {
        const QueuedKernel *holder = kernel_at(timing, ring_oldest(&input->buffers)->kernel);
        return waits_for(timing, kernel, holder->plan.uses_array ? CAUSE_MAC : CAUSE_OUTPUT);
    }
    if (!previous_allows(timing, kernel))
        return false;
    input->strip.ready = timing->core.now;
    if (read_input(timing, kernel) || read_operand(timing, kernel))
        return false;
    hand_over(timing, kernel);
    return true;
}

void input_step(Pipeline *timing) {
    while (!timing->core.sending[CHANNEL_IFM].active && start_strip(timing))
        continue;
}

void input_sent(Pipeline *timing, int64_t arrival) {
    QueuedKernel *kernel = kernel_at(timing, timing->input.kernel);
    accounts_add_train(&timing->core, CHANNEL_IFM, &kernel->record, arrival);
    count_busy(&timing->core, &kernel->record, UNIT_INPUT, timing->core.now - timing->core.sending[CHANNEL_IFM].start);
    timing->input.strip.ready = max64(timing->input.strip.ready, arrival);
    if (read_operand(timing, kernel))
        return;
    hand_over(timing, kernel);
    input_step(timing);
}

void input_release(Pipeline *timing) {
    const JobStrip *strip = ring_remove(&timing->input.buffers);
    QueuedKernel *kernel = kernel_at(timing, strip->kernel);
    if (strip->ends_job) {
        kernel->left_input_buffers = strip->job.index + 1 == kernel->plan.grid.job_count;
        if (timing->control.jobs - ++timing->input.jobs_done == timing->control.job_queue)
            wake(&timing->core, ACTOR_CONTROL, timing->core.now);
    }
    if (kernel->left_input_buffers) {
        wake(&timing->core, ACTOR_MAC, timing->core.now);
        wake(&timing->core, ACTOR_OUTPUT, timing->core.now);
    }
    input_step(timing);
}
