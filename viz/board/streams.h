// The streams that firmware ran, kept so that they can be profiled, traced and opened in the viewer afterwards.
#pragma once

#include "sim/board/board.h"
#include "viz/request/arguments.h"

// The first run of some commands with some timing.
typedef struct {
    int64_t number, runs, cycles;
    Platform platform;
    Bytes commands, payload;
    Bytes regions[REGION_COUNT]; // as it found them
} KeptStream;

typedef LIST(KeptStream) KeptStreams;

bool streams_wanted(const Arguments *arguments);
bool streams_keep(Arena *arena, KeptStreams *kept, const NpuConfig *npu, const Submission *submission, int64_t number,
                  Error *error);

// Does what --profile, --trace, --html and --output-dir ask for.
bool streams_report(Arena *arena, const Arguments *arguments, const BoardOptions *board, const KeptStreams *kept,
                    Error *error);
