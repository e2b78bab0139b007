#include "sim/board/memory_map.h"

#include "common/base/list.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

static const MemoryArea areas[] = {
    {"ITCM", 0x00000000, 512 * KIB, .cpu_only = true},
    {"ITCM", 0x10000000, 512 * KIB, .cpu_only = true},
    {"DTCM", 0x20000000, 512 * KIB, .cpu_only = true},
    {"DTCM", 0x30000000, 512 * KIB, .cpu_only = true},
    {"FPGA SRAM", 0x01000000, .size = 2 * MIB},
    {"FPGA SRAM", 0x11000000, .size = 2 * MIB},
    {"SRAM", 0x21000000, .size = 4 * MIB},
    {"SRAM", 0x31000000, .size = 4 * MIB},
    {"QSPI", 0x28000000, 8 * MIB, .read_only = true},
    {"QSPI", 0x38000000, 8 * MIB, .read_only = true},
    {"DDR", 0x60000000, .size = 2048U * MIB},
};

const MemoryArea *memory_area_of(uint64_t address, uint64_t size) {
    for (const MemoryArea *area = areas; area < areas + COUNT_OF(areas); area++)
        if (address >= area->start && size <= area->size && address - area->start <= area->size - size)
            return area;
    return NULL;
}
