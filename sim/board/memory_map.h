// What lies where on a Corstone-300.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { NPU_ADDRESS = 0x48102000, SECURE_ALIAS = 0x10000000, NPU_INTERRUPT = 56 };

typedef struct {
    const char *name;
    uint32_t start, size;
    bool cpu_only, read_only;
} MemoryArea;

// The memory that holds all of these bytes, or NULL.
const MemoryArea *memory_area_of(uint64_t address, uint64_t size);
