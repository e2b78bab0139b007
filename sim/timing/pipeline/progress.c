#include "sim/timing/pipeline/units.h"

#include "common/base/integers.h"

static WorkItem work_of(const Pipeline *timing, int64_t kernel, int64_t index) {
    return (WorkItem){true, timing->kernels[kernel % PAIR].index, index};
}

// Shows the jobs, or blocks, of the two oldest strips in a ring.
static void show_ring(const Pipeline *timing, const Ring *ring, bool by_block, WorkItem pair[PAIR]) {
    for (int64_t n = ring->added - 1; n >= ring->removed; n--) {
        const JobStrip *strip = &ring->strips[n % RING_SIZE];
        pair[n % PAIR] = work_of(timing, strip->kernel, by_block ? strip->job.block_index : strip->job.index);
    }
}

static void find_buffers(const Pipeline *timing, TimingProgress *progress) {
    const InputUnit *input = &timing->input;
    const MacUnit *mac = &timing->mac;
    if (timing->core.sending[CHANNEL_IFM].active)
        progress->inputs[input->buffers.added % PAIR] = work_of(timing, input->kernel, input->strip.job.index);
    show_ring(timing, &input->buffers, false, progress->inputs);
    if (mac->within_block) {
        const JobStrip *next = ring_is_empty(&input->buffers) ? &input->strip : ring_oldest(&input->buffers);
        progress->accumulators[mac->accumulators.added % PAIR] = work_of(timing, next->kernel, next->job.block_index);
    }
    show_ring(timing, &mac->accumulators, true, progress->accumulators);
    if (timing->output.running)
        progress->output = work_of(timing, timing->output.kernel, timing->core.units[UNIT_OUTPUT].index);
}

static TrainProgress train_on(const Pipeline *timing, Channel channel) {
    const Sending *sending = &timing->core.sending[channel];
    TrainProgress train = {{sending->active, sending->operation, sending->index},
                           sending->port,
                           .of_ifm2 = channel == CHANNEL_IFM && timing->input.operands_read > 0};
    if (!sending->active || (channel != CHANNEL_WEIGHTS && channel != CHANNEL_SCALES))
        return train;
    for (int64_t n = timing->kernels_finished; n < timing->kernels_issued; n++) {
        const QueuedKernel *kernel = &timing->kernels[n % PAIR];
        const Stretch *stretch = channel == CHANNEL_WEIGHTS ? &kernel->plan.weights : &kernel->plan.scales;
        if (kernel->index != sending->operation || stretch->pass_bytes == 0)
            continue;
        train.end_byte = (timing->streams[channel].requested - stretch->start - 1) % stretch->pass_bytes + 1;
        train.first_byte = max64(train.end_byte - (int64_t)train_of(&timing->core, channel)->beats *
                                                      timing->core.machine.npu->beat_bytes,
                                 0);
    }
    return train;
}

TimingProgress pipeline_progress(const Pipeline *timing) {
    TimingProgress progress = {.control = timing->control.next};
    for (int64_t n = timing->kernels_finished; n < timing->kernels_issued; n++)
        progress.kernels[n - timing->kernels_finished] = work_of(timing, n, timing->kernels[n % PAIR].blocks_written);
    find_buffers(timing, &progress);
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        progress.trains[channel] = train_on(timing, channel);
    return progress;
}
