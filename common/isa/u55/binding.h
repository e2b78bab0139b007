// Which register field holds which member of an operation. It is written once and runs in both directions.
#pragma once

#include "common/isa/commands.h"
#include "common/isa/operation.h"

// The registers that one operation uses, and the command that issues it.
typedef struct {
    bool used[CMD_COUNT];
    uint64_t raw[CMD_COUNT];
} RegisterValues;

// Fills in a zeroed operation from the registers in force when `command` issues it. A reserved value is an ERROR_CHECK.
bool operation_from_registers(const NpuConfig *npu, const RegisterFile *registers, CommandId command,
                              Operation *operation, Error *error);

// The other way round. Where several values will do, the one in `registers` is preferred. A value that does not fit is
// an ERROR_CHECK; `values->used` is complete even then.
bool operation_to_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                            RegisterValues *values, Error *error);
