// The DMA channels that read a stream in order, ahead of its consumer: commands, weights, and scales.
//
// A consumer says how far its present piece of work reaches. The channel sends one train up to there, and then fills
// its buffer beyond, running on into the next operation's stream once control has issued that.
#include "sim/timing/pipeline/units.h"

static const Actor consumers[] = {
    [CHANNEL_COMMANDS] = ACTOR_CONTROL, [CHANNEL_WEIGHTS] = ACTOR_MAC, [CHANNEL_SCALES] = ACTOR_OUTPUT};

double prefetch_buffer_bytes(const TimingMachine *machine, const KernelPlan *plan, Channel channel) {
    if (channel == CHANNEL_WEIGHTS)
        return (double)plan->weight_buffer;
    return parameter(machine, PARAMETER_SCALE_BUFFER) * machine->npu->cores;
}

static void size_buffer(ReadAhead *stream, int burst_bytes, double bytes) {
    stream->burst_bytes = burst_bytes;
    stream->buffer_bytes = max64((int64_t)bytes, burst_bytes);
    stream->least_train_bytes = max64(stream->buffer_bytes / ARRIVAL_HISTORY & -burst_bytes, burst_bytes);
    stream->train_bytes = clamp64(stream->train_bytes, stream->least_train_bytes, stream->buffer_bytes);
}

void prefetch_init(Pipeline *timing) {
    const TimingMachine *machine = &timing->core.machine;
    size_buffer(&timing->streams[CHANNEL_COMMANDS], timing->control.commands.burst_bytes,
                parameter(machine, PARAMETER_COMMAND_BUFFER));
}

static const Stretch *kernel_stretch(const QueuedKernel *kernel, Channel channel) {
    return channel == CHANNEL_WEIGHTS ? &kernel->plan.weights : &kernel->plan.scales;
}

// The issued operation whose share of the stream holds the byte at `position`, or NULL.
static QueuedKernel *kernel_holding(Pipeline *timing, Channel channel, int64_t position) {
    for (int64_t number = timing->kernels_finished; number < timing->kernels_issued; number++)
        if (position < kernel_stretch(kernel_at(timing, number), channel)->end)
            return kernel_at(timing, number);
    return NULL;
}

// How much to ask for now. Trains are whole bursts, but for the last of a stretch.
static int64_t next_train_bytes(const ReadAhead *stream, const Stretch *stretch) {
    int64_t left = stretch->end - stream->requested, missing = stream->wanted - stream->requested;
    int64_t room = missing + stream->buffer_bytes + stream->more_bytes;
    int64_t ahead = min64(stream->train_bytes, room) & -stream->burst_bytes;
    if (missing > 0)
        return min64(max64(pieces_of(missing, stream->burst_bytes) * stream->burst_bytes, ahead), left);
    if (left <= min64(stream->train_bytes, room))
        return left;
    return ahead >= stream->least_train_bytes ? ahead : 0;
}

static void send_next(Pipeline *timing, Channel channel, const Stretch *stretch, int operation) {
    ReadAhead *stream = &timing->streams[channel];
    int64_t bytes = next_train_bytes(stream, stretch);
    if (bytes <= 0)
        return;
    Request request = {
        .traffic = {pieces_of(bytes, timing->core.machine.npu->beat_bytes),
                    max64((int64_t)(bytes * stretch->bursts_per_byte + 0.5), 1)},
        .open_bursts = larger(stream->buffer_bytes * stretch->bursts_per_byte, 1),
    };
    stream->requested += bytes;
    stream->first_arrival = timing->core.now + timing->core.latencies[stretch->port][false];
    dma_send(&timing->core, channel, stretch->port, &request, operation, 0);
}

void prefetch_step(Pipeline *timing, Channel channel) {
    if (timing->core.sending[channel].active)
        return;
    if (channel == CHANNEL_COMMANDS) {
        send_next(timing, channel, &timing->control.commands, min64(timing->control.next, timing->core.count - 1));
        return;
    }
    const QueuedKernel *kernel = kernel_holding(timing, channel, timing->streams[channel].requested);
    if (!kernel || (kernel->plan.constants_follow_input && !kernel->has_begun))
        return;
    const Stretch *stretch = kernel_stretch(kernel, channel);
    ReadAhead *stream = &timing->streams[channel];
    if (stream->requested == stretch->start) {
        size_buffer(stream, stretch->burst_bytes, prefetch_buffer_bytes(&timing->core.machine, &kernel->plan, channel));
        stream->more_bytes = channel == CHANNEL_WEIGHTS ? kernel->plan.decoder_buffer : 0;
    }
    send_next(timing, channel, stretch, kernel->index);
}

void prefetch_up_to(Pipeline *timing, Channel channel, int64_t position) {
    ReadAhead *stream = &timing->streams[channel];
    // Trains as long as the consumer's pieces of work let each piece see its own bytes arrive.
    stream->train_bytes = clamp64(position - stream->wanted, stream->least_train_bytes, stream->buffer_bytes);
    stream->wanted = position;
    prefetch_step(timing, channel);
}

void prefetch_sent(Pipeline *timing, Channel channel, int64_t arrival) {
    ReadAhead *stream = &timing->streams[channel];
    OperationTiming *record = &timing->control.record;
    if (channel != CHANNEL_COMMANDS)
        record = &kernel_holding(timing, channel, stream->requested - 1)->record;
    accounts_add_train(&timing->core, channel, record, arrival);

    if (stream->arrivals[0].position < stream->wanted)
        wake(&timing->core, consumers[channel], arrival);
    for (int i = ARRIVAL_HISTORY - 1; i > 0; i--)
        stream->arrivals[i] = stream->arrivals[i - 1];
    stream->arrivals[0].position = stream->requested;
    stream->arrivals[0].time = max64(arrival, stream->arrivals[1].time);
    prefetch_step(timing, channel);
}

int64_t prefetch_first_arrival(const Pipeline *timing, Channel channel) {
    const ReadAhead *stream = &timing->streams[channel];
    if (stream->arrivals[1].position > stream->wanted || stream->requested <= stream->wanted)
        return 0;
    bool is_in_latest_train = !timing->core.sending[channel].active || stream->arrivals[0].position <= stream->wanted;
    return is_in_latest_train ? stream->first_arrival : 0;
}

int64_t prefetch_last_arrival(const Pipeline *timing, Channel channel) {
    const ReadAhead *stream = &timing->streams[channel];
    int64_t time = TIMING_FOREVER;
    for (int i = 0; i < ARRIVAL_HISTORY && stream->arrivals[i].position >= stream->wanted; i++)
        time = stream->arrivals[i].time;
    return time;
}
