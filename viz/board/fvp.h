// npusim under the names of Arm's Fixed Virtual Platform, with its command line.
#pragma once

#include "viz/board/boot.h"

// The FVP's command line, parsed.
typedef struct {
    const char *name; // that npusim was started under
    const char *npu;  // "ethos-u55-128"
    bool has_board;   // QEMU has the board that the name stands for
    bool wants_version, wants_help, wants_parameters;
    BootRequest boot; // semihosting's command line and folder are in its board, without their quotes
} FvpCommand;

// Whether the program was started through a link with one of the FVP's names.
bool is_named_fvp(const char *program);

// `words` starts with the program's name.
bool fvp_parse(Arena *arena, char **words, FvpCommand *command, Error *error);
void fvp_list_parameters(FILE *stream);

// Parses and runs. If the firmware exits with a status other than 0, that is the error's kind.
bool fvp_run(Arena *arena, char **words, Error *error);
