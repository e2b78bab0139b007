// From operations to the words of a command stream.
#pragma once

#include "common/isa/operation.h"

typedef LIST(uint32_t) WordList;

// Appends the operations' commands to `words`, and fills in their first_word and end_word. Waits and the final STOP
// are operations like any other: nothing is added. A register is written only if the operation uses it and the value
// in force will not do. A value that does not fit its field is an ERROR_CHECK that names the operation and register.
//
// Call prepare_operation, and set the IFM's extent to what the OFM and the windows imply. A map of one tile may leave
// width0, height0 and height1 at 0.
bool emit_registers(Arena *arena, const NpuConfig *npu, OperationList *operations, WordList *words, Error *error);
