// In the FVP's place with no firmware: does what ExecuTorch's semihosting runner would do with its command line, on
// npusim's own runtime.
#pragma once

#include "viz/board/fvp.h"

// So if that command line names a program, and there is no board to boot or no ELF to boot on it.
bool runs_directly(Arena *arena, const FvpCommand *command);

bool run_directly(Arena *arena, const FvpCommand *command, Error *error);
