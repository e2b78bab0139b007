// The DMA controller's side of the ports: it starts each channel's trains, and tells the channel when one is sent.
#include "sim/timing/units.h"

void dma_send(Timing *timing, Channel channel, int port, const Request *request, int operation, int64_t index) {
    timing->sending[channel] = (Sending){true, port, operation, timing->now, index, request->traffic};
    port_send(&timing->ports[port], timing->now, channel, request);
    timing->unplanned_ports |= 1U << port;
}

static void train_sent(Timing *timing, Channel channel, int port) {
    int64_t arrival = timing->now + timing->latencies[port][channel_writes(channel)];
    timing->sending[channel].active = false;
    switch (channel) {
    case CHANNEL_IFM:
        input_sent(timing, arrival);
        break;
    case CHANNEL_OFM:
        accounts_add_train(timing, channel, &kernel_at(timing, timing->output.kernel)->record, arrival);
        output_step(timing);
        break;
    case CHANNEL_COPY_READ:
    case CHANNEL_COPY_WRITE:
        copy_sent(timing, channel, arrival);
        break;
    default:
        prefetch_sent(timing, channel, arrival);
    }
}

void dma_step_port(Timing *timing, int port) {
    timing->unplanned_ports |= 1U << port;
    FOR_EACH_BIT (channel, port_take_sent(&timing->ports[port], timing->now))
        train_sent(timing, channel, port);
}

void dma_plan_port(Timing *timing, int port) {
    static const Cause causes[CHANNEL_COUNT] = {CAUSE_COMMAND_READ, CAUSE_IFM_READ, CAUSE_WEIGHT_READ,
                                                CAUSE_SCALE_READ,   CAUSE_COPY,     CAUSE_OFM_WRITE,
                                                CAUSE_COPY};
    timing->wake[ACTOR_AXI0 + port] = port_plan(&timing->ports[port]);
    unsigned active = timing->ports[port].active;
    if (!active) {
        set_idle(timing, UNIT_AXI0 + port);
        return;
    }
    // A port that serves several channels is shown as serving the first.
    Channel channel = __builtin_ctz(active);
    set_state(timing, UNIT_AXI0 + port, causes[channel], timing->sending[channel].operation,
              timing->sending[channel].index);
}
