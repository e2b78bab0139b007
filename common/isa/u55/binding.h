// The binding of the U55 and U65; see common/isa/binding.h. CommandSet says what the first three functions do.
#pragma once

#include "common/isa/u55/commands.h"

bool u55_to_operation(const NpuConfig *npu, const RegisterFile *registers, int command, Operation *operation,
                      Error *error);
bool u55_to_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                      RegisterValues *values, Error *error);
void u55_complete_registers(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation,
                            RegisterValues *values);

// Whether a kernel operation counts on the NPU to ignore a register that Vela would have set: one of the IFM or OFM
// that was never written, the column stride of bricks, or a tile of IFM2 or the OFM that is larger than its map.
bool leaves_register_stale(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation);
