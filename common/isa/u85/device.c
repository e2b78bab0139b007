#include "common/isa/register_map.h"
#include "common/isa/u85/rules.h"

static const char *const status_bits[] = {
    "the NPU is still running",
    "an interrupt is raised",
    NULL, // the bus fault
    "a reset is under way",
    "a command could not be parsed: the stream is damaged, or the NPU sees other bytes than the CPU wrote",
    "the end of the command queue was reached",
    "the PMU raised an interrupt",
    "this bit is reserved",
    "an internal RAM had an ECC error",
    "a branch failed: check that its target is a command of the stream",
};

static const char *const channels[16] = {
    "reading commands",     "reading an IFM",    "reading weights",
    "reading scales",       "reading for a DMA", [6] = "reading a DMA's indices",
    [8] = "writing an OFM", "writing for a DMA",
};

static const char *const ports[] = {"an SRAM port", "an external port"};

const DeviceRegisters u85_device = {
    .map = &u85_register_map,
    .flags = status_bits,
    .flag_count = COUNT_OF(status_bits),
    .bus_fault = 2,
    .port = {11, COUNT_OF(ports), ports},
    .channel = {12, COUNT_OF(channels), channels},
};
