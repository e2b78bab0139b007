// The least that firmware needs on a Corstone-300. There is no C library.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(performance-no-int-to-ptr): registers are at fixed addresses
#define WORD_AT(address) (*(volatile uint32_t *)(uintptr_t)(address))
// NOLINTEND(performance-no-int-to-ptr)
#define NPU(offset) WORD_AT(0x58102000U + (offset))
#define IS_U85 (NPU(0x28) >> 28 == 2)

enum { SYS_WRITE0 = 0x04, SYS_GET_CMDLINE = 0x15, SYS_EXIT_EXTENDED = 0x20 };

extern volatile uint32_t npu_interrupts, npu_status; // the second as the latest interrupt found it

int run(void); // the program, which returns its exit status

uint32_t call_host(uint32_t call, const void *argument);
char receive(void);

// To the UART, with %s, %d and %lu, and a width of one digit.
void print(const char *format, ...);
