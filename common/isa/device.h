// The registers that a driver sees.
#pragma once

#include "common/base/list.h"
#include "common/base/text.h"
#include "common/target/npu_config.h"

// Bits of a register that hold a number, with a text for each value. One without a text is NULL.
typedef struct {
    int shift, count;
    const char *const *names;
} StatusField;

// Bits 0 to 6 of STATUS, which every generation has. The bus fault has no text, since its port and channel explain it.
#define COMMON_STATUS_FLAGS                                                                                     \
    "the NPU is still running", "an interrupt is raised", NULL, "a reset is under way",                         \
        "a command could not be parsed: the stream is damaged, or the NPU sees other bytes than the CPU wrote", \
        "the end of the command queue was reached", "the PMU raised an interrupt"

typedef struct {
    const char *const *flags; // what each of the low bits of STATUS means
    int flag_count;
    int bus_fault; // the flag that the next two belong to
    StatusField port, channel;
    const struct RegisterMap *map;
} DeviceRegisters;

// Appends a sentence for each flag that is set in a value of STATUS.
void explain_status(Arena *arena, const NpuConfig *npu, uint32_t status, StringList *lines);
