// An unpatched qemu-system-arm as a child process: the Corstone-300's CPU, memory and peripherals. It is reached
// through socket pairs and pipes, which have no address, and it has no network.
#pragma once

#include "common/base/list.h"
#include "sim/board/link.h"
#include "sim/board/thumb.h"

#include <sys/types.h>

typedef struct {
    const char *firmware;
    const char *folder; // in which semihosting opens files, or NULL
    bool semihosting;
    const char *command_line;
} QemuOptions;

typedef struct {
    pid_t process;
    bool has_started;
    Link cpu, machine, monitor;  // GDB's protocol, qtest and QMP
    int told;                    // packets of qemu_tell whose answers have not been read
    int output, messages, input; // its standard streams; the UART is on the first and the last
} Qemu;

// The CPU is held at its reset. End with qemu_stop whether or not this succeeds. QEMU also dies with the calling
// thread.
bool qemu_start(Arena *arena, const QemuOptions *options, Qemu *qemu, Error *error);
void qemu_stop(Qemu *qemu);

// The rest need a CPU that is held.

// Sends a packet of GDB's protocol. `reply` may be NULL, to require "OK".
bool qemu_ask(Qemu *qemu, char **reply, Error *error, const char *format, ...) PRINTF_LIKE(4);

// The same for a packet that can wait, and must be followed by qemu_ask. It goes out with that, which fails for it.
bool qemu_tell(Qemu *qemu, Error *error, const char *format, ...) PRINTF_LIKE(3);

enum { CORE_XPSR = 25 }; // GDB's number for it
bool qemu_read_registers(Qemu *qemu, uint32_t registers[CORE_REGISTERS], Error *error);
bool qemu_read_register(Qemu *qemu, int number, uint32_t *value, Error *error);
bool qemu_write_register(Qemu *qemu, int number, uint32_t value, Error *error);

// As the CPU sees it. A word that it cannot read is 0.
bool qemu_read_word(Qemu *qemu, uint32_t address, uint32_t *value, Error *error);

bool qemu_read_memory(Qemu *qemu, uint32_t address, void *data, size_t size, Error *error);
bool qemu_write_memory(Qemu *qemu, uint32_t address, const void *data, size_t size, Error *error);

bool qemu_set_interrupt(Qemu *qemu, int number, bool level, Error *error);
bool qemu_instructions(Qemu *qemu, int64_t *count, Error *error);
