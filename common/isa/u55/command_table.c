#include "common/isa/u55/commands.h"

#include "common/base/at_load.h"
#include "common/isa/table_rows.h"
#include "common/isa/u55/binding.h"
#include "common/isa/u55/limits.h"

// clang-format off
#define BANK                     {.name = "bank", .kind = FIELD_NUMBER, .mask = BITS(5, 0), .style = SHOW_POSITION, .unit = "bank"}
#define ROUNDING                 CHOICE("rounding", BITS(15, 14), roundings)
#define TYPE(size_bits)          FLAG("signed", 0), CHOICE("size", size_bits, sizes), CHOICE("layout", BITS(7, 6), layouts)
#define DMA_SIDE                 REGION, FLAG("shram", 8), CHOICE("dimensions", BITS(10, 9), CHOICES(4, "1", "2", "3"))
#define U65(id, label, opcode, text, ...) \
    [id] = {.name = label, .code = (opcode), .help = text, .fields = {__VA_ARGS__}, .missing_from = 1 << PRODUCT_U55} /* NOLINT(bugprone-macro-parentheses) */

#define CORE_ROWS(KIND, core, suffix, wide, whose)                                                                                    \
    KIND((core) + CORE_WEIGHT_BASE,   "WEIGHT" suffix "_BASE",   CMD1((wide) + 0), "Start of " whose " weight stream", OFFSET("offset")), \
    KIND((core) + CORE_WEIGHT_LENGTH, "WEIGHT" suffix "_LENGTH", CMD1((wide) + 1), "Size of " whose " weight stream", BYTES(BITS(31, 0))), \
    KIND((core) + CORE_SCALE_BASE,    "SCALE" suffix "_BASE",    CMD1((wide) + 2), "Start of " whose " bias and scale records", OFFSET("offset")), \
    KIND((core) + CORE_SCALE_LENGTH,  "SCALE" suffix "_LENGTH",  CMD1((wide) + 3), "Size of " whose " bias and scale records", BYTES(BITS(19, 0)))

static const char *const sizes[4] = {"8", "16", "32"};
static const char *const roundings[4] = {"double", "truncate", "natural"};
static const char *const functions[32] = {
    "none", [3] = "tanh", "sigmoid", [16] = "table0", "table1", "table2", "table3", "table4", "table5", "table6", "table7",
};

const CommandInfo u55_command_table[CMD_COUNT] = {
    COMMON_ACTS(CMD_),
    COMMON_REGISTERS(CMD_),
    PAD_ROWS(CMD_PAD_TOP, LIMIT_PAD_BEFORE, LIMIT_PAD_AFTER),
    BLOCK_ROWS(CMD_, BITS(4, 0), BITS(5, 0), BITS(6, 0)),

    ACT(CMD_CONV,        "CONV",        0x002, "Issues a convolution", NO_FIELDS),
    ACT(CMD_POOL,        "POOL",        0x005, "Issues a pooling operation",
        CHOICE("mode", BITS(2, 0), CHOICES(8, "MAX", "AVERAGE", "REDUCE_SUM"))),
    ACT(CMD_ELEMENTWISE, "ELEMENTWISE", 0x006, "Issues an elementwise operation",
        CHOICE("mode", BITS(5, 0), CHOICES(64, "MUL", "ADD", "SUB", "MIN", "MAX", "LRELU", "ABS", "CLZ", "SHR", "SHL"))),
    ACT(CMD_DMA_WAIT,    "DMA_WAIT",    0x011, "Waits until at most this many copies are unfinished", AT_MOST("unfinished", BITS(3, 0), 1)),
    ACT(CMD_KERNEL_WAIT, "KERNEL_WAIT", 0x012, "Waits until at most this many kernel operations are unfinished", NUMBER("unfinished", BITS(1, 0))),

    MAP_ROWS(CMD_IFM, "IFM", 0x100, 0x00),
    ROW(CMD_IFM + MAP_PRECISION,  "IFM_PRECISION",  0x105, "Type and layout of the IFM, and how ADD and SUB scale their operands",
        TYPE(BITS(3, 2)), CHOICE("scaling", BITS(9, 8), CHOICES(4, "both16", "a32", "b32")), ROUNDING),
    ROW(CMD_IFM + MAP_ZERO_POINT, "IFM_ZERO_POINT", 0x109, "Subtracted from each IFM element", ELEMENT),

    MAP_ROWS(CMD_IFM2, "IFM2", 0x180, 0x80),
    ROW(CMD_IFM2 + MAP_PRECISION,  "IFM2_PRECISION",  0x185, "Type and layout of the IFM2", TYPE(BITS(3, 2))),
    ROW(CMD_IFM2 + MAP_ZERO_POINT, "IFM2_ZERO_POINT", 0x189, "Subtracted from each IFM2 element, or from the scalar", ELEMENT),
    ROW(CMD_IFM2_BROADCAST, "IFM2_BROADCAST", 0x180, "Axes on which the IFM2 repeats, and which operand it is",
        FLAG("height", 0), FLAG("width", 1), FLAG("depth", 2), FLAG("swap", 6), FLAG("scalar", 7)),
    ROW(CMD_IFM2_SCALAR,    "IFM2_SCALAR",    0x181, "The constant that stands in for the IFM2", ELEMENT),

    MAP_ROWS(CMD_OFM, "OFM", 0x110, 0x10),
    ROW(CMD_OFM + MAP_PRECISION,  "OFM_PRECISION",  0x114, "Type and layout of the OFM, where its scale comes from and how it is rounded",
        TYPE(BITS(2, 1)), CHOICE("scaling", BIT(8), CHOICES(2, "channel", "global")), ROUNDING),

    CORE_ROWS(ROW, CMD_CORE0, "", 0x20, "the"),
    CORE_ROWS(U65, CMD_CORE1, "1", 0x90, "the second core's"),

    ROW(CMD_OPA_SCALE, "OPA_SCALE", CMD1(0x25), "Scale of operand A in ADD and SUB, or of whichever operand takes 32 bits", SCALE(BITS(31, 0))),
    ROW(CMD_OPB_SCALE, "OPB_SCALE", CMD1(0x26), "Multiplier of operand B in ADD and SUB", NUMBER("multiplier", BITS(15, 0))),
    ROW(CMD_OFM_SCALE, "OFM_SCALE", CMD1(0x24), "Scale of every result, if the scaling is global", SCALE(BITS(31, 0))),
    ROW(CMD_ACTIVATION,     "ACTIVATION",     0x125, "Function applied to each result, and the type that it is clamped in",
        CHOICE("function", BITS(4, 0), functions), CHOICE("clip", BITS(14, 12), CHOICES(8, "ofm", [2] = "uint8", "int8", [5] = "int16"))),

    ROW(CMD_IB_END,       "IFM_IB_END",        0x10D, "SHRAM bank at which the input buffers end", BANK),
    ROW(CMD_IB2_START,    "IFM2_IB_START",     0x18D, "SHRAM bank at which the IFM2's buffers start", BANK),
    ROW(CMD_AB_START,     "AB_START",          0x12D, "SHRAM bank at which the accumulators start", BANK),
    ROW(CMD_ACC_FORMAT,   "ACC_FORMAT",        0x124, "Type of the accumulators",
        CHOICE("format", BITS(1, 0), CHOICES(4, "int32", "int40", "float16"))),
    U65(CMD_PARALLEL_MODE, "PARALLEL_MODE",    0x123, "How many cores share the output channels", COUNT("cores", BIT(0), "core")),
    ROW(CMD_BLOCKDEP,     "BLOCKDEP",          0x12F, "How many jobs may start before the previous kernel operation has finished", NUMBER("jobs", BITS(1, 0))),

    ROW(CMD_DMA_SRC_REGION, "DMA0_SRC_REGION", 0x130,      "Memory that a copy reads", DMA_SIDE),
    ROW(CMD_DMA_SRC,        "DMA0_SRC",        CMD1(0x30), "Where a copy starts reading", OFFSET("offset")),
    ROW(CMD_DMA_DST_REGION, "DMA0_DST_REGION", 0x131,      "Memory that a copy writes; for SHRAM, the region is a mask of cores", DMA_SIDE),
    ROW(CMD_DMA_DST,        "DMA0_DST",        CMD1(0x31), "Where a copy starts writing", OFFSET("offset")),
    ROW(CMD_DMA_LEN,        "DMA0_LEN",        CMD1(0x32), "Size of a copy, or of each of its rows", DISTANCE),
    U65(CMD_DMA_SIZE0,      "DMA0_SIZE0",      0x132,      "Rows of a 2D or 3D copy", NUMBER("rows", BITS(15, 0))),
    U65(CMD_DMA_SIZE1,      "DMA0_SIZE1",      0x133,      "Planes of a 3D copy", NUMBER("planes", BITS(15, 0))),
    U65(CMD_DMA_SKIP0,      "DMA0_SKIP0",      CMD1(0x33), "Gap after each row", DISTANCE),
    U65(CMD_DMA_SKIP1,      "DMA0_SKIP1",      CMD1(0x34), "Gap after each plane", DISTANCE),
};
// clang-format on

static int64_t register_field(const NpuConfig *npu, const RegisterFile *registers, int id, int field) {
    return field_get(npu, &u55_command_table[id].fields[field], false, registers->raw[id]);
}

static bool holds_signed_element(const NpuConfig *npu, const RegisterFile *registers, int id) {
    int map = id == CMD_IFM + MAP_ZERO_POINT                             ? CMD_IFM
              : id == CMD_IFM2 + MAP_ZERO_POINT || id == CMD_IFM2_SCALAR ? CMD_IFM2
                                                                         : CMD_OFM;
    bool is_signed = register_field(npu, registers, map + MAP_PRECISION, PRECISION_SIGNED);
    if (id != CMD_ACTIVATION_MIN && id != CMD_ACTIVATION_MAX)
        return is_signed;
    return clamp_is_signed(register_field(npu, registers, CMD_ACTIVATION, ACTIVATION_CLIP), is_signed);
}

// It is filled in once and never changes.
static CommandIndex by_code;

AT_LOAD static void fill_index(void) {
    index_commands(&u55_commands, &by_code);
}

const CommandSet u55_commands = {
    .name = "Ethos-U55 or U65",
    .table = u55_command_table,
    .count = CMD_COUNT,
    .index = &by_code,
    .holds_signed_element = holds_signed_element,
    .to_operation = u55_to_operation,
    .to_registers = u55_to_registers,
    .complete = u55_complete_registers,
};
