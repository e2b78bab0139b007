#include "common/isa/decoder.h"
#include "common/isa/u55/commands.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

#define WORD(code, parameter) ((uint32_t)(uint16_t)(parameter) << 16 | (code))
#define STOP WORD(0x000, 0xFFFF)

static const NpuConfig *u55(void) {
    return npu_config_named("ethos-u55-128");
}

// Written by its codes, so that it does not lean on the table that it tests.
// clang-format off
static const uint32_t convolution[] = {
    WORD(0x109, -128), WORD(0x105, 0x41), WORD(0x104, 19),   // zero point, then int8 in bricks, 20 channels
    WORD(0x10A, 99), WORD(0x10B, 2), WORD(0x4002, 0), 4096,  // the third row is a tile's last
    WORD(0x4005, 0xFF), (uint32_t)-640,
    WORD(0x112, 4), WORD(0x111, 6), WORD(0x113, 7), WORD(0x114, 0x8002), WORD(0x127, 40000),
    WORD(0x121, 4), WORD(0x120, 0), WORD(0x122, 0x54), WORD(0x100, 2), WORD(0x103, 1),
    WORD(0x4020, 0), 160, WORD(0x4021, 0), 48,
    WORD(0x185, 0xFFFF), // a register that a convolution does not use
    WORD(0x002, 0), STOP, 0xDEADBEEF,
};
// clang-format on

Test(decoder, turns_registers_into_plain_values) {
    Arena arena = {0};
    OperationList operations;
    Error error;
    cr_assert(decode_stream(&arena, u55(), convolution, COUNT_OF(convolution), &operations, &error), "%s",
              error.message);
    cr_assert_eq(operations.count, 2);
    const Operation *operation = operations.items;
    const FeatureMap *ifm = &operation->ifm;
    cr_assert(operation->kind == OPERATION_CONV && operation->part_kernel_first && operation->end_word == 25);
    cr_assert_arr_eq(&operation->arithmetic.y, (&(Window){3, 1, 2, 2, 1}), sizeof(Window));
    cr_assert_arr_eq(&operation->arithmetic.x, (&(Window){1, 3, 1, 0, 0}), sizeof(Window));
    cr_assert_arr_eq(&ifm->extent, (&(Extent){6, 19, 20}), sizeof(Extent));
    cr_assert(ifm->zero_point == -128 && ifm->layout == LAYOUT_NHCWB16 && ifm->width0 == 19);
    cr_assert_eq(element_offset(ifm, 4, 1, 2), 4096 - 640 + 16 + 2);
    cr_assert(operation->ofm.element_bytes == 2 && operation->arithmetic.max == 40000);
    cr_assert(operation->arithmetic.rounding == ROUND_NATURAL && operation->weights[0].offset == 160);
    cr_assert(operation[1].kind == OPERATION_STOP && operation[1].first_word == 25 && operation[1].parameter == 0xFFFF);

    bool used[MAX_COMMANDS];
    registers_used(u55(), operation, used);
    cr_assert(used[CMD_IFM + MAP_BASE0 + 2] && used[CMD_CORE0 + CORE_WEIGHT_BASE]);
    cr_assert_not(used[CMD_IFM + MAP_BASE0 + 1] || used[CMD_IFM2 + MAP_PRECISION] || used[CMD_OFM_SCALE]);
    arena_free(&arena);
}

static const char *text_at(int position) {
    static char text[COMMAND_TEXT_SIZE];
    RegisterFile registers = {0};
    StreamCommand command;
    Error error;
    registers_replay(u55(), &registers, convolution, COUNT_OF(convolution), 0, COUNT_OF(convolution));
    cr_assert(command_read(u55(), convolution, COUNT_OF(convolution), position, &command, &error));
    return command_text(u55(), &registers, command.id, command.raw, text);
}

Test(decoder, shows_fields_in_real_units) {
    cr_assert_str_eq(text_at(0), "-128");
    cr_assert_str_eq(text_at(1), "signed=yes size=8 layout=NHCWB16 scaling=both16 rounding=double");
    cr_assert_str_eq(text_at(2), "20");
    cr_assert_str_eq(text_at(7), "-640");
    cr_assert_str_eq(text_at(13), "40000");
    cr_assert_str_eq(text_at(16), "stride_y=1 stride_x=3 dilation_y=2 dilation_x=1 first=part-kernel sub_kernel=8x8");
    cr_assert_str_eq(text_at(23), "signed=yes size=reserved layout=reserved");
    cr_assert_str_eq(text_at(24), "");
}

Test(decoder, finds_every_command_by_its_code) {
    for (int id = 0; id < CMD_COUNT; id++) {
        uint32_t words[2];
        StreamCommand command;
        Error error;
        command_write(&u55_command_table[id], 0x1234, words);
        cr_assert(command_read(u55(), words, 2, 0, &command, &error));
        cr_assert(command.id == id && command.raw == 0x1234 && u55_command_table[id].help, "%d", id);
    }
}

Test(decoder, names_the_command_that_is_illegal) {
    const struct {
        const char *npu, *message;
        int count;
        uint32_t words[4];
    } cases[] = {
        {"ethos-u55-32", "word 0: 0x00000004 is not", 1, {0x004}},
        {"ethos-u55-32", "word 0: 0x00008002 is not", 1, {0x8002}},
        {"ethos-u55-32", "word 0 (IFM_BASE0): the stream ends before", 1, {0x4000}},
        {"ethos-u55-32", "without a STOP", 1, {0x012}},
        {"ethos-u55-32", "word 0 (PARALLEL_MODE): the ethos-u55-32 lacks", 2, {0x123, STOP}},
        {"ethos-u55-32", "reserved mode 3", 2, {WORD(0x005, 3), STOP}},
        {"ethos-u55-32",
         "word 1 (CONV): IFM_PRECISION (word 0) has the reserved size 3",
         3,
         {WORD(0x105, 12), 2, STOP}},
        {"ethos-u55-32", "IFM_PAD_TOP is 0x0080 (word 0), which sets reserved bits", 3, {WORD(0x100, 128), 2, STOP}},
        {"ethos-u55-32", "no input to read", 3, {WORD(0x100, 1), 2, STOP}},
        {"ethos-u55-32", "must be odd", 4, {WORD(0x122, 8), WORD(0x120, 1), 2, STOP}},
        {"ethos-u55-32", "a copy cannot read", 3, {WORD(0x130, 0x100), 0x010, STOP}},
        {"ethos-u55-32", "the copy is 2D", 3, {WORD(0x131, 0x200), 0x010, STOP}},
        {"ethos-u65-256", "only one may be", 4, {WORD(0x130, 0x200), WORD(0x131, 0x200), 0x010, STOP}},
        {"ethos-u65-256", "two cores", 3, {WORD(0x123, 1), 2, STOP}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        OperationList operations;
        Error error;
        cr_assert_not(
            decode_stream(&arena, npu_config_named(cases[i].npu), cases[i].words, cases[i].count, &operations, &error));
        cr_assert_eq(error.kind, ERROR_CHECK);
        assert_contains(error.message, cases[i].message);
        arena_free(&arena);
    }
}

static bool read_before_main;

// As a C++ program's global object would. Its file is linked before the library's.
__attribute__((constructor)) static void read_early(void) {
    StreamCommand command;
    Error error;
    read_before_main = command_read(u55(), convolution, COUNT_OF(convolution), 0, &command, &error);
}

Test(decoder, works_from_a_programs_own_constructors) {
    cr_assert(read_before_main);
}
