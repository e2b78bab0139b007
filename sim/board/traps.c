// The board's own breakpoints: at semihosting calls, fault handlers, the driver's entry and measured functions.
#include "common/image/payload.h"
#include "sim/board/memory_map.h"
#include "sim/board/state.h"

#include <inttypes.h>

static bool set_trap(Board *board, uint32_t address, Visit *visit, Error *error) {
    FOR_EACH (trap, &board->traps)
        if (trap->address == address && trap->visit == visit)
            return true;
    PUSH(board->arena, &board->traps, (Trap){address, visit});
    return qemu_ask(&board->qemu, NULL, error, "Z1,%" PRIx32 ",2", address);
}

// Semihosting. QEMU serves it, but would end at an exit, before the dumps are taken.

enum { SYS_HEAPINFO = 0x16, SYS_EXIT = 0x18, SYS_EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };

static bool give_heap_info(Board *board, Error *error) {
    uint32_t block;
    return qemu_read_word(&board->qemu, board->registers[1], &block, error) &&
           qemu_write_memory(&board->qemu, block, board->options->heap_info, sizeof board->options->heap_info, error) &&
           qemu_write_register(&board->qemu, CORE_PC, board->registers[CORE_PC] + 2, error);
}

static bool visit_host_call(Board *board, Error *error) {
    uint32_t call = board->registers[0], reason = board->registers[1], status = 0;
    if (call == SYS_HEAPINFO)
        return give_heap_info(board, error);
    if (call != SYS_EXIT && call != SYS_EXIT_EXTENDED)
        return true;
    if (call == SYS_EXIT_EXTENDED && !(qemu_read_word(&board->qemu, reason + 4, &status, error) &&
                                       qemu_read_word(&board->qemu, reason, &reason, error)))
        return false;
    board->result->end = END_EXIT;
    board->result->exit_status = reason == APPLICATION_EXIT ? (int)status : 1;
    return true;
}

// Faults

enum { HARD_FAULT = 3, SECURE_FAULT = 7, EXCEPTION_MASK = 0x1FF, STACKED_PC = 24, RETURNS_TO_PROCESS_STACK = 1 << 2 };
enum { BUS_ADDRESS_VALID = 1 << 15 };
#define FAULT_STATUS_REGISTER 0xE000ED28U
#define BUS_ADDRESS_REGISTER 0xE000ED38U

// `*name` is NULL unless the CPU is handling a fault.
static bool read_fault(Board *board, const char **name, Error *error) {
    static const char *const names[] = {"HardFault", "MemManage fault", "BusFault", "UsageFault", "SecureFault"};
    uint32_t status;
    if (!qemu_read_register(&board->qemu, CORE_XPSR, &status, error))
        return false;
    uint32_t exception = status & EXCEPTION_MASK;
    *name = exception >= HARD_FAULT && exception <= SECURE_FAULT ? names[exception - HARD_FAULT] : NULL;
    return true;
}

// Only the first is told, since firmware may fault on purpose.
static bool visit_fault_handler(Board *board, Error *error) {
    Arena *arena = board->arena;
    const char *name;
    uint32_t status, address, place;
    if (!read_fault(board, &name, error) || !qemu_read_word(&board->qemu, FAULT_STATUS_REGISTER, &status, error) ||
        !qemu_read_word(&board->qemu, BUS_ADDRESS_REGISTER, &address, error) ||
        !qemu_read_word(&board->qemu, board->registers[CORE_SP] + STACKED_PC, &place, error))
        return false;
    if (!name || board->has_faulted)
        return traps_check_stuck(board, error);
    board->has_faulted = true;
    const char *text = arena_printf(arena, "the CPU took a %s with CFSR 0x%" PRIx32, name, status);
    if (!(board->registers[CORE_LR] & RETURNS_TO_PROCESS_STACK))
        text = arena_printf(arena, "%s at %s", text, firmware_place_text(arena, board->options->firmware, place));
    if (status & BUS_ADDRESS_VALID)
        text = arena_printf(arena, "%s: nothing answers at 0x%08" PRIx32 ". On a Corstone-300 the NPU is at %#x or %#x",
                            text, address, NPU_ADDRESS, NPU_ADDRESS | SECURE_ALIAS);
    board_warn(board, text);
    return true;
}

// `while (1);` is a branch to itself, or to a NOP or WFI just before it.
static bool is_endless_loop(uint32_t from_here, uint32_t from_before) {
    enum { BRANCH_TO_SELF = 0xE7FE, BRANCH_ONE_BACK = 0xE7FD, HINT = 0xBF00, HINT_MASK = 0xFF0F };
    return (uint16_t)from_here == BRANCH_TO_SELF ||
           (from_here >> 16 == BRANCH_ONE_BACK && (from_here & HINT_MASK) == HINT) ||
           (from_before >> 16 == BRANCH_ONE_BACK && (from_before & HINT_MASK) == HINT);
}

bool traps_check_stuck(Board *board, Error *error) {
    const char *fault;
    uint32_t from_here, from_before, place = board->registers[CORE_PC];
    if (!read_fault(board, &fault, error) || !qemu_read_word(&board->qemu, place, &from_here, error) ||
        !qemu_read_word(&board->qemu, place - 2, &from_before, error))
        return false;
    if (fault && is_endless_loop(from_here, from_before) && board->debugger.descriptor < 0)
        board->result->end = END_FAULT;
    return true;
}

// The driver refuses a model for another NPU before the device sees it, and says why only if it was built to log.

enum { MAX_PAYLOAD_BYTES = 1 << 26 };

static bool visit_driver(Board *board, Error *error) {
    uint32_t address = board->registers[1], size = board->registers[2];
    if (board->result->mismatch || size > MAX_PAYLOAD_BYTES || !memory_area_of(address, size))
        return true;
    Arena scratch = {0};
    uint8_t *bytes = arena_alloc(&scratch, size + 1);
    bool was_read = qemu_read_memory(&board->qemu, address, bytes, size, error);
    Payload payload;
    Error refusal;
    if (was_read && payload_read(&scratch, (Bytes){bytes, size}, &payload, &refusal) && payload.npu &&
        !payload_check_npu(payload.npu, board->options->device.npu, &refusal)) {
        board->result->mismatch =
            arena_printf(board->arena, "the driver was given a model for another NPU: %s", refusal.message);
        board_warn(board, board->result->mismatch);
    }
    arena_free(&scratch);
    return was_read;
}

// A driver is built for one product and will not start on another, after which firmware often ends as if all were well.
static bool visit_init_return(Board *board, Error *error) {
    (void)error;
    if (board->is_in_driver_init && board->registers[0] != 0 && !board->result->mismatch) {
        board->result->mismatch = arena_printf(
            board->arena,
            "ethosu_init failed, as it does if the driver is built for another product than the board's %s",
            board->options->device.npu->name);
        board_warn(board, board->result->mismatch);
    }
    board->is_in_driver_init = false;
    return true;
}

static bool visit_init(Board *board, Error *error) {
    board->is_in_driver_init = true;
    return set_trap(board, board->registers[CORE_LR] & ~1U, visit_init_return, error);
}

// Measured functions. One that is called from another counts as part of that one.

static bool visit_return(Board *board, Error *error) {
    MeasuredCall *call = &board->call;
    int64_t now;
    if (!call->function || board->registers[CORE_SP] != board->call_stack)
        return true;
    if (!qemu_instructions(&board->qemu, &now, error))
        return false;
    call->instructions = now - call->instructions;
    call->cycles = board->result->counters.cycles - call->cycles;
    call->streams = board->result->streams - call->first_stream;
    PUSH(board->arena, &board->result->calls, *call);
    call->function = NULL;
    return true;
}

static bool visit_function(Board *board, Error *error) {
    if (board->call.function)
        return true;
    board->call = (MeasuredCall){.cycles = board->result->counters.cycles, .first_stream = board->result->streams};
    board->call_stack = board->registers[CORE_SP];
    FOR_EACH (name, &board->options->functions) {
        const FirmwareFunction *function = firmware_function(board->options->firmware, *name);
        if (function && function->address == board->registers[CORE_PC])
            board->call.function = *name;
    }
    return qemu_instructions(&board->qemu, &board->call.instructions, error) &&
           set_trap(board, board->registers[CORE_LR] & ~1U, visit_return, error);
}

static bool trap_function(Board *board, const char *name, Visit *visit, Error *error) {
    const FirmwareFunction *function = firmware_function(board->options->firmware, name);
    return !function || set_trap(board, function->address, visit, error);
}

bool traps_set(Board *board, Error *error) {
    const BoardOptions *options = board->options;
    FOR_EACH (call, &options->firmware->host_calls)
        if (options->semihosting && !set_trap(board, *call, visit_host_call, error))
            return false;
    for (uint32_t exception = HARD_FAULT, handler; exception <= SECURE_FAULT; exception++)
        if (!qemu_read_word(&board->qemu, 4 * exception, &handler, error) ||
            (handler & 1 && !set_trap(board, handler & ~1U, visit_fault_handler, error)))
            return false;
    FOR_EACH (name, &options->functions)
        if (!trap_function(board, *name, visit_function, error))
            return false;
    return trap_function(board, "ethosu_init", visit_init, error) &&
           trap_function(board, "ethosu_invoke_async", visit_driver, error);
}

bool traps_visit(Board *board, Error *error) {
    for (int i = 0; i < board->traps.count; i++) {
        Trap trap = board->traps.items[i];
        if (trap.address != board->registers[CORE_PC])
            continue;
        board->is_on_trap = true;
        if (!trap.visit(board, error))
            return false;
    }
    return true;
}
