// What the board must know of an ELF file. QEMU loads it.
#pragma once

#include "common/base/list.h"

typedef struct {
    const char *name;
    uint32_t address, size;
} FirmwareFunction;

typedef LIST(uint32_t) AddressList;

typedef struct {
    const char *path;
    LIST(FirmwareFunction) functions; // empty if it is stripped
    AddressList host_calls;           // each semihosting instruction, and perhaps data that looks like one
} Firmware;

// It refuses firmware for another processor, or for memory that a Corstone-300 lacks.
bool firmware_read(Arena *arena, const char *path, Firmware *firmware, Error *error);

// NULL if there is none.
const FirmwareFunction *firmware_function(const Firmware *firmware, const char *name);

// "0x1234 in main"
const char *firmware_place_text(Arena *arena, const Firmware *firmware, uint32_t address);
