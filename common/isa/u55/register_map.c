// The U55's and U65's registers, as Arm's open core driver uses them.
#include "common/isa/u55/device.h"

#include "common/base/integers.h"
#include "common/isa/register_map.h"

enum { REGISTER_AXI_LIMIT = 0x40, LIMITS_PER_PORT = 2 };

static uint32_t id_word(const NpuConfig *npu) {
    return npu->product == PRODUCT_U55 ? 0x10104201 : 0x10066001;
}

// Two bits choose one of four AXI_LIMIT registers, of which each port has two. The timing model has one burst length,
// and one limit for each port, so it gets the largest.
static void configure_ports(const NpuConfig *npu, const uint32_t registers[REGISTER_WORDS], Platform *platform) {
    platform->command_port = (registers[REGISTER_QCONFIG / 4] & 3) / LIMITS_PER_PORT;
    for (int region = 0; region < REGION_COUNT; region++)
        platform->region_port[region] = (registers[REGISTER_REGIONCFG / 4] >> 2 * region & 3) / LIMITS_PER_PORT;
    int64_t burst_code = 0;
    for (int port = 0; port < PORT_COUNT; port++) {
        int64_t reads = 0, writes = 0;
        for (int i = 0; i < LIMITS_PER_PORT; i++) {
            uint32_t limit = registers[REGISTER_AXI_LIMIT / 4 + port * LIMITS_PER_PORT + i];
            burst_code = max64(burst_code, limit & 3);
            reads = max64(reads, (limit >> 16 & 0xFF) + 1);
            writes = max64(writes, (limit >> 24) + 1);
        }
        PortTiming *timing = &platform->ports[port];
        timing->maxr = lower_open_limit(timing->maxr, (int)reads, npu->open_reads);
        timing->maxw = lower_open_limit(timing->maxw, (int)writes, npu->open_writes);
    }
    platform->burst_bytes = 64 << min64(burst_code, 2);
}

static const PmuEvent events[] = {
    PMU_COMMON_EVENTS,
    {0x22, "CC_STALLED_ON_SHRAM_RECONFIG"},
    {0x31, "MAC_ACTIVE_8BIT"},
    {0x32, "MAC_ACTIVE_16BIT"},
    {0x34, "MAC_STALLED_BY_WD_ACC"},
    {0x35, "MAC_STALLED_BY_WD"},
    {0x38, "MAC_ACTIVE_32BIT"},
    {0x41, "AO_ACTIVE_8BIT"},
    {0x42, "AO_ACTIVE_16BIT"},
    {0x43, "AO_STALLED_BY_OFMP_OB"},
    {0x44, "AO_STALLED_BY_OFMP"},
    {0x46, "AO_STALLED_BY_ACC_IB"},
    {0x47, "AO_STALLED_BY_ACC"},
    {0x48, "AO_STALLED_BY_IB"},
    {0x52, "WD_STALLED_BY_WS"},
    PMU_PORT_EVENTS(0x80, "AXI0"),
    PMU_PORT_EVENTS(0x180, "AXI1"),
    {0},
};

const RegisterMap u55_register_map = {
    .id = id_word,
    .weight_fault = 1 << 7,
    .pmu = {.control = 0x180, .counts = 0x300, .events = 0x380, .counters = 4, .known = events},
    .configure_ports = configure_ports,
};
