// What compile shows on request: the program after a pass, and the equivalents of Vela's --verbose switches.
#pragma once

#include "viz/request/subject.h"

typedef struct {
    const char *pass, *text, *graphviz;
} Dump;

typedef struct {
    Arena *arena;
    const Arguments *arguments;
    LIST(Dump) dumps;
    const char *last_text; // for --verbose-graph
} Verbose;

// Before compiling: hooks into the subject's options. `verbose` must stay where it is.
bool verbose_start(Arena *arena, const Arguments *arguments, Subject *subject, Verbose *verbose, Error *error);

// Writes <stem>_<pass>.txt and .dot for each --dump-after. It is worth calling after a failed compilation too.
bool verbose_save_dumps(const Verbose *verbose, const char *stem, Error *error);

// Runs the command of this name on a compiled file, for the target that `arguments` has.
typedef bool CommandRunner(Arena *arena, const Arguments *arguments, const char *name, const char *path, Error *error);

// After `compiled_path` has been written.
bool verbose_print(const Verbose *verbose, const Subject *subject, const char *stem, const char *compiled_path,
                   CommandRunner *run_command, Error *error);
