// The encodings are those of the Armv8-M Architecture Reference Manual.
#include "sim/board/thumb.h"

static uint32_t bits(uint32_t word, int low, int count) {
    return word >> low & ((1U << count) - 1);
}

static ThumbAccess single(bool loads, int bytes, uint32_t address, uint32_t target) {
    return (ThumbAccess){
        .loads = loads, .bytes = bytes, .address = address, .count = 1, .registers = {(uint8_t)target}};
}

static ThumbAccess multiple(bool loads, uint32_t base, uint32_t list, bool below_base) {
    ThumbAccess access = {.loads = loads, .bytes = 4};
    for (int i = 0; i < CORE_REGISTERS; i++)
        if (bits(list, i, 1))
            access.registers[access.count++] = (uint8_t)i;
    access.address = below_base ? base - 4 * (uint32_t)access.count : base;
    return access;
}

static bool decode_narrow(uint16_t code, const uint32_t *registers, ThumbAccess *access) {
    uint32_t base = registers[bits(code, 3, 3)], target = bits(code, 0, 3), group = bits(code, 12, 4);
    bool loads = bits(code, 11, 1);
    if (group == 5) { // with a register's offset
        static const int sizes[] = {4, 2, 1, 1, 4, 2, 1, 2};
        uint32_t kind = bits(code, 9, 3);
        *access = single(kind >= 3, sizes[kind], base + registers[bits(code, 6, 3)], target);
        access->is_signed = kind == 3 || kind == 7;
    } else if (group >= 6 && group <= 8) {
        int bytes = group == 6 ? 4 : group == 7 ? 1 : 2;
        *access = single(loads, bytes, base + bits(code, 6, 5) * (uint32_t)bytes, target);
    } else if (group == 12) {
        *access = multiple(loads, registers[bits(code, 8, 3)], bits(code, 0, 8), false);
    } else {
        return false;
    }
    return true;
}

static uint32_t indexed(uint32_t base, uint32_t offset, bool before, bool adds) {
    return !before ? base : adds ? base + offset : base - offset;
}

static bool decode_wide_single(uint16_t first, uint16_t second, const uint32_t *registers, ThumbAccess *access) {
    uint32_t base = registers[bits(first, 0, 4)], address;
    if (bits(first, 7, 1))
        address = base + bits(second, 0, 12);
    else if (bits(second, 11, 1))
        address = indexed(base, bits(second, 0, 8), bits(second, 10, 1), bits(second, 9, 1));
    else
        address = base + (registers[bits(second, 0, 4)] << bits(second, 4, 2));
    *access = single(bits(first, 4, 1), 1 << bits(first, 5, 2), address, bits(second, 12, 4));
    access->is_signed = bits(first, 8, 1);
    return access->bytes <= 4;
}

bool thumb_decode_access(uint16_t first, uint16_t second, const uint32_t registers[CORE_REGISTERS],
                         ThumbAccess *access) {
    if (bits(first, 11, 5) < 0x1D)
        return decode_narrow(first, registers, access);
    if (bits(first, 9, 7) == 0x7C)
        return decode_wide_single(first, second, registers, access);
    if (bits(first, 9, 7) != 0x74)
        return false;
    uint32_t base = registers[bits(first, 0, 4)];
    bool loads = bits(first, 4, 1), before = bits(first, 8, 1), adds = bits(first, 7, 1);
    if (!bits(first, 6, 1)) {
        *access = multiple(loads, base, second, before);
    } else if (before || bits(first, 5, 1)) { // LDRD and STRD
        *access = single(loads, 4, indexed(base, 4 * bits(second, 0, 8), before, adds), bits(second, 12, 4));
        access->registers[access->count++] = (uint8_t)bits(second, 8, 4);
    } else if (adds && bits(second, 6, 2) == 2) { // LDA and STL
        *access = single(loads, 1 << bits(second, 4, 2), base, bits(second, 12, 4));
    } else {
        return false;
    }
    return access->bytes <= 4;
}
