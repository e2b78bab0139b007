// Does what the first letter of semihosting's command line says, for firmware_test.c and the benchmark.
#include "board.h"
#include "ethosu_driver.h"

int npusim_selftest(struct ethosu_driver *driver);

// The evaluation kit's settings for the Ethos-U55, which the platform corstone-300 has too.
static void set_adapters(void) {
    static const uint32_t settings[2][8] = {{8, 8, 0, 32, 32, 3999, 1, 4000}, {2, 0, 0, 64, 0, 320, 80, 50}};
    for (uint32_t port = 0; port < 2; port++)
        for (uint32_t i = 0; i < 8; i++)
            NPU(0x1000 + 0x200 * port + 4 * i) = settings[port][i];
}

// Writes BASEP0 and BASEP1 with STRD, STM and STRB, and sums what LDM, LDRD and LDRSB read back.
__attribute__((naked)) static uint32_t use_other_accesses(__attribute__((unused)) volatile uint32_t *bases) {
    __asm__("movs r1, #1\n movs r2, #2\n strd r1, r2, [r0]\n adds r0, #8\n movs r1, #10\n movs r2, #20\n"
            "stmia r0!, {r1, r2}\n movs r1, #0xFF\n strb r1, [r0, #-3]\n ldrsb r3, [r0, #-3]\n"
            "ldrd r1, r2, [r0, #-8]!\n add r3, r1\n add r3, r2\n ldmdb r0, {r1, r2}\n add r3, r1\n adds r0, r3, r2\n"
            "bx lr");
}

// Exactly 2 * turns + 1 instructions.
__attribute__((naked, noipa)) static void count_down(__attribute__((unused)) uint32_t turns) {
    __asm__("1: subs r0, #1\n bne 1b\n bx lr");
}

// A DMA of 16 bytes from region 0 to region 1.
static int copy_by_npu(uint32_t from, uint32_t to) {
    static const uint32_t payload[] __attribute__((aligned(16))) = {
        0x31504F43, 5, 5, 11 << 16 | 2, 0x0130, 0x4030, 0, 0x10131, 0x4031, 0, 0x4032, 16, 0x0010, 0x0011, 0xFFFF0000};
    const uint64_t bases[] = {from, to};
    int result = ethosu_invoke_v3(0, payload, sizeof payload, bases, 0, 2, 0);
    print("STATUS %lu, QREAD %lu\n", npu_status & 0xFFFF, NPU(0x18));
    return result != 0;
}

// The words at 0x90000000 give a count of inferences, a payload's address and size, and the address of its constants.
static int run_model(void) {
    const volatile uint32_t *job = &WORD_AT(0x90000000);
    const uint64_t bases[] = {job[3], 0x93000000, 0x93000000};
    for (uint32_t i = 0; i < job[0]; i++)
        if (ethosu_invoke_v3(0, (const void *)&WORD_AT(job[1]), (int)job[2], bases, 0, 3, 0) != 0)
            return 1;
    return 0;
}

// The PMU's cycles while the CPU works. Those before it is enabled must not count.
static uint32_t count_idle_cycles(void) {
    count_down(5000);
    NPU(0x184) = 1U << 31;
    NPU(0x180) = 1;
    count_down(500);
    NPU(0x80) = 0;
    count_down(500);
    return NPU(0x1A0);
}

static int run_scenario(const char *line) {
    switch (line[0]) {
    case 'a':
        set_adapters();
        return npusim_selftest(0);
    case 's':
        return npusim_selftest(0);
    case 'i':
        print("%d\n", ethosu_init(0) != 0);
        return 0;
    case 'c':
        return copy_by_npu(0x90000000, 0x93000000);
    case 'b':
        return !copy_by_npu(0x90000000, 0x30000000);
    case 'p':
        print("%lu\n", count_idle_cycles());
        return 0;
    case 'r':
        return run_model();
    case 'o':
        print("%lu\n", use_other_accesses(&NPU(0x80)));
        return 0;
    case 'm':
        count_down(1000);
        count_down(5);
        return 0;
    case 'u':
        for (char next; (next = receive()) != '.';)
            print((char[]){(char)(next ^ ' '), 0});
        print("\4 never shown");
        break;
    case 'w':
        return (int)WORD_AT(0x46000000);
    case 'h':
        print("hanging\n");
        break;
    default:
        call_host(SYS_WRITE0, line);
        return 42;
    }
    for (;;)
        continue;
}

int run(void) {
    static char line[80];
    uintptr_t block[] = {(uintptr_t)line, sizeof line};
    call_host(SYS_GET_CMDLINE, block);
    return run_scenario(line);
}
