// A Corstone-300: QEMU's CPU and memory, with sim/device where its NPU should be.
#pragma once

#include "sim/board/firmware.h"
#include "sim/device/device.h"

typedef struct {
    const char *path; // for messages
    uint32_t address;
    Bytes contents; // of a dump, only the size is given, and board_run fills in the data
} MemoryFile;

typedef LIST(MemoryFile) MemoryFiles;

// One call of a function that is measured, from its first instruction to its return.
typedef struct {
    const char *function;
    int64_t instructions, cycles; // the CPU's and the NPU's
    int64_t first_stream, streams;
} MeasuredCall;

// It hears of things as they happen. No member may be NULL.
typedef struct {
    void (*output)(void *context, Bytes text);        // the UART and semihosting's standard output
    void (*message)(void *context, const char *line); // QEMU's and semihosting's standard error
    void (*warning)(void *context, const char *text);
    bool (*submitted)(void *context, const Submission *submission, Error *error);
    void *context;
} BoardObserver;

typedef struct {
    const Firmware *firmware;
    DeviceOptions device; // without its bus
    MemoryFiles loads, dumps;
    StringList functions; // to measure, if the firmware has them
    double time_limit;    // in the host's seconds; 0 for none
    const char *end_text; // the run ends once the firmware has printed this, or NULL
    bool ends_on_eot;
    int input; // a descriptor from which the UART reads, or -1

    bool semihosting;
    const char *command_line, *folder; // either may be NULL
    uint32_t heap_info[4];             // for SYS_HEAPINFO; zeros leave the heap and the stack to the linker script

    const char *debugger_socket; // a path at which to wait for GDB before the first instruction, or NULL
    BoardObserver observer;
} BoardOptions;

typedef enum { END_NOT_YET, END_EXIT, END_TEXT, END_TIME_LIMIT, END_FAULT, END_RESET, END_DEBUGGER } BoardEnd;

typedef struct {
    BoardEnd end;
    int exit_status;      // after END_EXIT
    const char *place;    // where the CPU was
    const char *mismatch; // why the driver will have refused a model or the NPU, or NULL
    // After END_TEXT or END_TIME_LIMIT, the count includes what ran until the CPU was stopped, which varies.
    int64_t instructions;
    int64_t streams;
    TimingCounters counters; // over all of the streams
    LIST(MeasuredCall) calls;
} BoardResult;

// Runs the firmware from reset to its end, and takes the dumps. It fails if the board cannot go on, and not on
// anything that a real board would survive. No process or socket outlives it.
bool board_run(Arena *arena, BoardOptions *options, BoardResult *result, Error *error);
