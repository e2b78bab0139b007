// Decodes the Thumb instructions that load and store core registers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CORE_SP = 13, CORE_LR = 14, CORE_PC = 15, CORE_REGISTERS = 16 };

typedef struct {
    bool loads, is_signed;
    int bytes;        // of each element: 1, 2 or 4
    uint32_t address; // of the first; the others follow it
    int count;
    uint8_t registers[CORE_REGISTERS];
} ThumbAccess;

// `second` is the next halfword, whether or not it belongs to the instruction. False for any other kind of instruction,
// such as a floating-point, vector or exclusive access.
bool thumb_decode_access(uint16_t first, uint16_t second, const uint32_t registers[CORE_REGISTERS],
                         ThumbAccess *access);
