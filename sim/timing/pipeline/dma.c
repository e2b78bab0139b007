// Tells each of the DMA controller's channels when a port has sent its train.
#include "sim/timing/pipeline/units.h"

static void train_sent(Pipeline *timing, Channel channel, int port) {
    int64_t arrival = engine_end_train(&timing->core, channel, port);
    switch (channel) {
    case CHANNEL_IFM:
        input_sent(timing, arrival);
        break;
    case CHANNEL_OFM:
        output_sent(timing, arrival);
        break;
    case CHANNEL_COPY_READ:
    case CHANNEL_COPY_WRITE:
        copy_sent(timing, channel, arrival);
        break;
    default:
        prefetch_sent(timing, channel, arrival);
    }
}

void dma_step_port(Pipeline *timing, int port) {
    FOR_EACH_BIT (channel, engine_take_sent(&timing->core, port))
        train_sent(timing, channel, port);
}
