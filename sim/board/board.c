#include "sim/board/board.h"

#include "sim/board/memory_map.h"
#include "sim/board/state.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TICK_MS = 50, PATIENCE_TICKS = 100 };

double board_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void board_warn(Board *board, const char *text) {
    board->options->observer.warning(board->options->observer.context, text);
}

static bool has_ended(const Board *board) {
    return board->result->end != END_NOT_YET;
}

static bool debugger_interrupts(Board *board) {
    char next = 0;
    Error gone;
    if (board->debugger.descriptor >= 0 && !link_peek(&board->debugger, &next, &gone))
        link_close(&board->debugger);
    return next == LINK_INTERRUPT;
}

// Serves the console until something arrives or a tick has passed, which it returns.
static bool wait_a_tick(Board *board, bool heeds_debugger) {
    struct pollfd sources[] = {{board->qemu.cpu.descriptor, .events = POLLIN},
                               {board->result->end == END_TEXT ? -1 : board->qemu.output, .events = POLLIN},
                               {board->qemu.messages, .events = POLLIN},
                               {console_awaited_input(board), .events = POLLIN},
                               {heeds_debugger ? board->debugger.descriptor : -1, .events = POLLIN}};
    int ready = poll(sources, COUNT_OF(sources), TICK_MS);
    if (ready != 1 || !sources[0].revents)
        console_pump(board);
    if (board->deadline > 0 && board_clock() > board->deadline && !has_ended(board))
        board->result->end = END_TIME_LIMIT;
    return ready == 0;
}

// `*was_asked` says whether the debugger wanted the halt.
static bool wait_for_halt(Board *board, bool *was_asked, Error *error) {
    bool is_stopping = false;
    char next = 0;
    for (int ticks = 0; next != '$';) {
        bool ticked = wait_a_tick(board, !is_stopping);
        if (!link_peek(&board->qemu.cpu, &next, error))
            return false;
        if (is_stopping && (ticks += ticked) > PATIENCE_TICKS)
            return FAIL(error, "the CPU does not stop; is the firmware waiting for input through semihosting?");
        if (is_stopping || next)
            continue;
        *was_asked = debugger_interrupts(board);
        is_stopping = *was_asked || has_ended(board) || (ticked && board->has_faulted);
        if (is_stopping && !link_send(&board->qemu.cpu, (const char[]){LINK_INTERRUPT}, 1, error))
            return false;
    }
    return true;
}

static bool run_cpu(Board *board, bool one_step, Halt *halt, Error *error) {
    char *reply;
    size_t size;
    *halt = (Halt){0};
    if (!link_send_packet(&board->qemu.cpu, one_step ? "s" : "c", 1, error) ||
        !wait_for_halt(board, &halt->is_foreign, error) || !link_receive_packet(&board->qemu.cpu, &reply, &size, error))
        return false;
    snprintf(halt->reply, sizeof halt->reply, "%s", reply);
    if (reply[0] != 'T')
        return FAIL(error, "it has exited");
    if (strncmp(reply, "T03", 3) == 0 && !has_ended(board))
        board->result->end = END_RESET;
    const char *watched = strstr(reply, "watch:");
    uint32_t address = watched ? (uint32_t)strtoul(strchr(watched, ':') + 1, NULL, 16) : 0;
    halt->at_npu = npu_holds(address);
    halt->is_foreign |= watched && !halt->at_npu;
    return true;
}

static bool was_interrupted(const Halt *halt) {
    return strncmp(halt->reply, "T02", 3) == 0;
}

bool board_step(Board *board, Error *error) {
    char *reply;
    return qemu_ask(&board->qemu, &reply, error, "s");
}

bool board_resume(Board *board, bool one_step, Halt *halt, Error *error) {
    Qemu *qemu = &board->qemu;
    for (;;) {
        // QEMU runs the instruction at a breakpoint only in a single step.
        if (!run_cpu(board, one_step || board->is_on_trap, halt, error) ||
            !qemu_read_registers(qemu, board->registers, error))
            return false;
        board->is_on_trap = false;
        if (has_ended(board) || (halt->is_foreign && !halt->at_npu))
            return true;
        if (halt->at_npu) {
            snprintf(halt->reply, sizeof halt->reply, "S05");
            if (!npu_serve_access(board, error) || !qemu_read_registers(qemu, board->registers, error))
                return false;
        }
        if (!(was_interrupted(halt) ? traps_check_stuck(board, error) : traps_visit(board, error)))
            return false;
        if (has_ended(board) || one_step || halt->is_foreign ||
            (!was_interrupted(halt) && debugger_breaks_at(board, board->registers[CORE_PC])))
            return true;
    }
}

static bool check_files(const MemoryFiles *files, bool are_loaded, Error *error) {
    FOR_EACH (file, files) {
        const MemoryArea *area = memory_area_of(file->address, file->contents.size);
        if (!area)
            return FAIL(error, "%s: a Corstone-300 has no memory for %zu bytes at 0x%08" PRIx32, file->path,
                        file->contents.size, file->address);
        if (are_loaded && area->read_only)
            return FAIL(error, "%s: only the ELF file itself can fill the %s", file->path, area->name);
    }
    return true;
}

static bool power_on(Board *board, Error *error) {
    const BoardOptions *options = board->options;
    Qemu *qemu = &board->qemu;
    QemuOptions wanted = {options->firmware->path, options->folder, options->semihosting, options->command_line};
    if (!qemu_start(board->arena, &wanted, qemu, error) || !npu_attach(board, error))
        return false;
    FOR_EACH (file, &options->loads)
        if (!qemu_write_memory(qemu, file->address, file->contents.data, file->contents.size, error))
            return false;
    if (!qemu_read_registers(qemu, board->registers, error))
        return false;
    return (board->registers[CORE_PC] ||
            FAIL(error, "%s has no vector table at 0x00000000 or 0x10000000, where a Corstone-300 starts",
                 options->firmware->path)) &&
           traps_set(board, error);
}

static bool run_to_end(Board *board, Error *error) {
    if (board->options->debugger_socket && !debugger_serve(board, error))
        return false;
    Halt halt;
    while (!has_ended(board))
        if (!board_resume(board, false, &halt, error))
            return false;
    board->result->place = firmware_place_text(board->arena, board->options->firmware, board->registers[CORE_PC]);
    FOR_EACH (file, &board->options->dumps) {
        uint8_t *data = arena_alloc(board->arena, file->contents.size + 1);
        file->contents.data = data;
        if (!qemu_read_memory(&board->qemu, file->address, data, file->contents.size, error))
            return false;
    }
    return qemu_instructions(&board->qemu, &board->result->instructions, error);
}

static bool qemu_has_gone(Board *board) {
    struct pollfd link = {board->qemu.cpu.descriptor, .events = POLLIN};
    return board->qemu.has_started && poll(&link, 1, TICK_MS) > 0 && link.revents & POLLHUP;
}

bool board_run(Arena *arena, BoardOptions *options, BoardResult *result, Error *error) {
    *result = (BoardResult){0};
    if (!check_files(&options->loads, true, error) || !check_files(&options->dumps, false, error))
        return false;
    Board *board = NEW(arena, Board);
    board->arena = arena;
    board->options = options;
    board->result = result;
    board->debugger.descriptor = -1;
    board->deadline = options->time_limit > 0 ? board_clock() + options->time_limit : 0;
    bool ran = power_on(board, error) && run_to_end(board, error);
    if (!ran && qemu_has_gone(board))
        error_set(error, ERROR_CHECK, "QEMU ended before the firmware did, as it does when the CPU locks up");
    BoardEnd end = result->end;
    console_pump(board);
    result->end = end == END_EXIT ? end : result->end;
    qemu_stop(&board->qemu);
    link_close(&board->debugger);
    device_destroy(board->device);
    return ran;
}
