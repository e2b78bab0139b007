// What must hold of a program after the import and after every pass.
#pragma once

#include "compiler/ir/options.h"
#include "compiler/ir/program.h"

// Checks bounds, that bytes are written before they are read, the limits of the target's hardware, and that no part
// uses a construct whose behaviour is not publicly known. A failure is an ERROR_CHECK that names the part and its
// source operator. `faulty_part` gets that part, or NO_PART.
bool program_validate(const Program *program, const CompileOptions *options, int *faulty_part, Error *error);
