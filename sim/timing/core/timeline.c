#include "sim/timing/core/timeline.h"

#include <string.h>

const char *channel_name(Channel channel) {
    static const char *const names[CHANNEL_COUNT] = {"commands",  "IFM", "weights",   "scales",
                                                     "copy read", "OFM", "copy write"};
    return names[channel];
}

void timing_counters_add(TimingCounters *sum, const TimingCounters *more) {
    enum { COUNT = sizeof(TimingCounters) / sizeof(int64_t) };
    int64_t totals[COUNT], addends[COUNT];
    memcpy(totals, sum, sizeof totals);
    memcpy(addends, more, sizeof addends);
    for (int i = 0; i < COUNT; i++)
        totals[i] += addends[i];
    memcpy(sum, totals, sizeof totals);
}

bool unit_is_working(Unit unit, Cause cause) {
    static const Cause own[UNIT_AXI0] = {CAUSE_CONTROL, CAUSE_IFM_READ, CAUSE_COPY,
                                         CAUSE_DECODER, CAUSE_MAC,      CAUSE_OUTPUT};
    return unit >= UNIT_AXI0 ? cause != CAUSE_IDLE : cause == own[unit];
}
