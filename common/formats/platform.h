// The memory system around an NPU, as far as time depends on it.
#pragma once

#include "common/isa/npu_config.h"

// The keys of Arm's timing adapter. 0 means no limit.
typedef struct {
    int maxr, maxw, maxrw;  // open transactions
    int rlatency, wlatency; // cycles
    int pulse_on, pulse_off, bwcap;
} PortTiming;

typedef struct {
    const char *name, *description;
    double clock_mhz;
    int burst_bytes;
    PortTiming ports[PORT_COUNT];
    uint8_t region_port[REGION_COUNT], command_port;
} Platform;
