#include "sim/board/thumb.h"

#include "common/base/list.h"

#include <criterion/criterion.h>

// The encodings are the GNU assembler's. Register n holds 0x1000 * (n + 1).
Test(thumb, finds_the_address_and_registers_of_each_kind_of_access) {
    static const struct {
        uint16_t first, second;
        ThumbAccess access;
    } cases[] = {
        {0x6859, 0, {true, false, 4, 0x4004, 1, {1}}},            // ldr r1, [r3, #4]
        {0x8059, 0, {false, false, 2, 0x4002, 1, {1}}},           // strh r1, [r3, #2]
        {0x5688, 0, {true, true, 1, 0x5000, 1, {0}}},             // ldrsb r0, [r1, r2]
        {0xC10C, 0, {false, false, 4, 0x2000, 2, {2, 3}}},        // stmia r1!, {r2, r3}
        {0xF8D3, 0x9180, {true, false, 4, 0x4180, 1, {9}}},       // ldr.w r9, [r3, #0x180]
        {0xF843, 0x2021, {false, false, 4, 0xC000, 1, {2}}},      // str.w r2, [r3, r1, lsl #2]
        {0xF851, 0x0B04, {true, false, 4, 0x2000, 1, {0}}},       // ldr r0, [r1], #4
        {0xE953, 0x0502, {true, false, 4, 0x3FF8, 2, {0, 5}}},    // ldrd r0, r5, [r3, #-8]
        {0xE910, 0x0106, {true, false, 4, 0x0FF4, 3, {1, 2, 8}}}, // ldmdb r0, {r1, r2, r8}
        {0xE8C1, 0x2FAF, {false, false, 4, 0x2000, 1, {2}}},      // stl r2, [r1]
    };
    uint32_t registers[CORE_REGISTERS];
    for (int i = 0; i < CORE_REGISTERS; i++)
        registers[i] = 0x1000 * (uint32_t)(i + 1);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ThumbAccess found;
        const ThumbAccess *wanted = &cases[i].access;
        cr_assert(thumb_decode_access(cases[i].first, cases[i].second, registers, &found), "case %d", i);
        cr_assert(found.loads == wanted->loads && found.is_signed == wanted->is_signed &&
                      found.bytes == wanted->bytes && found.address == wanted->address && found.count == wanted->count,
                  "case %d", i);
        cr_assert_arr_eq(found.registers, wanted->registers, sizeof found.registers, "case %d", i);
    }
    ThumbAccess found;
    cr_assert(!thumb_decode_access(0xED90, 0x0A00, registers, &found), "vldr");
    cr_assert(!thumb_decode_access(0xE851, 0x0F00, registers, &found), "ldrex");
}
