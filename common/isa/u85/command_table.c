#include "common/isa/u85/commands.h"

#include "common/base/at_load.h"
#include "common/isa/table_rows.h"
#include "common/isa/u85/binding.h"

// clang-format off
#define SIGNED(label, bits) {.name = (label), .kind = FIELD_SIGNED, .mask = (bits)}
#define TYPE(size_bits)     FLAG("signed", 0), CHOICE("size", size_bits, sizes), CHOICE("layout", BITS(7, 6), layouts), \
                            CHOICE("storage", BITS(15, 14), storages)
#define SCALE_OF(rounding)  SCALE(BITS(30, 0)), AT_MOST("double_shift", BITS(42, 38), 30), rounding
#define OPERAND_SCALE       SCALE_OF(CHOICE("rounding", BIT(45), CHOICES(2, "double", "natural")))
#define BROADCAST           FLAG("height", 0), FLAG("width", 1), FLAG("depth", 2), FLAG("scalar", 3)
#define DMA_SIDE            REGION, FLAG("tables", 8), FLAG("indexed", 11)

#define WEIGHT_ROWS(decoder, suffix, wide, whose)                                                                                  \
    ROW(U85_WEIGHTS + 2 * (decoder),     "WEIGHT" suffix "_BASE",   CMD1(wide),       "Start of " whose " weight stream", OFFSET("offset")), \
    ROW(U85_WEIGHTS + 2 * (decoder) + 1, "WEIGHT" suffix "_LENGTH", CMD1((wide) + 1), "Size of " whose " weight stream", BYTES(BITS(31, 0)))

// `second` is 0 for the X axis and 1 for Y, whose codes follow.
#define RESIZE_ROWS(axis, label, second, noun)                                                                             \
    ROW((axis) + RESIZE_NUMERATOR, "RESIZE_" label "_SCALE_N_M1", 0x12A + (second), "Numerator of the ratio of output to input " noun, \
        MINUS_ONE("numerator", BITS(10, 0))),                                                                              \
    ROW((axis) + RESIZE_STEP, "RESIZE_" label "_STEP", CMD1(0x96 + (second)), "Input " noun " from one output to the next, and across a block", \
        NUMBER("whole", BITS(35, 32)), NUMBER("remainder", BITS(10, 0)), NUMBER("block_whole", BITS(46, 36)),              \
        NUMBER("block_remainder", BITS(26, 16))),                                                                          \
    ROW((axis) + RESIZE_OFFSET, "RESIZE_" label "_OFFSET", 0x12C + (second), "Where the first output lies among the input " noun, \
        SIGNED("offset", BITS(11, 0)))

static const char *const sizes[4] = {"8", "16", "32", "64"};
static const char *const storages[4] = {"tiles", "bands", "chained", "none"};
static const char *const roundings[8] = {"double", "natural", "double-up", "symmetric", "truncate", "floor"};
static const char *const functions[32] = {
    "none", "uint8-uint8", [4] = "int8-int8", "int8-int16", [7] = "int8-int32", "int16-int16", "int16-int32", "tanh", "sigmoid",
};
static const char *const elementwise_modes[64] = {
    "MUL", "ADD", "SUB", "MIN", "MAX", "LRELU", "ABS", "CLZ", "SHR", "SHL", "LSR", "DIV",
    [16] = "EQ", "NE", "GE", "GT", [33] = "AND", "OR", "XOR", "NOT", [42] = "AND_NOT",
};

const CommandInfo u85_command_table[U85_COMMAND_COUNT] = {
    COMMON_ACTS(U85_),
    ACT(U85_CONV,        "CONV",        0x002, "Issues a convolution, or a matrix product with the IFM2",
        CHOICE("weights", BIT(0), CHOICES(2, "stream", "IFM2"))),
    ACT(U85_POOL,        "POOL",        0x005, "Issues a pooling operation",
        CHOICE("mode", BITS(2, 0), CHOICES(8, "MAX", "AVERAGE", "REDUCE_SUM", "SUM", "NONE", "MIN", "ARGMAX_X", "ARGMAX_Y"))),
    ACT(U85_ELEMENTWISE, "ELEMENTWISE", 0x006, "Issues an elementwise operation", CHOICE("mode", BITS(5, 0), elementwise_modes)),
    ACT(U85_RESIZE,      "RESIZE",      0x007, "Issues a resize", CHOICE("mode", BITS(1, 0), CHOICES(4, "BILINEAR", "REPLICATE", "NEAREST"))),
    ACT(U85_DMA_WAIT,    "DMA_WAIT",    0x011, "Waits until at most this many copies are unfinished", NUMBER("unfinished", BITS(1, 0))),
    ACT(U85_KERNEL_WAIT, "KERNEL_WAIT", 0x012, "Waits until at most this many kernel operations are unfinished", NUMBER("unfinished", BIT(0))),
    ACT(U85_BRANCH,      "BRANCH",      CMD1(0x100), "Continues at another command: always, or if bit 0 of the last OFM is set",
        CHOICE("when", BIT(32), CHOICES(2, "always", "set")), BYTES(BITS(31, 0))),

    MAP_ROWS(U85_IFM, "IFM", 0x100, 0x00),
    ROW(U85_IFM + MAP_PRECISION,  "IFM_PRECISION",  0x105, "Type and layout of the IFM, and where it is", TYPE(BITS(3, 2))),
    ROW(U85_IFM + MAP_ZERO_POINT, "IFM_ZERO_POINT", 0x109, "Subtracted from each IFM element, or from the scalar", ELEMENT),
    ROW(U85_IFM_BROADCAST, "IFM_BROADCAST", 0x108,      "Axes on which the IFM repeats", BROADCAST),
    ROW(U85_IFM_SCALE,     "IFM_SCALE",     CMD1(0x25), "Scale of an elementwise operation's first operand", OPERAND_SCALE),
    PAD_ROWS(U85_PADS, 0, 128),

    MAP_ROWS(U85_IFM2, "IFM2", 0x180, 0x80),
    ROW(U85_IFM2 + MAP_PRECISION,  "IFM2_PRECISION",  0x185, "Type and layout of the IFM2, and where it is", TYPE(BITS(3, 2))),
    ROW(U85_IFM2 + MAP_ZERO_POINT, "IFM2_ZERO_POINT", 0x189, "Subtracted from each IFM2 element, or from the scalar", ELEMENT),
    ROW(U85_IFM2_BROADCAST, "IFM2_BROADCAST", 0x180,      "Axes on which the IFM2 repeats", BROADCAST),
    ROW(U85_IFM2_SCALE,     "IFM2_SCALE",     CMD1(0x26), "Scale of the second operand, or of LRELU's negative inputs", OPERAND_SCALE),
    ROW(U85_SCALAR,         "OP_SCALAR",      CMD1(0x27), "The constant that stands in for either operand", SIGNED("value", BITS(31, 0))),

    MAP_ROWS(U85_OFM, "OFM", 0x110, 0x10),
    ROW(U85_OFM + MAP_PRECISION, "OFM_PRECISION", 0x114, "Type and layout of the OFM, where it goes, its order, and where its scale comes from",
        TYPE(BITS(2, 1)), CHOICE("scaling", BIT(8), CHOICES(2, "channel", "global")),
        CHOICE("reverse", BITS(10, 9), CHOICES(4, "none", "H", "W", "C")),
        CHOICE("transpose", BITS(13, 11), CHOICES(8, "HWC", "WHC", "HCW", "WCH", [6] = "CHW", "CWH"))),
    COMMON_REGISTERS(U85_),

    ROW(U85_WEIGHT_FORMAT, "WEIGHT_FORMAT", 0x12E, "How the weights are coded and ordered",
        CHOICE("format", BIT(0), CHOICES(2, "standard", "fast")), FLAG("sparse", 4)),
    WEIGHT_ROWS(0, "",  0x20, "the first decoder's"),
    WEIGHT_ROWS(1, "1", 0x90, "the second decoder's"),
    WEIGHT_ROWS(2, "2", 0x92, "the third decoder's"),
    WEIGHT_ROWS(3, "3", 0x94, "the fourth decoder's"),
    ROW(U85_SCALE_BASE,   "SCALE_BASE",   CMD1(0x22), "Start of the bias and scale records", OFFSET("offset")),
    ROW(U85_SCALE_LENGTH, "SCALE_LENGTH", CMD1(0x23), "Size of the bias and scale records", BYTES(BITS(19, 0))),
    RESIZE_ROWS(U85_RESIZE_X, "X", 0, "columns"),
    RESIZE_ROWS(U85_RESIZE_Y, "Y", 1, "rows"),

    ROW(U85_OFM_SCALE,  "OFM_SCALE",  CMD1(0x24), "Scale of every result if the scaling is global, and in any case the rounding",
        SCALE_OF(CHOICE("rounding", BITS(47, 45), roundings))),
    ROW(U85_ACTIVATION, "ACTIVATION", 0x125, "Table applied to each result, and whether the clamp applies",
        CHOICE("function", BITS(4, 0), functions), NUMBER("table", BITS(7, 5)), CHOICE("clip", BIT(12), CHOICES(2, "yes", "no"))),

    BLOCK_ROWS(U85_, BITS(6, 0), BITS(6, 0), BITS(9, 0)),
    ROW(U85_ACC_FORMAT, "ACC_FORMAT", 0x124, "Type of the accumulators, how they start, whether they are output, and the micro-block",
        CHOICE("format", BITS(1, 0), CHOICES(4, "int32", "int48")), CHOICE("start", BITS(5, 4), CHOICES(4, "reset", "keep", "IFM2")),
        CHOICE("output", BIT(6), CHOICES(2, "yes", "no")),
        CHOICE("micro_block", BITS(10, 8), CHOICES(8, "1x1", "1x2", "1x4", "2x2", "2x4", "4x4"))),
    ROW(U85_BLOCKDEP, "BLOCKDEP", 0x12F, "How many jobs may start before the previous kernel operation has finished", NUMBER("jobs", BITS(2, 0))),

    ROW(U85_DMA_SOURCE + SIDE_REGION, "DMA0_SRC_REGION", 0x130, "Memory that a copy reads, and the dimensions of both sides",
        DMA_SIDE, CHOICE("dimensions", BITS(10, 9), CHOICES(4, "1", "2", "3"))),
    ROW(U85_DMA_SOURCE + SIDE_OFFSET,           "DMA0_SRC",         CMD1(0x30), "Where a copy starts reading", OFFSET("offset")),
    ROW(U85_DMA_SOURCE + SIDE_STRIDE0,          "DMA0_SRC_STRIDE0", CMD1(0x33), "Distance between the rows that it reads", STRIDE),
    ROW(U85_DMA_SOURCE + SIDE_STRIDE0 + 1,      "DMA0_SRC_STRIDE1", CMD1(0x34), "Distance between the planes that it reads", STRIDE),
    ROW(U85_DMA_DESTINATION + SIDE_REGION,      "DMA0_DST_REGION",  0x131,      "Memory that a copy writes", DMA_SIDE),
    ROW(U85_DMA_DESTINATION + SIDE_OFFSET,      "DMA0_DST",         CMD1(0x31), "Where a copy starts writing", OFFSET("offset")),
    ROW(U85_DMA_DESTINATION + SIDE_STRIDE0,     "DMA0_DST_STRIDE0", CMD1(0x35), "Distance between the rows that it writes", STRIDE),
    ROW(U85_DMA_DESTINATION + SIDE_STRIDE0 + 1, "DMA0_DST_STRIDE1", CMD1(0x36), "Distance between the planes that it writes", STRIDE),
    ROW(U85_DMA_LEN,        "DMA0_LEN",        CMD1(0x32), "Size of a copy, or of each of its rows", DISTANCE),
    ROW(U85_DMA_SIZE0,      "DMA0_SIZE0",      0x132,      "Rows of a 2D or 3D copy", NUMBER("rows", BITS(15, 0))),
    ROW(U85_DMA_SIZE1,      "DMA0_SIZE1",      0x133,      "Planes of a 3D copy", NUMBER("planes", BITS(15, 0))),
    ROW(U85_DMA_IDX_REGION, "DMA0_IDX_REGION", 0x134,      "Memory region that holds the indices of a gather or scatter", REGION),
    ROW(U85_DMA_IDX,        "DMA0_IDX",        CMD1(0x37), "Start of the indices, which have 32 bits", OFFSET("offset")),
    ROW(U85_DMA_IDX_MAX,    "DMA0_IDX_MAX",    CMD1(0x38), "The largest index that is permitted", NUMBER("index", BITS(30, 0))),
    ROW(U85_DMA_IDX_SKIP,   "DMA0_IDX_SKIP1",  CMD1(0x39), "Gap after each plane's indices", DISTANCE),
};
// clang-format on

static int64_t register_field(const NpuConfig *npu, const RegisterFile *registers, int id, int field) {
    return field_get(npu, &u85_command_table[id].fields[field], false, registers->raw[id]);
}

static bool holds_signed_element(const NpuConfig *npu, const RegisterFile *registers, int id) {
    bool is_clamp = id == U85_ACTIVATION_MIN || id == U85_ACTIVATION_MAX;
    int64_t function = register_field(npu, registers, U85_ACTIVATION, TABLE_FUNCTION);
    if (is_clamp && function > 0)
        return function > 1;
    return register_field(npu, registers, (is_clamp ? U85_OFM : id - MAP_ZERO_POINT) + MAP_PRECISION, PRECISION_SIGNED);
}

// It is filled in once and never changes.
static CommandIndex by_code;

AT_LOAD static void fill_index(void) {
    index_commands(&u85_commands, &by_code);
}

const CommandSet u85_commands = {
    .name = "Ethos-U85",
    .table = u85_command_table,
    .count = U85_COMMAND_COUNT,
    .index = &by_code,
    .holds_signed_element = holds_signed_element,
    .to_operation = u85_to_operation,
    .to_registers = u85_to_registers,
    .forget = u85_forget_registers,
    .complete = u85_complete_registers,
};
