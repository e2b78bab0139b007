// What a run of the board came to, for people and as JSON.
#pragma once

#include "common/target/target.h"
#include "sim/board/board.h"
#include "viz/request/arguments.h"

typedef struct {
    BoardResult result;
    Target target;          // its platform is the latest stream's
    bool has_own_functions; // the user named those that were measured
    int64_t faults, hazards, warnings;
} BootOutcome;

void boot_print_summary(Arena *arena, FILE *stream, const BootOutcome *outcome);
bool boot_save_report(const Arguments *arguments, const BootOutcome *outcome, Error *error);
