// What the compiler leaves alone although the model of the NPU gets it right: no stream from Vela does it, or the open
// sources disagree about it. The checker warns about the same things. docs/checker.md gives the evidence.
#pragma once

#include "common/isa/commands.h"
#include "common/isa/dependency.h"

// Regor keeps the operand multipliers of an ADD or SUB within a signed 16 bits, though Vela also emits this one.
enum { LARGEST_OPERAND_MULTIPLIER = 32768 };

// Whether `next` broadcasts something that `previous` writes. Vela and Mesa then use a BLOCKDEP of 0.
bool broadcasts_output_of(const Operation *previous, const Operation *next);

// A BLOCKDEP that is safe whichever source is right about the size of a job. `previous` is the kernel operation before.
int cautious_blockdep(const NpuConfig *npu, const Operation *previous, const Operation *next);

// Whether `load` fills the table banks while `running` looks up in them, on an NPU where they double as buffers.
bool loads_beside_table(const NpuConfig *npu, const Operation *running, const Operation *load);

// Whether a kernel operation counts on the NPU to ignore a register that Vela would have set: one of the IFM or OFM
// that was never written, the column stride of bricks, or a tile of IFM2 or the OFM that is larger than its map.
bool leaves_register_stale(const NpuConfig *npu, const RegisterFile *registers, const Operation *operation);
