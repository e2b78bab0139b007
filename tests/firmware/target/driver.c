#include "board.h"
#include "ethosu_driver.h"

enum { CONFIGURATION = 1, COMMANDS = 2, END_REACHED = 1 << 5, FAULTS = 1 << 2 | 1 << 4 | 1 << 7 };

// `boot` finds this by its name.
__attribute__((noipa)) int ethosu_init(struct ethosu_driver *driver) {
    (void)driver;
    return NPU(0x28) >> 28 == 0 ? 0 : -1;
}

static void set_up_ports(void) {
    for (uint32_t i = 0; i < 4; i++)
        NPU(0x40 + 4 * i) = IS_U85 ? i / 2 << 2 : 15 << 24 | 31 << 16;
    if (IS_U85)
        NPU(0x50) = NPU(0x54) = 2 << 16 | 31 << 8 | 63;
}

// Constants and commands come through the second port, and all else through the first.
static void start(const uint32_t *commands, uint32_t words, const uint64_t *bases, int count) {
    set_up_ports();
    NPU(0x10) = (uintptr_t)commands;
    NPU(0x20) = 4 * words;
    NPU(0x1C) = 2;
    NPU(0x3C) = 3;
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        NPU(0x80 + 8 * i) = (uint32_t)bases[i];
    NPU(0x08) = 1;
}

// `boot` finds the payload by this function's name.
__attribute__((noipa)) int ethosu_invoke_async(struct ethosu_driver *driver, const void *payload, int size,
                                               const uint64_t *bases, int count) {
    (void)driver;
    const uint32_t *words = payload;
    for (int at = 1; at < size / 4; at++) {
        uint32_t action = words[at] & 0xFF;
        if (action == CONFIGURATION && words[at + 1] != NPU(0x28))
            return -1;
        if (action == COMMANDS) {
            start(&words[at + 1], words[at] >> 16, bases, count);
            return 0;
        }
        at += action == CONFIGURATION ? 2 : 0;
    }
    return -1;
}

int ethosu_invoke_v3(struct ethosu_driver *driver, const void *payload, int size, const uint64_t *bases,
                     const size_t *sizes, int count, void *user) {
    (void)sizes;
    (void)user;
    uint32_t before = npu_interrupts;
    if (ethosu_invoke_async(driver, payload, size, bases, count) != 0)
        return -1;
    while (npu_interrupts == before)
        continue;
    return (npu_status & (END_REACHED | FAULTS)) == END_REACHED ? 0 : -1;
}
