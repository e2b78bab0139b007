#include "sim/timing/u55/units.h"

#include "common/base/integers.h"

static WorkItem work_of(const U55Timing *timing, int64_t kernel, int64_t index) {
    return (WorkItem){true, timing->kernels[kernel % PAIR].index, index};
}

static void find_buffers(const U55Timing *timing, TimingProgress *progress) {
    const InputUnit *input = &timing->input;
    const MacUnit *mac = &timing->mac;
    for (int64_t n = input->released; n < input->filled; n++)
        progress->inputs[n % PAIR] =
            work_of(timing, timing->input.buffers[n % PAIR].kernel, timing->input.buffers[n % PAIR].job.index);
    if (timing->core.sending[CHANNEL_IFM].active)
        progress->inputs[input->filled % PAIR] = work_of(timing, input->kernel, input->job.index);
    for (int64_t n = mac->drained; n < mac->filled; n++)
        progress->accumulators[n % PAIR] = work_of(timing, timing->mac.accumulators[n % PAIR].kernel,
                                                   timing->mac.accumulators[n % PAIR].job.block_index);
    if (mac->within_block) {
        JobBuffer next = input->released < input->filled ? timing->input.buffers[input->released % PAIR]
                                                         : (JobBuffer){.kernel = input->kernel, .job = input->job};
        progress->accumulators[mac->filled % PAIR] = work_of(timing, next.kernel, next.job.block_index);
    }
    if (timing->output.running)
        progress->output = work_of(timing, timing->output.kernel, timing->core.units[UNIT_OUTPUT].index);
}

static TrainProgress train_on(const U55Timing *timing, Channel channel) {
    const Sending *sending = &timing->core.sending[channel];
    TrainProgress train = {{sending->active, sending->operation, sending->index},
                           sending->port,
                           .of_ifm2 = channel == CHANNEL_IFM && timing->input.reading_ifm2};
    if (!sending->active || (channel != CHANNEL_WEIGHTS && channel != CHANNEL_SCALES))
        return train;
    for (int64_t n = timing->kernels_finished; n < timing->kernels_issued; n++) {
        const QueuedKernel *kernel = &timing->kernels[n % PAIR];
        const Stretch *stretch = channel == CHANNEL_WEIGHTS ? &kernel->plan.weights : &kernel->plan.scales;
        if (kernel->index != sending->operation || stretch->pass_bytes == 0)
            continue;
        train.end_byte = (timing->streams[channel].requested - stretch->start - 1) % stretch->pass_bytes + 1;
        train.first_byte = max64(train.end_byte - sending->traffic.beats * timing->core.machine.bus.beat_bytes, 0);
    }
    return train;
}

TimingProgress u55_progress(const TimingCore *core) {
    const U55Timing *timing = (const U55Timing *)core;
    TimingProgress progress = {.control = timing->control.next};
    for (int64_t n = timing->kernels_finished; n < timing->kernels_issued; n++)
        progress.kernels[n - timing->kernels_finished] = work_of(timing, n, timing->kernels[n % PAIR].blocks_written);
    find_buffers(timing, &progress);
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        progress.trains[channel] = train_on(timing, channel);
    return progress;
}
