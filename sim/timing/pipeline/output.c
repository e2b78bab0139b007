// The output unit: scales and activates a strip of accumulators, or does an elementwise operation on an input buffer.
// A strip leaves through the output buffers as it is made, so it is one train of writes that this unit paces.
#include "sim/timing/pipeline/units.h"

inline __attribute__((always_inline)) Request output_request(const TimingMachine *machine, const KernelPlan *plan,
                                                             const Box *block, PatternCache *cache) {
    int64_t elements =
        (int64_t)block->extent.height * block->extent.width * whole_pieces(block->extent.depth, plan->output_depth);
    Request request = {.open_bursts = parameter(machine, PARAMETER_OFM_BURSTS)};
    if (plan->writes_ofm) {
        const FeatureMap *ofm = &plan->last->ofm;
        Box stored = ofm->arrangement ? stored_box(ofm, *block) : *block;
        request.traffic = bursts_of_box(bus_of(machine, ofm->region), ofm, &stored, true, cache);
        if (plan->draining_bytes > 0 &&
            request.open_bursts * bus_of(machine, ofm->region).burst_bytes > plan->draining_bytes)
            request.open_bursts =
                smaller(request.open_bursts, bursts_within(machine, request.traffic, plan->draining_bytes));
        if (ofm->layout == LAYOUT_NHWC)
            request.min_cycles = (double)request.traffic.bursts * parameter(machine, PARAMETER_OFM_BURST_CYCLES);
    }
    request.min_cycles = larger(request.min_cycles, elements * plan->output_cycles_per_element) +
                         parameter(machine, PARAMETER_OUTPUT_BLOCK_CYCLES);
    return request;
}

// A block that leaves by rows is taken to use its records evenly.
static void fetch_scales(Pipeline *timing, const KernelPlan *plan, const JobStrip *strip) {
    OutputUnit *output = &timing->output;
    const Box *block = &strip->job.block;
    if (strip->job.block_index == 0 && strip->starts_job)
        output->pass_start = plan->scales.start;
    int32_t channels = block->c + (int32_t)(strip->share_of_rows * (float)block->extent.depth);
    int32_t depth = plan->operation->ofm.extent.depth;
    int64_t position = output->pass_start + plan->scales.pass_bytes * channels / depth;
    if (channels == depth)
        output->pass_start = position;
    prefetch_up_to(timing, CHANNEL_SCALES, min64(position, plan->scales.end));
}

static void start_strip(Pipeline *timing, const JobStrip *strip) {
    OutputUnit *output = &timing->output;
    QueuedKernel *kernel = kernel_at(timing, strip->kernel);
    const Operation *operation = kernel->plan.last;
    const Job *job = &strip->job;
    if (job->block_index == 0 && strip->starts_job)
        forget_patterns(&output->patterns);
    if (kernel->plan.scales.pass_bytes > 0)
        fetch_scales(timing, &kernel->plan, strip);
    Request request = output_request(&timing->core.machine, &kernel->plan, &job->block, &output->patterns);
    if (!strip->starts_job)
        request.min_cycles -= parameter(&timing->core.machine, PARAMETER_OUTPUT_BLOCK_CYCLES);
    if (kernel->plan.writes_ofm)
        dma_send(&timing->core, CHANNEL_OFM, timing->core.machine.region_port[operation->ofm.region], &request,
                 kernel->index, job->block_index);
    int64_t cycles = whole_cycles(request.min_cycles);
    output->running = true;
    output->kernel = strip->kernel;
    if (strip->starts_job)
        output->start = timing->core.now;
    output->end = timing->core.now + cycles;
    count_busy(&timing->core, &kernel->record, UNIT_OUTPUT, cycles);
    timing->core.counters.output_cycles_by_width[width_index(&operation->ifm)] += cycles;
    set_state(&timing->core, UNIT_OUTPUT, CAUSE_OUTPUT, kernel->index, job->block_index);
    wake(&timing->core, ACTOR_OUTPUT, output->end);
}

static bool waits_for(Pipeline *timing, const JobStrip *strip, Cause cause) {
    set_state(&timing->core, UNIT_OUTPUT, cause, kernel_at(timing, strip->kernel)->index, strip->job.block_index);
    return false;
}

static const JobStrip *source(Pipeline *timing) {
    return ring_oldest(timing->output.from_accumulators ? &timing->mac.accumulators : &timing->input.buffers);
}

// The last piece of a block leaves the output buffer only once it is whole, and then its response must come back.
static int64_t cycles_to_land(const TimingCore *core, const KernelPlan *plan) {
    return cycles_rounded_down(cycles_of_piece(core, CHANNEL_OFM, plan->output_piece)) +
           core->latencies[core->sending[CHANNEL_OFM].port][true];
}

static void note_written(Pipeline *timing, QueuedKernel *kernel) {
    int64_t written = timing->core.now + (kernel->plan.writes_ofm ? cycles_to_land(&timing->core, &kernel->plan) : 0);
    if (kernel->blocks_written > 0) // responses come in order
        written = max64(written, kernel->write_times[(kernel->blocks_written - 1) % WRITE_HISTORY]);
    kernel->write_times[kernel->blocks_written++ % WRITE_HISTORY] = written;
    int64_t blocks_left = kernel->plan.grid.block_count - kernel->blocks_written;
    if (blocks_left < WRITE_HISTORY && timing->input.has_job && timing->input.kernel != timing->output.kernel)
        wake(&timing->core, ACTOR_INPUT, timing->core.now);
    if (blocks_left == 0) {
        kernel->left_accumulators = true;
        kernel->done = kernel->record.output.end = written;
        wake(&timing->core, ACTOR_CONTROL, written);
    }
}

static bool finish_strip(Pipeline *timing) {
    OutputUnit *output = &timing->output;
    const JobStrip *strip = source(timing);
    QueuedKernel *kernel = kernel_at(timing, strip->kernel);
    if (!has_come(&timing->core, ACTOR_OUTPUT, output->end))
        return false;
    if (kernel->plan.scales.pass_bytes > 0 &&
        !has_come(&timing->core, ACTOR_OUTPUT, prefetch_last_arrival(timing, CHANNEL_SCALES)))
        return waits_for(timing, strip, CAUSE_SCALE_READ);
    if (timing->core.sending[CHANNEL_OFM].active)
        return waits_for(timing, strip, CAUSE_OFM_WRITE);
    if (timing->core.observer && strip->ends_job)
        accounts_tell_work(&timing->core, UNIT_OUTPUT, output->start);
    output->running = false;
    if (strip->ends_job)
        note_written(timing, kernel);
    if (output->from_accumulators)
        mac_release_accumulators(timing);
    else
        input_release(timing);
    return true;
}

static bool has_elementwise_input(Pipeline *timing) {
    const Ring *buffers = &timing->input.buffers;
    return !ring_is_empty(buffers) && !kernel_at(timing, ring_oldest(buffers)->kernel)->plan.uses_array;
}

static void wait_for_work(Pipeline *timing) {
    const QueuedKernel *last = kernel_at(timing, timing->output.kernel);
    if (timing->kernels_issued == 0 || last->left_accumulators || last->blocks_written == 0)
        set_idle(&timing->core, UNIT_OUTPUT);
    else
        set_state(&timing->core, UNIT_OUTPUT, last->plan.uses_array ? CAUSE_MAC : CAUSE_IFM_READ, last->index,
                  last->blocks_written);
}

void output_step(Pipeline *timing) {
    OutputUnit *output = &timing->output;
    if (output->running && !finish_strip(timing))
        return;
    output->from_accumulators = !ring_is_empty(&timing->mac.accumulators);
    if (!output->from_accumulators && !has_elementwise_input(timing)) {
        wait_for_work(timing);
        return;
    }
    const JobStrip *strip = source(timing);
    if (!has_come(&timing->core, ACTOR_OUTPUT, strip->ready))
        waits_for(timing, strip, output->from_accumulators ? CAUSE_MAC : CAUSE_IFM_READ);
    else if (kernel_at(timing, strip->kernel)->plan.scales.pass_bytes > 0 && strip->is_top &&
             !has_come(&timing->core, ACTOR_OUTPUT, prefetch_first_arrival(timing, CHANNEL_SCALES)))
        waits_for(timing, strip, CAUSE_SCALE_READ);
    else
        start_strip(timing, strip);
}
