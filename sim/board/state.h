// A board while it runs, for the files of this folder.
#pragma once

#include "sim/board/board.h"
#include "sim/board/qemu.h"

typedef struct Board Board;

// What is done when the CPU is about to run the instruction at a breakpoint.
typedef bool Visit(Board *board, Error *error);

typedef struct {
    uint32_t address;
    Visit *visit;
} Trap;

// Why the CPU is held.
typedef struct {
    char reply[128]; // GDB's packet
    bool at_npu;     // before an access to its registers
    bool is_foreign; // at a watchpoint of the debugger's, or on its request
} Halt;

struct Board {
    Arena *arena;
    BoardOptions *options;
    BoardResult *result;
    Qemu qemu;
    Device *device;
    uint32_t registers[CORE_REGISTERS]; // as of the latest halt
    double deadline;

    // console.c
    char line[1024]; // of standard error, so far
    size_t line_length;
    char *tail; // the latest output, as long as end_text
    char typed[256];
    size_t typed_length;

    // npu_port.c
    int64_t counted_instructions; // that the PMU has been told of
    int untimed_accesses;         // since then
    bool interrupting;
    Error bus_error; // QEMU's, during an access of the NPU's

    // traps.c
    LIST(Trap) traps;
    bool is_on_trap, has_faulted, is_in_driver_init;
    MeasuredCall call; // under way, with the counts at its start, if it has a function
    uint32_t call_stack;

    // debugger.c
    Link debugger;
    LIST(const char *) debugger_points; // its Z packets, without the Z
};

// board.c. Runs until the board ends, the debugger has cause to hear of it or, with `one_step`, for an instruction.
bool board_resume(Board *board, bool one_step, Halt *halt, Error *error);
bool board_step(Board *board, Error *error); // with no attention to traps or the NPU
double board_clock(void);
void board_warn(Board *board, const char *text);

// console.c: passes on what is waiting in either direction, and ends the board at its end text.
void console_pump(Board *board);
int console_awaited_input(const Board *board); // a descriptor, or -1

// npu_port.c
bool npu_attach(Board *board, Error *error);
bool npu_serve_access(Board *board, Error *error);
bool npu_holds(uint32_t address);
uint32_t npu_peek(const Board *board, uint32_t address);

// traps.c
bool traps_set(Board *board, Error *error);
bool traps_visit(Board *board, Error *error);
bool traps_check_stuck(Board *board, Error *error); // ends the board if a fault's handler spins

// debugger.c: serves GDB until the board ends or GDB leaves.
bool debugger_serve(Board *board, Error *error);
bool debugger_breaks_at(const Board *board, uint32_t address);
