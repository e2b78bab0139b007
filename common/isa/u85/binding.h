// The U85's binding; see common/isa/binding.h. CommandSet says what the first four functions do.
#pragma once

#include "common/isa/u85/commands.h"

bool u85_to_operation(const NpuConfig *npu, const RegisterFile *registers, int command, Operation *operation,
                      Error *error);
bool u85_to_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                      RegisterValues *values, Error *error);
void u85_forget_registers(const Operation *operation, bool is_issued, RegisterFile *registers);
void u85_complete_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                            RegisterValues *values);

// Puts a kernel operation that is described as for the U55 in the U85's own terms. It computes the same, except that a
// 32-bit result that overflows wraps where the U55 saturates.
void u85_restate(Operation *operation);
