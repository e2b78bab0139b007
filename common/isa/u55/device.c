#include "common/isa/u55/device.h"

static const char *const status_bits[] = {
    COMMON_STATUS_FLAGS,
    "the weight decoder met a damaged stream: check region 0's base address, and that the file is for this NPU",
    "an internal RAM had an ECC error",
};

static const char *const channels[16] = {
    "reading commands",  "reading an IFM",       "reading weights",   "reading scales",
    "reading for a DMA", [8] = "writing an OFM", "writing for a DMA",
};

static const char *const ports[] = {"AXI0", "AXI1"};

const DeviceRegisters u55_device = {
    .flags = status_bits,
    .flag_count = COUNT_OF(status_bits),
    .bus_fault = 2,
    .map = &u55_register_map,
    .port = {11, COUNT_OF(ports), ports},
    .channel = {12, COUNT_OF(channels), channels},
};
