// The registers of a timing adapter, with which firmware slows one of the NPU's ports on Arm's reference boards.
#pragma once

#include "common/target/platform.h"

enum { ADAPTER_BYTES = 0x200, ADAPTER_WORDS = 16 };

// Zeroed, it adds no latency and sets no limit.
typedef struct {
    uint32_t words[ADAPTER_WORDS];
} Adapter;

uint32_t adapter_read(const Adapter *adapter, uint32_t offset);
void adapter_write(Adapter *adapter, uint32_t offset, uint32_t value);
PortTiming adapter_timing(const Adapter *adapter);

// Whether it is in a mode that the timing model lacks: one that reorders bursts at random.
bool adapter_reorders(const Adapter *adapter);
