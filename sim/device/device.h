// The NPU as firmware sees it: a block of registers and an interrupt. A stream runs to its end, with values, time and
// checks, within the write that starts it.
#pragma once

#include "sim/device/guest_memory.h"
#include "sim/stream_runner.h"

typedef struct Device Device;

// The NPU's registers, and then a page with a timing adapter for each kind of port. The U85's PMU lies in that page's
// gaps.
enum { DEVICE_ADAPTERS = 0x1000, DEVICE_BYTES = 0x2000 };

// One start of the NPU.
typedef struct {
    Platform platform; // that it was timed on
    uint64_t address;  // of the commands
    Bytes commands;
    GuestMemory memory;         // as the stream left it
    Bytes before[REGION_COUNT]; // as it found it, with `keep_memory`
    StreamRun run;
    const char *fault; // why the NPU stopped early, with the command's name, or NULL
    StringList gaps;   // what the registers asked for that is not modelled
} Submission;

typedef struct {
    const NpuConfig *npu;
    const Platform *platform; // it is copied. If NULL, the timing follows the NPU's and the adapters' registers
    GuestBus bus;
    KernelChoice kernels;
    bool keep_memory;
} DeviceOptions;

Device *device_create(const DeviceOptions *options);
void device_destroy(Device *device);

// Whole words, at multiples of 4 below DEVICE_BYTES. A fault of the NPU is no failure: firmware finds it in STATUS. A
// write fails only if the stream that it starts is beyond npusim.
uint32_t device_read(const Device *device, uint32_t offset);
bool device_write(Device *device, uint32_t offset, uint32_t value, Error *error);

bool device_interrupts(const Device *device);

// Lets cycles pass in which the NPU has no work, for the PMU.
void device_idle(Device *device, uint64_t cycles);

// False if idle cycles may as well be told of after an access to this register as before it.
bool device_needs_time(const Device *device, uint32_t offset);

// How often it has been started, and the latest of those, which is valid until the next.
int64_t device_starts(const Device *device);
const Submission *device_submission(const Device *device);
