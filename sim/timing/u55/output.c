// The output unit: scales and activates a block of accumulators, or does an elementwise operation on an input buffer.
// A block leaves through the output buffers as it is made, so it is one train of writes that this unit paces.
#include "sim/timing/u55/units.h"

// How many times an element goes through one of the unit's lanes.
static int lane_passes(const Operation *operation) {
    if (operation->kind == OPERATION_MAX_POOL)
        return 1;
    if (!is_elementwise(operation->kind))
        return operation->arithmetic.accumulator == ACCUMULATOR_INT40 ? 3 : 2;
    if (operation->ifm.element_bytes == 4)
        return is_binary(operation->kind) ? 3 : 2;
    if (operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUB)
        return operation->arithmetic.operand_scaling == SCALE_BOTH_16 ? 4 : 6;
    return operation->kind == OPERATION_MUL ? 3 : 2;
}

// The slowest of the lanes, the activation, and the ports to the SHRAM sets the pace.
double output_cycles_per_element(const TimingMachine *machine, const Operation *operation, int cores) {
    double pass = 1 / parameter(machine, PARAMETER_OUTPUT_LANES);
    double activation = operation->arithmetic.function == FUNCTION_NONE ? smaller(2 * pass, 1)
                                                                        : 1 / parameter(machine, PARAMETER_TABLE_RATE);
    double writing = (double)operation->ofm.element_bytes / SHRAM_WORD_BYTES, reading = 0;
    if (is_elementwise(operation->kind) && operation->ifm.element_bytes == 4)
        reading = (is_binary(operation->kind) ? 8.0 : 4.0) / SHRAM_WORD_BYTES + pass;
    return larger(larger(lane_passes(operation) * pass, activation), larger(reading, writing)) / cores;
}

Request output_request(const TimingMachine *machine, const KernelPlan *plan, const Box *block, PatternCache *cache) {
    int micro_depth = machine->npu->micro_block.depth * plan->cores;
    int64_t elements =
        block->extent.height * block->extent.width * pieces_of(block->extent.depth, micro_depth) * micro_depth;
    return (Request){bursts_of_box(machine->bus, &plan->operation->ofm, block, true, cache),
                     parameter(machine, PARAMETER_OFM_BURSTS),
                     elements * plan->output_cycles_per_element + parameter(machine, PARAMETER_OUTPUT_BLOCK_CYCLES)};
}

static void fetch_scales(U55Timing *timing, const KernelPlan *plan, const Job *job) {
    OutputUnit *output = &timing->output;
    if (job->block_index == 0)
        output->pass_start = plan->scales.start;
    int32_t channels = job->block.c + job->block.extent.depth, depth = plan->operation->ofm.extent.depth;
    int64_t position = output->pass_start + plan->scales.pass_bytes * channels / depth;
    if (channels == depth)
        output->pass_start = position;
    prefetch_up_to(timing, CHANNEL_SCALES, min64(position, plan->scales.end));
}

static void start_block(U55Timing *timing, const JobBuffer *buffer) {
    OutputUnit *output = &timing->output;
    QueuedKernel *kernel = kernel_at(timing, buffer->kernel);
    const Operation *operation = kernel->plan.operation;
    const Job *job = &buffer->job;
    if (job->block_index == 0)
        output->patterns = (PatternCache){0};
    if (kernel->plan.scales.pass_bytes > 0)
        fetch_scales(timing, &kernel->plan, job);
    Request request = output_request(&timing->core.machine, &kernel->plan, &job->block, &output->patterns);
    dma_send(&timing->core, CHANNEL_OFM, timing->core.machine.region_port[operation->ofm.region], &request,
             kernel->index, job->block_index);
    int64_t cycles = whole_cycles(request.min_cycles);
    output->running = true;
    output->kernel = buffer->kernel;
    output->start = timing->core.now;
    output->end = timing->core.now + cycles;
    count_busy(&timing->core, &kernel->record, UNIT_OUTPUT, cycles);
    timing->core.counters.output_cycles_by_width[operation->ifm.element_bytes / 2] += cycles;
    set_state(&timing->core, UNIT_OUTPUT, CAUSE_OUTPUT, kernel->index, job->block_index);
    wake(&timing->core, ACTOR_OUTPUT, output->end);
}

static bool waits_for(U55Timing *timing, const JobBuffer *buffer, Cause cause) {
    set_state(&timing->core, UNIT_OUTPUT, cause, kernel_at(timing, buffer->kernel)->index, buffer->job.block_index);
    return false;
}

static const JobBuffer *source(U55Timing *timing) {
    return timing->output.from_accumulators ? slot(timing->mac.accumulators, timing->mac.drained)
                                            : slot(timing->input.buffers, timing->input.released);
}

static void note_written(U55Timing *timing, QueuedKernel *kernel) {
    int64_t written = timing->core.now + timing->core.latencies[timing->core.sending[CHANNEL_OFM].port][true];
    kernel->write_times[kernel->blocks_written++ % WRITE_HISTORY] = written;
    int64_t blocks_left = kernel->plan.grid.block_count - kernel->blocks_written;
    if (blocks_left <= LIMIT_BLOCKDEP)
        wake(&timing->core, ACTOR_INPUT, timing->core.now);
    if (blocks_left == 0) {
        kernel->left_accumulators = true;
        kernel->done = kernel->record.output.end = written;
        wake(&timing->core, ACTOR_CONTROL, written);
    }
}

static bool finish_block(U55Timing *timing) {
    OutputUnit *output = &timing->output;
    const JobBuffer *buffer = source(timing);
    QueuedKernel *kernel = kernel_at(timing, buffer->kernel);
    if (!has_come(&timing->core, ACTOR_OUTPUT, output->end))
        return false;
    if (kernel->plan.scales.pass_bytes > 0 &&
        !has_come(&timing->core, ACTOR_OUTPUT, prefetch_last_arrival(timing, CHANNEL_SCALES)))
        return waits_for(timing, buffer, CAUSE_SCALE_READ);
    if (timing->core.sending[CHANNEL_OFM].active)
        return waits_for(timing, buffer, CAUSE_OFM_WRITE);
    if (timing->core.observer)
        accounts_tell_work(&timing->core, UNIT_OUTPUT, output->start);
    output->running = false;
    note_written(timing, kernel);
    if (output->from_accumulators)
        mac_release_accumulators(timing);
    else
        input_release(timing);
    return true;
}

static bool has_elementwise_input(U55Timing *timing) {
    return timing->input.released < timing->input.filled &&
           is_elementwise(
               kernel_at(timing, slot(timing->input.buffers, timing->input.released)->kernel)->plan.operation->kind);
}

static void wait_for_work(U55Timing *timing) {
    const QueuedKernel *last = kernel_at(timing, timing->output.kernel);
    if (timing->kernels_issued == 0 || last->left_accumulators || last->blocks_written == 0)
        set_idle(&timing->core, UNIT_OUTPUT);
    else
        set_state(&timing->core, UNIT_OUTPUT, is_elementwise(last->plan.operation->kind) ? CAUSE_IFM_READ : CAUSE_MAC,
                  last->index, last->blocks_written);
}

void output_step(U55Timing *timing) {
    OutputUnit *output = &timing->output;
    if (output->running && !finish_block(timing))
        return;
    output->from_accumulators = timing->mac.drained < timing->mac.filled;
    if (!output->from_accumulators && !has_elementwise_input(timing)) {
        wait_for_work(timing);
        return;
    }
    const JobBuffer *buffer = source(timing);
    if (!has_come(&timing->core, ACTOR_OUTPUT, buffer->ready))
        waits_for(timing, buffer, output->from_accumulators ? CAUSE_MAC : CAUSE_IFM_READ);
    else if (kernel_at(timing, buffer->kernel)->plan.scales.pass_bytes > 0 &&
             !has_come(&timing->core, ACTOR_OUTPUT, prefetch_first_arrival(timing, CHANNEL_SCALES)))
        waits_for(timing, buffer, CAUSE_SCALE_READ);
    else
        start_block(timing, buffer);
}

void output_sent(U55Timing *timing, int64_t arrival) {
    accounts_add_train(&timing->core, CHANNEL_OFM, &kernel_at(timing, timing->output.kernel)->record, arrival);
    output_step(timing);
}
