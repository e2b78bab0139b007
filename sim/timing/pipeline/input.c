// The DMA channel that fills the input buffers, strip by strip, as their room, BLOCKDEP and the SHRAM's layout allow.
#include "sim/timing/pipeline/units.h"

static int64_t buffer_bytes(const KernelPlan *plan, const FeatureMap *map, const Box *box) {
    return (int64_t)box->extent.height * box->extent.width *
           whole_pieces(box->extent.depth * map->element_bytes, plan->pixel_granule);
}

inline __attribute__((always_inline)) double input_fill_cycles(const TimingMachine *machine, const KernelPlan *plan,
                                                               const FeatureMap *map, const Box *box) {
    double cycles = (double)buffer_bytes(plan, map, box) * machine->fill_cycles_per_byte;
    bool goes_by_pixels = plan->stores_single_pixels && map->layout == LAYOUT_NHWC;
    return goes_by_pixels ? larger(cycles, (double)box->extent.height * box->extent.width) : cycles;
}

// Without a read buffer, bursts come only as fast as their pixels can be stored. With one, they can run ahead of that.
inline __attribute__((always_inline)) Request input_request(const TimingMachine *machine, const KernelPlan *plan,
                                                            const FeatureMap *map, const Box *box,
                                                            PatternCache *cache) {
    bool is_buffered = machine->dma.has_read_buffers;
    bool for_output_unit = is_buffered && (!plan->uses_array || (map != &plan->operation->ifm && plan->link_count > 1));
    Request request = {bursts_of_box(bus_of(machine, map->region), map, box, for_output_unit, cache),
                       parameter(machine, PARAMETER_IFM_BURSTS), parameter(machine, PARAMETER_INPUT_JOB_CYCLES)};
    if (is_buffered) {
        request.open_bursts = bursts_within(machine, request.traffic, parameter(machine, PARAMETER_IFM_BUFFER));
        request.min_cycles +=
            (double)(request.traffic.beats * machine->npu->beat_bytes) * machine->fill_cycles_per_byte;
    } else {
        request.min_cycles += larger(input_fill_cycles(machine, plan, map, box), request.traffic.beats);
    }
    return request;
}

int64_t input_kept_jobs(const KernelPlan *plan, Box box) {
    box.extent.depth = (int32_t)min64(plan->grid.slice_depth, plan->operation->ifm.extent.depth);
    int64_t bytes = buffer_bytes(plan, &plan->operation->ifm, &box);
    return bytes * plan->kept_jobs <= plan->input_room ? plan->kept_jobs : plan->input_room / bytes;
}

Box operand_box(const MemoryOperand *operand, const Job *job) {
    return operand->map == &operand->link->ifm ? job_input(operand->link, job) : job_input2(operand->link, job);
}

static bool waits_for(Pipeline *timing, const QueuedKernel *kernel, Cause cause) {
    set_state(&timing->core, UNIT_INPUT, cause, kernel->index, timing->input.strip.job.index);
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
    if (input->strip.job.index >= WRITE_HISTORY || input->kernel == timing->kernels_finished)
        return true;
    const QueuedKernel *previous = kernel_at(timing, input->kernel - 1);
    int64_t time = blockdep_time(previous, kernel->plan.operation->blockdep, input->strip.job.index);
    if (!has_come(&timing->core, ACTOR_INPUT, time))
        return waits_for(timing, kernel, CAUSE_BLOCKDEP);
    return shram_is_free(previous, kernel->plan.banks) || waits_for(timing, kernel, CAUSE_SHRAM);
}

static inline Range channels_of_strip(const KernelPlan *plan, int32_t block_start, Range slice) {
    if (!plan->turns_back || block_start / plan->operation->block.depth % 2 == 0)
        return slice;
    int32_t first = (plan->grid.slices - 1) * plan->grid.slice_depth - slice.first;
    return (Range){first, (int32_t)min64(plan->grid.slice_depth, plan->operation->ifm.extent.depth - first)};
}

// The row of the IFM down to which earlier strips or sub-kernels have read what the present strip needs.
static int32_t rows_in_hand(const InputUnit *input, const KernelPlan *plan) {
    if (!plan->keeps_rows || input->strip.job.taps_y.first == 0)
        return input->strip.starts_job ? 0 : input->box.y + input->box.extent.height;
    Job job = input->strip.job;
    job.taps_y = (Range){job.taps_y.first - plan->grid.sub_taps_y, plan->grid.sub_taps_y};
    Box above = job_input(plan->operation, &job);
    return above.y + above.extent.height;
}

// The strip reads these channels of its box.
static inline void take_channels(InputUnit *input, const KernelPlan *plan, Range channels) {
    input->box.c = channels.first;
    input->box.extent.depth = channels.count;
    input->strip.room = plan->reads_ifm ? buffer_bytes(plan, &plan->operation->ifm, &input->box) : 0;
    input->operands_read = 0;
}

// Takes the strip of the present job that starts at row `y` of the OFM.
static void cut_strip(InputUnit *input, const KernelPlan *plan, int32_t y) {
    JobStrip *strip = &input->strip;
    int32_t rows_above = y - input->rows.first, rows_left = input->rows.count - rows_above;
    strip->ends_job = rows_left <= plan->strip_rows;
    strip->starts_job = strip->is_top = rows_above == 0;
    strip->job.block.y = y;
    strip->job.block.extent.height = strip->ends_job ? rows_left : plan->strip_rows;
    strip->share_of_rows = strip->ends_job ? 1 : (float)(rows_above + plan->strip_rows) / (float)input->rows.count;
    int32_t in_hand = rows_in_hand(input, plan);
    Box box = job_input(plan->operation, &strip->job);
    bool overlaps = box.y < in_hand || !strip->starts_job;
    input->box.y = overlaps ? in_hand : box.y;
    input->box.extent.height = overlaps ? (int32_t)max64(box.y + box.extent.height - in_hand, 0) : box.extent.height;
    input->box.x = box.x;
    input->box.extent.width = box.extent.width;
    take_channels(input, plan, (Range){box.c, box.extent.depth});
}

// The strip's job is whole and in the grid's order.
static inline void note_slice(InputUnit *input, const KernelPlan *plan) {
    Job *job = &input->strip.job;
    input->slice.first = job->channels.first;
    input->slice.count = job->channels.count;
    if (plan->turns_back)
        job->channels = channels_of_strip(plan, job->block.c, input->slice);
}

static void cut_first_strip(InputUnit *input, const KernelPlan *plan) {
    const Box *block = &input->strip.job.block;
    input->rows = (Range){block->y, block->extent.height};
    note_slice(input, plan);
    cut_strip(input, plan, block->y);
}

static inline void go_to_next_job(InputUnit *input, const KernelPlan *plan) {
    Job *job = &input->strip.job;
    if (plan->turns_back)
        job->channels = input->slice;
    // Most jobs differ from the one before only in their channels.
    if (plan->has_plain_jobs && job_advance_in_depth(plan->operation, &plan->grid, job)) {
        note_slice(input, plan);
        take_channels(input, plan, job->channels);
        return;
    }
    bool ends_block = job->ends_block;
    job->block.y = input->rows.first;
    job->block.extent.height = input->rows.count;
    job_advance(plan->operation, &plan->grid, job);
    input->is_at_new_position |= plan->may_have_laps & ends_block & (job->block.c == 0);
    cut_first_strip(input, plan);
}

static void hand_over(Pipeline *timing, const QueuedKernel *kernel, int64_t ready) {
    InputUnit *input = &timing->input;
    const KernelPlan *plan = &kernel->plan;
    if (ring_is_empty(&input->buffers))
        wake(&timing->core, plan->uses_array ? ACTOR_MAC : ACTOR_OUTPUT, timing->core.now);
    ring_add(&input->buffers, &input->strip, ready, input->strip.room);
    if (!input->strip.ends_job) {
        cut_strip(input, plan, input->strip.job.block.y + plan->strip_rows);
    } else if (input->strip.job.index + 1 < plan->grid.job_count) {
        go_to_next_job(input, plan);
    } else {
        input->kernel++;
        input->has_job = false;
        input->is_at_new_position |= plan->may_have_laps;
    }
}

// Returns whether there was anything to read.
static bool read_box(Pipeline *timing, const QueuedKernel *kernel, const FeatureMap *map, const Box *box,
                     PatternCache *cache) {
    Request request = input_request(&timing->core.machine, &kernel->plan, map, box, cache);
    if (request.traffic.bursts == 0)
        return false;
    InputUnit *input = &timing->input;
    int64_t job = input->strip.job.index;
    int port = timing->core.machine.region_port[map->region];
    if (timing->core.machine.dma.has_read_buffers) {
        input->filled = max64(input->filled, timing->core.now + timing->core.latencies[port][false]) +
                        cycles_rounded_down(input_fill_cycles(&timing->core.machine, &kernel->plan, map, box));
        input->strip.ready = max64(input->strip.ready, input->filled);
    }
    dma_send(&timing->core, CHANNEL_IFM, port, &request, kernel->index, job);
    set_state(&timing->core, UNIT_INPUT, CAUSE_IFM_READ, kernel->index, job);
    return true;
}

static bool is_kept(const InputUnit *input, const KernelPlan *plan) {
    const Job *job = &input->strip.job;
    return job->block.c > 0 && plan->kept_jobs > 0 &&
           job->index - job->block_index * plan->grid.jobs_per_block < input_kept_jobs(plan, input->box);
}

static bool read_input(Pipeline *timing, const QueuedKernel *kernel) {
    InputUnit *input = &timing->input;
    const KernelPlan *plan = &kernel->plan;
    if (!plan->reads_ifm || is_kept(input, plan))
        return false;
    return read_box(timing, kernel, &plan->operation->ifm, &input->box, &input->ifm_patterns);
}

static inline bool has_operands_left(const Pipeline *timing, const QueuedKernel *kernel) {
    return timing->input.operands_read < kernel->plan.operand_count;
}

static bool read_operand(Pipeline *timing, const QueuedKernel *kernel) {
    InputUnit *input = &timing->input;
    while (has_operands_left(timing, kernel)) {
        int number = input->operands_read++;
        const MemoryOperand *operand = &kernel->plan.operands[number];
        Box box = operand_box(operand, &input->strip.job);
        if ((operand->is_weights || input->strip.job.ends_block) &&
            read_box(timing, kernel, operand->map, &box, &input->operand_patterns[number]))
            return true;
    }
    return false;
}

static void begin_operation(InputUnit *input, const KernelPlan *plan) {
    job_start(plan->operation, &plan->grid, &input->strip.job);
    input->has_job = true;
    forget_patterns(&input->ifm_patterns);
    for (int i = 0; i < plan->operand_count; i++)
        forget_patterns(&input->operand_patterns[i]);
    input->strip.kernel = input->kernel;
    cut_first_strip(input, plan);
}

// Returns whether a strip was done with at once, so that the next may follow.
static bool start_strip(Pipeline *timing) {
    InputUnit *input = &timing->input;
    if (input->kernel == timing->kernels_issued) {
        set_idle(&timing->core, UNIT_INPUT);
        return false;
    }
    QueuedKernel *kernel = kernel_at(timing, input->kernel);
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
    if (!kernel->has_begun && kernel->plan.constants_follow_input) {
        kernel->has_begun = true;
        prefetch_step(timing, CHANNEL_WEIGHTS);
        prefetch_step(timing, CHANNEL_SCALES);
    }
    input->strip.ready = timing->core.now;
    if (read_input(timing, kernel) || read_operand(timing, kernel))
        return false;
    hand_over(timing, kernel, timing->core.now);
    return true;
}

void input_step(Pipeline *timing) {
    while (!timing->core.sending[CHANNEL_IFM].active && start_strip(timing))
        continue;
}

void input_sent(Pipeline *timing, int64_t arrival) {
    QueuedKernel *kernel = kernel_at(timing, timing->input.kernel);
    count_busy(&timing->core, &kernel->record, UNIT_INPUT, timing->core.now - timing->core.sending[CHANNEL_IFM].start);
    int64_t ready = max64(timing->input.strip.ready, arrival);
    if (has_operands_left(timing, kernel)) {
        timing->input.strip.ready = ready;
        if (read_operand(timing, kernel))
            return;
    }
    hand_over(timing, kernel, ready);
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
