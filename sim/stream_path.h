// The way through a stream that branches. Only values tell it, so its operations are decoded and computed one at a
// time, with the registers as they then are. Time and checks come afterwards, and take the operations that were
// executed.
#pragma once

#include "common/isa/decoder.h"
#include "sim/stream_runner.h"

enum { MAX_PATH_OPERATIONS = 1 << 17 }; // in one run of one stream, waits and branches included

typedef struct {
    Arena *arena;
    StreamReader reader;
    const Stream *listing;
    Stream executed;         // so far; it has no branches to follow
    IntList places, sources; // of each of those in the listing, and in the source network
    enum { FLAG_UNKNOWN, FLAG_CLEAR, FLAG_SET } flag;
    double work;
    bool has_ended;
} StreamPath;

// What it has executed lives in `arena`. The path must stay where it is.
void path_start(StreamPath *path, Arena *arena, const NpuConfig *npu, const Stream *listing);

// The place in the listing of the operation that comes next.
int path_next(const StreamPath *path);

// Executes one operation of the reporter's stream. It fails as stream_runner_compute does, and with an ERROR_REQUEST
// past MAX_PATH_OPERATIONS or the runner's limit on work.
bool path_step(StreamPath *path, StreamRunner *runner, const Reporter *reporter, Memory *memory, Error *error);

// Looks at what was executed, and numbers its findings by the listing.
Reporter path_reporter(const StreamPath *path, const Reporter *reporter);
