// The file that a command works on, loaded, and compiled if it was a source network.
#pragma once

#include "common/formats/json_report.h"
#include "compiler/api/details.h"
#include "viz/request/arguments.h"

// All of it lives in the command's arena.
typedef struct {
    const char *path;
    NpusimSettings *settings;
    const NpusimModel *loaded; // the file as it was
    const Model *source;       // NULL if it was compiled already
    CompileOptions options;    // with a source: as the command line asks, --platform included

    // These are NULL until a source is compiled.
    const NpusimModel *model; // for npusim.h
    const Image *compiled;
    const Target *target;           // its platform is the one to simulate
    const Compilation *compilation; // stays NULL for a file that was compiled already
} Subject;

// Opens any FILE, and compiles it if it is a source network. Messages start with the path.
bool subject_open(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error);

// The two halves, for a command that needs a MODEL or changes `options` first. The first refuses a compiled file.
bool subject_open_source(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error);

// The same without `options`, for a caller that has targets of its own.
bool subject_read_source(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error);
bool subject_compile(Arena *arena, Subject *subject, Error *error);

// For a command that first looks at what it was given: this neither compiles nor refuses either kind of file, and the
// second then does the rest of subject_open_source.
bool subject_open_as_it_is(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error);
bool subject_take_as_source(Arena *arena, const Arguments *arguments, Subject *subject, Error *error);

// For --compiled: a file that a compiler made, and that says where its inputs and outputs are.
bool subject_open_compiled(Arena *arena, const Arguments *arguments, const char *path, Subject *subject, Error *error);

// For each subgraph, whether to list it: those that --signature can run or, without it, all.
const bool *subject_subgraphs(Arena *arena, const Arguments *arguments, const Subject *subject);

// Fails with ERROR_CHECK if the compiled model is too large for its platform. One that was compiled here never is.
bool subject_fits(const Subject *subject, Error *error);
