// Where a generation keeps the registers that a driver programs, for sim/device to answer them.
#pragma once

#include "common/target/platform.h"

enum { REGISTER_BLOCK_BYTES = 0x1000, REGISTER_WORDS = REGISTER_BLOCK_BYTES / 4, MAX_EVENT_COUNTERS = 8 };

// Every generation has these at the same offsets. An address takes two words, the low one first.
enum {
    REGISTER_ID = 0x00,
    REGISTER_STATUS = 0x04,
    REGISTER_CMD = 0x08,
    REGISTER_RESET = 0x0C,
    REGISTER_QBASE = 0x10,
    REGISTER_QREAD = 0x18,
    REGISTER_QCONFIG = 0x1C,
    REGISTER_QSIZE = 0x20,
    REGISTER_PROT = 0x24,
    REGISTER_CONFIG = 0x28,
    REGISTER_REGIONCFG = 0x3C,
    REGISTER_BASEP = 0x80,
};

enum {
    STATUS_INTERRUPT = 1 << 1,
    STATUS_BUS_FAULT = 1 << 2,
    STATUS_PARSE_FAULT = 1 << 4,
    STATUS_END_REACHED = 1 << 5,
    STATUS_PMU_INTERRUPT = 1 << 6,
};

// What a value of PMEVTYPER counts: one of the timing model's events by name, or one of these.
#define PMU_EVERY_CYCLE "CYCLE"
#define PMU_IDLE_CYCLES "NPU_IDLE"
#define PMU_NOTHING "NO_EVENT"

typedef struct {
    uint16_t code;
    const char *counts;
} PmuEvent;

// The events that have one code and one name in every generation.
// clang-format off
#define PMU_COMMON_EVENTS \
    {0x00, PMU_NOTHING}, \
    {0x11, PMU_EVERY_CYCLE}, \
    {0x20, PMU_IDLE_CYCLES}, \
    {0x21, "CC_STALLED_ON_BLOCKDEP"}, \
    {0x23, "NPU_ACTIVE"}, \
    {0x30, "MAC_ACTIVE"}, \
    {0x36, "MAC_STALLED_BY_ACC"}, \
    {0x37, "MAC_STALLED_BY_IB"}, \
    {0x40, "AO_ACTIVE"}, \
    {0x45, "AO_STALLED_BY_OB"}, \
    {0x50, "WD_ACTIVE"}, \
    {0x51, "WD_STALLED"}, \
    {0x53, "WD_STALLED_BY_WD_BUF"}
// clang-format on

// By the end of a stream every burst that was accepted has completed.
#define PMU_PORT_EVENTS(base, port)                                                           \
    {(base) + 0, port "_RD_TRANS_ACCEPTED"}, {(base) + 1, port "_RD_TRANS_ACCEPTED"},         \
        {(base) + 2, port "_RD_DATA_BEAT_RECEIVED"}, {(base) + 4, port "_WR_TRANS_ACCEPTED"}, \
        {(base) + 5, port "_WR_TRANS_ACCEPTED"}, {(base) + 6, port "_WR_TRANS_ACCEPTED"},     \
        {(base) + 7, port "_WR_DATA_BEAT_WRITTEN"}, {                                         \
        (base) + 12, PMU_EVERY_CYCLE                                                          \
    }

typedef struct {
    uint32_t control;        // PMCR, which the masks and the cycle counter follow at fixed distances
    uint32_t counts, events; // PMEVCNTR0 and PMEVTYPER0
    int counters;
    const PmuEvent *known; // up to the first that counts NULL
} PmuMap;

typedef struct RegisterMap {
    uint32_t (*id)(const NpuConfig *npu);
    uint32_t weight_fault; // the bit of STATUS for a damaged weight stream
    PmuMap pmu;
    // Sets the ports of the commands and regions, the burst length and the limits on open bursts, from a block of
    // registers. The ports' timing is already there, and its limits may only fall.
    void (*configure_ports)(const NpuConfig *npu, const uint32_t registers[REGISTER_WORDS], Platform *platform);
} RegisterMap;

// A limit of a PortTiming, in which 0 stands for none, after the NPU has been told to keep to `programmed` of `most`.
static inline int lower_open_limit(int limit, int programmed, int most) {
    return programmed < most && (limit == 0 || programmed < limit) ? programmed : limit;
}
