// The U85's registers, as Arm's open core driver uses them.
#include "common/isa/u85/device.h"

#include "common/base/integers.h"
#include "common/isa/register_map.h"

enum { REGISTER_MEM_ATTR = 0x40, REGISTER_AXI_SRAM = 0x50 }; // AXI_EXT is the next word

static uint32_t id_word(const NpuConfig *npu) {
    (void)npu;
    return 0x20007001;
}

// Two bits choose one of four MEM_ATTR registers, and a bit of that the kind of port.
static uint8_t chosen_port(const uint32_t registers[REGISTER_WORDS], uint32_t choice) {
    return registers[REGISTER_MEM_ATTR / 4 + (choice & 3)] >> 2 & 1;
}

// The timing model has one burst length, so it gets the larger.
static void configure_ports(const NpuConfig *npu, const uint32_t registers[REGISTER_WORDS], Platform *platform) {
    platform->command_port = chosen_port(registers, registers[REGISTER_QCONFIG / 4]);
    for (int region = 0; region < REGION_COUNT; region++)
        platform->region_port[region] = chosen_port(registers, registers[REGISTER_REGIONCFG / 4] >> 2 * region);
    int64_t burst_code = 0;
    for (int port = 0; port < PORT_COUNT; port++) {
        uint32_t limit = registers[REGISTER_AXI_SRAM / 4 + port];
        PortTiming *timing = &platform->ports[port];
        timing->maxr = lower_open_limit(timing->maxr, (int)(limit & 0x3F) + 1, npu->open_reads);
        timing->maxw = lower_open_limit(timing->maxw, (int)(limit >> 8 & 0x1F) + 1, npu->open_writes);
        burst_code = max64(burst_code, limit >> 16 & 3);
    }
    platform->burst_bytes = 64 << min64(burst_code, 2);
}

static const PmuEvent events[] = {
    PMU_COMMON_EVENTS,
    {0x33, "MAC_DPU_ACTIVE"},
    {0x34, "MAC_STALLED_BY_W_OR_ACC"},
    {0x35, "MAC_STALLED_BY_W"},
    {0x43, "AO_STALLED_BY_BS_OR_OB"},
    {0x44, "AO_STALLED_BY_BS"},
    {0x46, "AO_STALLED_BY_AB_OR_CB"},
    {0x47, "AO_STALLED_BY_AB"},
    {0x48, "AO_STALLED_BY_CB"},
    PMU_PORT_EVENTS(0x80, "SRAM"),
    PMU_PORT_EVENTS(0x180, "EXT"),
    {0},
};

const RegisterMap u85_register_map = {
    .id = id_word,
    .weight_fault = STATUS_PARSE_FAULT, // its STATUS has no bit for weights
    .pmu = {.control = 0x1180, .counts = 0x1300, .events = 0x1380, .counters = 8, .known = events},
    .configure_ports = configure_ports,
};
