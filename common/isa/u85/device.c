#include "common/isa/u85/device.h"

static const char *const status_bits[] = {
    COMMON_STATUS_FLAGS,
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
