// The most that npusim accepts from a file. Past these comes a quick refusal. docs/use/limits.md states them for users.
#pragma once

#include <stdint.h>

#define MAX_FILE_BYTES INT64_C(0x7FFFFFFF)  // also the limit of the FlatBuffers format
#define MAX_TENSOR_BYTES (INT64_C(1) << 30) // so an element count or a byte offset fits an int32_t
#define MAX_GRAPH_BYTES (INT64_C(1) << 36)  // the computed tensors of one graph together
#define MAX_GRAPH_MACS 0x1p39               // its convolutions, matrix products and pools together
#define MAX_JSON_BYTES (INT64_C(1) << 26)   // a JSON or .ini file

// The constants of a JSON network, and the elements and products that an ExecuTorch program's CPU operators go through
// in one inference. A few bytes can ask for all of it, which would leave a fuzzer no time for the rest.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define MAX_GENERATED_BYTES (INT64_C(1) << 16)
#define MAX_PROGRAM_WORK 0x1p22
#else
#define MAX_GENERATED_BYTES (INT64_C(1) << 28)
#define MAX_PROGRAM_WORK 0x1p36
#endif

enum {
    MAX_OPERATORS = 1000000, // in one graph
    MAX_TENSORS = 4000000,   // in one graph
    MAX_GRAPHS = 4096,
    MAX_CALL_DEPTH = 16,       // subgraphs that are running at once
    MAX_CALLS = 1 << 18,       // runs of a subgraph in one inference; a turn of a WHILE takes two
    MAX_FILE_TABLES = 1 << 24, // FlatBuffers tables in one file
    MAX_WINDOW = 1 << 20,      // a stride, a dilation, or a window's extent after dilation
    MAX_ARCHIVE_ARRAYS = 4096,
    MAX_INHERIT_DEPTH = 64,
};
