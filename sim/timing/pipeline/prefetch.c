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

static void enter_stretch(ReadAhead *stream, const Stretch *stretch, double buffer_bytes) {
    int burst_bytes = stretch->burst_bytes;
    stream->stretch = *stretch;
    stream->buffer_bytes = max64((int64_t)buffer_bytes, burst_bytes);
    stream->least_train_bytes = max64(stream->buffer_bytes / ARRIVAL_HISTORY & -burst_bytes, burst_bytes);
    stream->train_bytes = clamp64(stream->train_bytes, stream->least_train_bytes, stream->buffer_bytes);
    stream->open_bursts = larger(stream->buffer_bytes * stretch->bursts_per_byte, 1);
}

void prefetch_init(Pipeline *timing, int64_t command_bytes) {
    const TimingMachine *machine = &timing->core.machine;
    Stretch all = machine_stretch(machine, CHANNEL_COMMANDS, machine->command_port, 0, command_bytes, 1);
    enter_stretch(&timing->streams[CHANNEL_COMMANDS], &all, parameter(machine, PARAMETER_COMMAND_BUFFER));
}

// How much to ask for now. Trains are whole bursts, but for the last of a stretch.
EVENT_STEP int64_t next_train_bytes(const ReadAhead *stream) {
    int64_t left = stream->stretch.end - stream->requested, missing = stream->wanted - stream->requested;
    int64_t whole_bursts = -stream->stretch.burst_bytes;
    int64_t most = min64(stream->train_bytes, missing + stream->buffer_bytes + stream->more_bytes);
    int64_t ahead = most & whole_bursts;
    if (missing > 0)
        return min64(max64((missing + ~whole_bursts) & whole_bursts, ahead), left);
    if (left <= most)
        return left;
    return ahead >= stream->least_train_bytes ? ahead : 0;
}

static __attribute__((noinline)) void send_train(Pipeline *timing, Channel channel, int64_t bytes) {
    if (channel_writes(channel)) // which lets the compiler leave out the port's half for writes
        __builtin_unreachable();
    TimingCore *core = &timing->core;
    ReadAhead *stream = &timing->streams[channel];
    Request request = {
        .traffic = {pieces_of(bytes, core->machine.npu->beat_bytes),
                    max64((int64_t)(bytes * stream->stretch.bursts_per_byte + 0.5), 1)},
        .open_bursts = stream->open_bursts,
    };
    stream->requested += bytes;
    stream->first_arrival = core->now + core->latencies[stream->stretch.port][false];
    int operation = channel == CHANNEL_COMMANDS ? (int)min64(timing->control.next, core->count - 1)
                                                : kernel_at(timing, stream->kernel)->index;
    dma_send(core, channel, stream->stretch.port, &request, operation, 0);
}

EVENT_STEP void send_from_stretch(Pipeline *timing, Channel channel) {
    int64_t bytes = next_train_bytes(&timing->streams[channel]);
    if (bytes > 0)
        send_train(timing, channel, bytes);
}

// Goes on to the first issued operation that has bytes left to read, if that may be read now.
static __attribute__((noinline)) void send_for_next_kernel(Pipeline *timing, Channel channel) {
    ReadAhead *stream = &timing->streams[channel];
    for (int64_t number = timing->kernels_finished; number < timing->kernels_issued; number++) {
        const QueuedKernel *kernel = kernel_at(timing, number);
        const Stretch *stretch = channel == CHANNEL_WEIGHTS ? &kernel->plan.weights : &kernel->plan.scales;
        if (stream->requested >= stretch->end)
            continue;
        if (kernel->plan.constants_follow_input && !kernel->has_begun)
            return;
        enter_stretch(stream, stretch, prefetch_buffer_bytes(&timing->core.machine, &kernel->plan, channel));
        stream->more_bytes = channel == CHANNEL_WEIGHTS ? kernel->plan.decoder_buffer : 0;
        stream->kernel = number;
        send_from_stretch(timing, channel);
        return;
    }
}

// The channel has no train.
EVENT_STEP void send_more(Pipeline *timing, Channel channel) {
    const ReadAhead *stream = &timing->streams[channel];
    if (stream->requested < stream->stretch.end)
        send_from_stretch(timing, channel);
    else if (channel != CHANNEL_COMMANDS)
        send_for_next_kernel(timing, channel);
}

void prefetch_step(Pipeline *timing, Channel channel) {
    if (!timing->core.sending[channel].active)
        send_more(timing, channel);
}

void prefetch_up_to(Pipeline *timing, Channel channel, int64_t position) {
    ReadAhead *stream = &timing->streams[channel];
    // Trains as long as the consumer's pieces of work let each piece see its own bytes arrive.
    stream->train_bytes = clamp64(position - stream->wanted, stream->least_train_bytes, stream->buffer_bytes);
    stream->wanted = position;
    if (!timing->core.sending[channel].active)
        send_more(timing, channel);
}

// The consumer wakes up then in any case.
static int64_t busy_until(const Pipeline *timing, Channel channel) {
    return channel == CHANNEL_WEIGHTS ? timing->mac.end : channel == CHANNEL_SCALES ? timing->output.end : 0;
}

void prefetch_sent(Pipeline *timing, Channel channel, int64_t arrival) {
    ReadAhead *stream = &timing->streams[channel];
    if (stream->arrivals[0].position < stream->wanted && arrival > busy_until(timing, channel))
        wake(&timing->core, consumers[channel], arrival);
    for (int i = ARRIVAL_HISTORY - 1; i > 0; i--)
        stream->arrivals[i] = stream->arrivals[i - 1];
    stream->arrivals[0].position = stream->requested;
    stream->arrivals[0].time = max64(arrival, stream->arrivals[1].time);
    send_more(timing, channel);
}
