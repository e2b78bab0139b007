// The MAC array: takes a job from an input buffer, with weights from the decoder, into one of two accumulator buffers.
#include "sim/timing/u55/units.h"

// One micro-block takes this long for one round: a tap of 32 channels, or 4 taps of 8 channels, or 4 depthwise taps.
enum { ROUND_CYCLES = 4, TAPS_PER_ROUND = 4, CHANNELS_PER_GROUP = 8 };

static int64_t spatial_micro_blocks(const NpuConfig *npu, const Operation *operation, Extent block) {
    Extent micro = npu->micro_block;
    // With one row of output, the array lays its micro-block out in a line.
    if (micro.height == 2 && operation->ofm.extent.height == 1 && operation->ofm.extent.width % 2 == 0 &&
        operation->arithmetic.y.taps == 1)
        return pieces_of(block.width, micro.height * micro.width);
    return pieces_of(block.height, micro.height) * pieces_of(block.width, micro.width);
}

static int64_t micro_block_cycles(const NpuConfig *npu, const Operation *operation, const Job *job) {
    int taps = job->taps_y.count * job->taps_x.count;
    bool is_wide = operation->ifm.element_bytes > 1;
    switch (operation->kind) {
    case OPERATION_DEPTHWISE:
        return pieces_of(taps, TAPS_PER_ROUND) * ROUND_CYCLES << is_wide;
    case OPERATION_MAX_POOL:
    case OPERATION_AVERAGE_POOL:
        return max64(taps, ROUND_CYCLES) << (is_wide && npu->micro_block.depth > 4);
    default:
        if (!operation->part_kernel_first)
            return taps * ROUND_CYCLES;
        return pieces_of(taps, TAPS_PER_ROUND >> is_wide) * pieces_of(job->channels.count, CHANNELS_PER_GROUP) *
               ROUND_CYCLES;
    }
}

int64_t mac_job_cycles(const TimingMachine *machine, const KernelPlan *plan, const Job *job) {
    const NpuConfig *npu = machine->npu;
    int64_t micro_blocks = spatial_micro_blocks(npu, plan->operation, job->block.extent) *
                           pieces_of(job->block.extent.depth, npu->micro_block.depth * plan->cores);
    return micro_blocks * micro_block_cycles(npu, plan->operation, job) +
           whole_cycles(parameter(machine, PARAMETER_MAC_JOB_CYCLES));
}

static bool is_last_in_depth(const Operation *operation, const Job *job) {
    return job->ends_block && job->block.c + job->block.extent.depth == operation->ofm.extent.depth;
}

// Asks for the job's bytes of the weight stream, and returns how long decoding them takes.
static int64_t start_decoding(U55Timing *timing, const KernelPlan *plan, const Job *job) {
    MacUnit *mac = &timing->mac;
    if (job->index == 0)
        mac->pass_start = plan->weights.start;
    int64_t weights = weight_decoder_job_weights(&timing->core.machine, plan, job);
    mac->pass_weights += weights;
    int64_t position = mac->pass_start + (int64_t)(mac->pass_weights * plan->bytes_per_weight);
    if (is_last_in_depth(plan->operation, job)) {
        position = mac->pass_start += plan->weights.pass_bytes;
        mac->pass_weights = 0;
    }
    prefetch_up_to(timing, CHANNEL_WEIGHTS, min64(position, plan->weights.end));
    return whole_cycles(weights * plan->cycles_per_weight);
}

static void start_job(U55Timing *timing, QueuedKernel *kernel, const Job *job) {
    MacUnit *mac = &timing->mac;
    const KernelPlan *plan = &kernel->plan;
    int64_t computing = mac_job_cycles(&timing->core.machine, plan, job), decoding = 0;
    mac->tail = 0;
    if (has_weights(plan->operation->kind)) {
        int64_t before = timing->streams[CHANNEL_WEIGHTS].wanted;
        decoding = start_decoding(timing, plan, job);
        // If the weights come late, the work on their last burst is still to do.
        int64_t bytes = timing->streams[CHANNEL_WEIGHTS].wanted - before, burst = timing->core.machine.bus.burst_bytes;
        mac->tail = (int64_t)((double)max64(computing, decoding) * burst / max64(bytes, burst));
        count_busy(&timing->core, &kernel->record, UNIT_DECODER, decoding);
        set_state(&timing->core, UNIT_DECODER, decoding >= computing ? CAUSE_DECODER : CAUSE_MAC, kernel->index,
                  job->index);
    }
    mac->running = mac->within_block = true;
    mac->start = timing->core.now;
    mac->end = timing->core.now + max64(computing, decoding);
    count_busy(&timing->core, &kernel->record, UNIT_MAC, computing);
    timing->core.counters.mac_cycles_by_width[plan->operation->ifm.element_bytes / 2] += computing;
    set_state(&timing->core, UNIT_MAC, decoding > computing ? CAUSE_DECODER : CAUSE_MAC, kernel->index, job->index);
    wake(&timing->core, ACTOR_MAC, mac->end);
}

static bool waits_for(U55Timing *timing, const QueuedKernel *kernel, const Job *job, Cause cause) {
    set_state(&timing->core, UNIT_MAC, cause, kernel->index, job->index);
    if (cause == CAUSE_WEIGHT_READ)
        set_state(&timing->core, UNIT_DECODER, cause, kernel->index, job->index);
    return false;
}

static bool may_start(U55Timing *timing, const QueuedKernel *kernel, const JobBuffer *buffer) {
    const MacUnit *mac = &timing->mac;
    if (!mac->within_block && mac->filled - mac->drained == PAIR)
        return waits_for(timing, kernel, &buffer->job, CAUSE_OUTPUT);
    // Accumulators that start at another bank overlap both of the old ones.
    if (buffer->job.index == 0 && mac->filled > mac->drained &&
        kernel_at(timing, buffer->kernel - 1)->plan.operation->u55.ab_start != kernel->plan.operation->u55.ab_start)
        return waits_for(timing, kernel, &buffer->job, CAUSE_OUTPUT);
    if (!has_come(&timing->core, ACTOR_MAC, buffer->ready))
        return waits_for(timing, kernel, &buffer->job, CAUSE_IFM_READ);
    if (kernel->plan.weights.pass_bytes > 0 &&
        !has_come(&timing->core, ACTOR_MAC, prefetch_first_arrival(timing, CHANNEL_WEIGHTS)))
        return waits_for(timing, kernel, &buffer->job, CAUSE_WEIGHT_READ);
    return true;
}

static bool finish_job(U55Timing *timing) {
    MacUnit *mac = &timing->mac;
    const JobBuffer *buffer = slot(timing->input.buffers, timing->input.released);
    const QueuedKernel *kernel = kernel_at(timing, buffer->kernel);
    if (!has_come(&timing->core, ACTOR_MAC, mac->end))
        return false;
    if (kernel->plan.weights.pass_bytes > 0) {
        int64_t arrival = prefetch_last_arrival(timing, CHANNEL_WEIGHTS);
        if (!has_come(&timing->core, ACTOR_MAC, arrival == TIMING_FOREVER ? arrival : arrival + mac->tail))
            return waits_for(timing, kernel, &buffer->job, CAUSE_WEIGHT_READ);
    }
    if (timing->core.observer)
        accounts_tell_work(&timing->core, UNIT_MAC, mac->start);
    mac->running = false;
    if (buffer->job.ends_block) {
        int64_t ready = timing->core.now + delay(&timing->core, PARAMETER_MAC_PIPELINE);
        *slot(timing->mac.accumulators, mac->filled) = (JobBuffer){buffer->kernel, ready, buffer->job};
        if (mac->filled++ == mac->drained)
            wake(&timing->core, ACTOR_OUTPUT, ready);
        mac->within_block = false;
    }
    set_idle(&timing->core, UNIT_DECODER);
    input_release(timing);
    return true;
}

void mac_step(U55Timing *timing) {
    if (timing->mac.running && !finish_job(timing))
        return;
    const InputUnit *input = &timing->input;
    if (input->released == input->filled) {
        const QueuedKernel *next = kernel_at(timing, input->kernel);
        if (input->has_job && !is_elementwise(next->plan.operation->kind))
            waits_for(timing, next, &input->job, CAUSE_IFM_READ);
        else
            set_idle(&timing->core, UNIT_MAC);
        return;
    }
    const JobBuffer *buffer = slot(timing->input.buffers, input->released);
    QueuedKernel *kernel = kernel_at(timing, buffer->kernel);
    if (is_elementwise(kernel->plan.operation->kind))
        set_idle(&timing->core, UNIT_MAC);
    else if (may_start(timing, kernel, buffer))
        start_job(timing, kernel, &buffer->job);
}
