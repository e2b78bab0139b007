// Plugs the device into QEMU. A watchpoint holds the CPU before each access to the NPU's registers, which is then made
// on the device. QEMU has nothing at those addresses, so its own access does no harm.
#include "sim/board/memory_map.h"
#include "sim/board/state.h"

#include <inttypes.h>

bool npu_holds(uint32_t address) {
    return (address & ~(uint32_t)SECURE_ALIAS) - NPU_ADDRESS < DEVICE_BYTES;
}

static uint32_t offset_of(uint32_t address) {
    return ((address & ~(uint32_t)SECURE_ALIAS) - NPU_ADDRESS) & ~3U;
}

uint32_t npu_peek(const Board *board, uint32_t address) {
    return device_read(board->device, offset_of(address)) >> address % 4 * 8;
}

static bool access_memory(void *context, uint64_t address, void *data, size_t size, bool write) {
    Board *board = context;
    const MemoryArea *area = memory_area_of(address, size);
    if (!area || area->cpu_only || (write && area->read_only))
        return false;
    return write ? qemu_write_memory(&board->qemu, (uint32_t)address, data, size, &board->bus_error)
                 : qemu_read_memory(&board->qemu, (uint32_t)address, data, size, &board->bus_error);
}

// `change` is 'Z' to set the watchpoint over the registers at `base`, and 'z' to lift it.
static bool watch(Board *board, char change, uint32_t base, Error *error) {
    return qemu_tell(&board->qemu, error, "%c4,%" PRIx32 ",%x", change, base, DEVICE_BYTES);
}

bool npu_attach(Board *board, Error *error) {
    DeviceOptions options = board->options->device;
    options.bus = (GuestBus){access_memory, board};
    board->device = device_create(&options);
    return watch(board, 'Z', NPU_ADDRESS, error) && watch(board, 'Z', NPU_ADDRESS | SECURE_ALIAS, error);
}

static bool hand_on_submission(Board *board, Error *error) {
    if (board->bus_error.kind != ERROR_NONE) {
        *error = board->bus_error;
        return false;
    }
    const Submission *submission = device_submission(board->device);
    board->result->streams++;
    timing_counters_add(&board->result->counters, &submission->run.counters);
    const BoardObserver *observer = &board->options->observer;
    return observer->submitted(observer->context, submission, error);
}

static uint32_t low_bytes(int bytes) {
    return UINT32_MAX >> (32 - 8 * bytes);
}

static bool store(Board *board, uint32_t address, int bytes, uint32_t value, Error *error) {
    uint32_t offset = offset_of(address), shift = address % 4 * 8, lanes = low_bytes(bytes) << shift;
    uint32_t word = (device_read(board->device, offset) & ~lanes) | (value << shift & lanes);
    return device_write(board->device, offset, word, error) &&
           (device_starts(board->device) == board->result->streams || hand_on_submission(board, error));
}

static bool load(Board *board, uint32_t address, const ThumbAccess *access, int target, Error *error) {
    uint32_t mask = low_bytes(access->bytes), value = npu_peek(board, address) & mask;
    if (access->is_signed && value > mask / 2)
        value |= ~mask;
    return qemu_write_register(&board->qemu, target, value, error);
}

// While the NPU is idle, an instruction counts as a cycle. QEMU is slow to give their number, so it is asked only when
// that matters, and now and then besides, since asking clears the monitor's events of each halt.
static bool pass_time(Board *board, const ThumbAccess *access, Error *error) {
    enum { MOST_UNTIMED_ACCESSES = 64 };
    bool matters = ++board->untimed_accesses > MOST_UNTIMED_ACCESSES;
    for (int i = 0; i < access->count; i++)
        matters |= device_needs_time(board->device, offset_of(access->address + 4 * (uint32_t)i));
    if (!matters)
        return true;
    int64_t now;
    if (!qemu_instructions(&board->qemu, &now, error))
        return false;
    device_idle(board->device, (uint64_t)(now - board->counted_instructions));
    board->counted_instructions = now;
    board->untimed_accesses = 0;
    return true;
}

static bool decode_access(Board *board, ThumbAccess *access, Error *error) {
    uint32_t code, place = board->registers[CORE_PC];
    if (!qemu_read_word(&board->qemu, place, &code, error))
        return false;
    return (thumb_decode_access((uint16_t)code, (uint16_t)(code >> 16), board->registers, access) &&
            npu_holds(access->address)) ||
           FAIL(error,
                "the instruction at %s reaches the NPU's registers, but is no plain load or store; declare them "
                "volatile",
                firmware_place_text(board->arena, board->options->firmware, place));
}

bool npu_serve_access(Board *board, Error *error) {
    ThumbAccess access;
    if (!decode_access(board, &access, error) || !pass_time(board, &access, error))
        return false;
    uint32_t base = NPU_ADDRESS | (access.address & SECURE_ALIAS);
    if (!watch(board, 'z', base, error) || !board_step(board, error) || !watch(board, 'Z', base, error))
        return false;
    for (int i = 0; i < access.count; i++) {
        uint32_t address = access.address + 4 * (uint32_t)i;
        if (npu_holds(address) &&
            !(access.loads ? load(board, address, &access, access.registers[i], error)
                           : store(board, address, access.bytes, board->registers[access.registers[i]], error)))
            return false;
    }
    if (device_interrupts(board->device) == board->interrupting)
        return true;
    board->interrupting = !board->interrupting;
    return qemu_set_interrupt(&board->qemu, NPU_INTERRUPT, board->interrupting, error);
}
