// The MAC array: takes a strip from the input buffers, with weights from the decoder, into the accumulators.
#include "sim/timing/pipeline/units.h"

static int64_t accumulators_of(const KernelPlan *plan, const JobStrip *strip) {
    const Extent *block = &strip->job.block.extent;
    return (int64_t)block->height * block->width * whole_pieces(block->depth, plan->micro_block.depth);
}

// The last job of a block completes its channels one after another, so the first can leave before the last are done.
static const JobStrip *take_channels(MacUnit *mac, const KernelPlan *plan, const JobStrip *whole) {
    JobStrip *strip = &mac->strip;
    *strip = *whole;
    int32_t left = whole->job.block.extent.depth - mac->channels_done;
    if (whole->job.ends_block && whole->job.block.extent.depth > plan->strip_depth) {
        strip->job.block.c += mac->channels_done;
        strip->job.block.extent.depth = (int32_t)min64(plan->strip_depth, left);
        strip->starts_job = mac->channels_done == 0;
        strip->ends_job = left <= plan->strip_depth;
    }
    return strip;
}

static void start_strip(Pipeline *timing, QueuedKernel *kernel, const JobStrip *strip) {
    MacUnit *mac = &timing->mac;
    const KernelPlan *plan = &kernel->plan;
    const Job *job = &strip->job;
    JobWork work = job_work(plan, job);
    int64_t computing = work.cycles + (strip->starts_job ? delay(&timing->core, PARAMETER_MAC_JOB_CYCLES) : 0);
    int64_t decoding = 0;
    mac->tail = 0;
    if (plan->cycles_per_weight > 0 && strip->is_top) {
        int64_t before = timing->streams[CHANNEL_WEIGHTS].wanted;
        decoding = decoder_start(timing, plan, job, work.weights);
        // If the weights come late, the work on their last burst is still to do.
        int64_t bytes = timing->streams[CHANNEL_WEIGHTS].wanted - before, burst = plan->weights.burst_bytes;
        int64_t cycles = max64(computing, decoding);
        mac->tail = bytes <= burst ? cycles : cycles_rounded_down((double)cycles * burst / bytes);
        count_busy(&timing->core, &kernel->record, UNIT_DECODER, decoding);
        set_state(&timing->core, UNIT_DECODER, decoding >= computing ? CAUSE_DECODER : CAUSE_MAC, kernel->index,
                  job->index);
    }
    mac->running = mac->within_block = true;
    if (strip->starts_job)
        mac->start = timing->core.now;
    mac->end = timing->core.now + max64(computing, decoding);
    count_busy(&timing->core, &kernel->record, UNIT_MAC, computing);
    timing->core.counters.mac_cycles_by_width[width_index(&plan->operation->ifm)] += computing;
    set_state(&timing->core, UNIT_MAC, decoding > computing ? CAUSE_DECODER : CAUSE_MAC, kernel->index, job->index);
    wake(&timing->core, ACTOR_MAC, mac->end);
}

static bool waits_for(Pipeline *timing, const QueuedKernel *kernel, const Job *job, Cause cause) {
    set_state(&timing->core, UNIT_MAC, cause, kernel->index, job->index);
    if (cause == CAUSE_WEIGHT_READ)
        set_state(&timing->core, UNIT_DECODER, cause, kernel->index, job->index);
    return false;
}

static bool may_start(Pipeline *timing, const QueuedKernel *kernel, const JobStrip *strip) {
    const MacUnit *mac = &timing->mac;
    const KernelPlan *plan = &kernel->plan;
    if (mac->within_block ? ring_is_full(&mac->accumulators)
                          : !ring_has_room(&mac->accumulators, plan->accumulator_slots, plan->accumulator_room,
                                           accumulators_of(plan, strip)))
        return waits_for(timing, kernel, &strip->job, CAUSE_OUTPUT);
    // Accumulators that start at another bank overlap both of the old ones.
    if (strip->job.index == 0 && strip->starts_job && !mac->within_block && !ring_is_empty(&mac->accumulators) &&
        kernel_at(timing, strip->kernel - 1)->plan.banks.accumulator_start != plan->banks.accumulator_start)
        return waits_for(timing, kernel, &strip->job, CAUSE_OUTPUT);
    if (!has_come(&timing->core, ACTOR_MAC, strip->ready))
        return waits_for(timing, kernel, &strip->job, CAUSE_IFM_READ);
    if (plan->weights.pass_bytes > 0 && strip->is_top &&
        !has_come(&timing->core, ACTOR_MAC, prefetch_first_arrival(timing, CHANNEL_WEIGHTS)))
        return waits_for(timing, kernel, &strip->job, CAUSE_WEIGHT_READ);
    return true;
}

static void hand_over(Pipeline *timing, const KernelPlan *plan, const JobStrip *strip) {
    MacUnit *mac = &timing->mac;
    int64_t ready = timing->core.now + delay(&timing->core, PARAMETER_MAC_PIPELINE);
    if (ring_is_empty(&mac->accumulators))
        wake(&timing->core, ACTOR_OUTPUT, ready);
    ring_add(&mac->accumulators, strip, ready, accumulators_of(plan, strip));
    mac->within_block = mac->channels_done > 0;
}

static bool finish_strip(Pipeline *timing) {
    MacUnit *mac = &timing->mac;
    const JobStrip *strip = &mac->strip;
    const QueuedKernel *kernel = kernel_at(timing, strip->kernel);
    if (!has_come(&timing->core, ACTOR_MAC, mac->end))
        return false;
    if (kernel->plan.weights.pass_bytes > 0) {
        int64_t arrival = prefetch_last_arrival(timing, CHANNEL_WEIGHTS);
        if (!has_come(&timing->core, ACTOR_MAC, arrival == TIMING_FOREVER ? arrival : arrival + mac->tail))
            return waits_for(timing, kernel, &strip->job, CAUSE_WEIGHT_READ);
    }
    if (timing->core.observer && strip->ends_job)
        accounts_tell_work(&timing->core, UNIT_MAC, mac->start);
    mac->running = false;
    mac->channels_done += strip->job.block.extent.depth;
    if (mac->channels_done == ring_oldest(&timing->input.buffers)->job.block.extent.depth)
        mac->channels_done = 0;
    if (strip->job.ends_block)
        hand_over(timing, &kernel->plan, strip);
    set_idle(&timing->core, UNIT_DECODER);
    if (mac->channels_done == 0)
        input_release(timing);
    return true;
}

void mac_step(Pipeline *timing) {
    if (timing->mac.running && !finish_strip(timing))
        return;
    const InputUnit *input = &timing->input;
    if (ring_is_empty(&input->buffers)) {
        const QueuedKernel *next = kernel_at(timing, input->kernel);
        if (input->has_job && next->plan.uses_array)
            waits_for(timing, next, &input->strip.job, CAUSE_IFM_READ);
        else
            set_idle(&timing->core, UNIT_MAC);
        return;
    }
    const JobStrip *strip = ring_oldest(&input->buffers);
    QueuedKernel *kernel = kernel_at(timing, strip->kernel);
    if (!kernel->plan.uses_array)
        set_idle(&timing->core, UNIT_MAC);
    else if (may_start(timing, kernel, strip))
        start_strip(timing, kernel, take_channels(&timing->mac, &kernel->plan, strip));
}
