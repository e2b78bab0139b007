// Stalls that the performance monitors count, and that no single state of a unit gives.
#pragma once

#include "common/base/integers.h"
#include "sim/timing/core/timeline.h"

// A job that the decoder paces is partly work and partly stall.
static inline int64_t cycles_mac_lacks_weights(const TimingCounters *counters) {
    const int64_t *mac = counters->unit_cycles[UNIT_MAC];
    return max64(mac[CAUSE_MAC] + mac[CAUSE_DECODER] + mac[CAUSE_WEIGHT_READ] - counters->busy[UNIT_MAC], 0);
}

static inline int64_t cycles_decoder_is_ahead(const TimingCounters *counters) {
    const int64_t *decoder = counters->unit_cycles[UNIT_DECODER];
    return max64(decoder[CAUSE_DECODER] + decoder[CAUSE_MAC] - counters->busy[UNIT_DECODER], 0);
}
