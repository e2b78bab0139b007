#include "sim/device/adapter.h"

enum { MAXR, MAXW, MAXRW, RLATENCY, WLATENCY, PULSE_ON, PULSE_OFF, BWCAP, MODE = 10, VERSION = 14 };

// The adapter's driver refuses any other.
enum { KNOWN_VERSION = 0x1117 };

uint32_t adapter_read(const Adapter *adapter, uint32_t offset) {
    return offset / 4 == VERSION ? KNOWN_VERSION : offset / 4 < ADAPTER_WORDS ? adapter->words[offset / 4] : 0;
}

void adapter_write(Adapter *adapter, uint32_t offset, uint32_t value) {
    uint32_t word = offset / 4, bits = word <= MAXRW ? 0x3F : word <= WLATENCY ? 0xFFF : 0xFFFF;
    if (word < ADAPTER_WORDS)
        adapter->words[word] = value & bits;
}

PortTiming adapter_timing(const Adapter *adapter) {
    const uint32_t *words = adapter->words;
    PortTiming timing = {.maxr = (int)words[MAXR],
                         .maxw = (int)words[MAXW],
                         .maxrw = (int)words[MAXRW],
                         .rlatency = (int)words[RLATENCY],
                         .wlatency = (int)words[WLATENCY]};
    if (words[PULSE_ON]) {
        timing.pulse_on = (int)words[PULSE_ON];
        timing.pulse_off = (int)words[PULSE_OFF];
        timing.bwcap = (int)words[BWCAP];
    }
    return timing;
}

bool adapter_reorders(const Adapter *adapter) {
    return adapter->words[MODE] & 0xE;
}
