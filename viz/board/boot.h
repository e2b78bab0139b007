// One run of the board, as `npusim boot` or the FVP's command line asks for it.
#pragma once

#include "sim/board/board.h"
#include "viz/request/arguments.h"

#define BOOT_DEFAULT_NPU "ethos-u55-128" // the Corstone-300's own

typedef struct {
    const char *firmware;
    BoardOptions board;      // without its firmware, device, observer and input, and the contents of its loads
    const char *uart_input;  // a file, "-" for standard input, or NULL
    const char *uart_output; // a file, or NULL for where results go
    bool is_quiet;           // no summary
    bool expects_time_limit; // reaching it is no failure
} BootRequest;

// Add FILE@ADDRESS to the loads, and FILE@ADDRESS,BYTES to the dumps.
bool boot_add_load(Arena *arena, const char *text, BootRequest *request, Error *error);
bool boot_add_dump(Arena *arena, const char *text, BootRequest *request, Error *error);

// `arguments` has the target and the reports to write. If the firmware exits with a status other than 0, that is the
// error's kind.
bool boot_firmware(Arena *arena, const Arguments *arguments, BootRequest *request, Error *error);
