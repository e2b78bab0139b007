// For the generations' command tables alone: short ways to write fields and rows.
#pragma once

#include "common/isa/binding.h"

// clang-format off
#define BITS(high, low) ((~0ULL >> (63 - (high))) & (~0ULL << (low)))
#define BIT(n) (1ULL << (n))
#define CMD1(opcode) (PAYLOAD_FLAG | (opcode))
#define CHOICES(count, ...) (const char *const[count]){__VA_ARGS__}

#define NUMBER(label, bits)      {.name = (label), .kind = FIELD_NUMBER, .mask = (bits)}
#define AT_MOST(label, bits, n)  {.name = (label), .kind = FIELD_NUMBER, .mask = (bits), .limit = (n)}
#define MINUS_ONE(label, bits)   {.name = (label), .kind = FIELD_MINUS_ONE, .mask = (bits)}
#define CHOICE(label, bits, all) {.name = (label), .kind = FIELD_CHOICE, .mask = (bits), .choices = (all)}
#define FLAG(label, bit)         CHOICE(label, BIT(bit), no_yes)
#define ELEMENT                  {.name = "value", .kind = FIELD_ELEMENT, .mask = BITS(15, 0)}
#define OFFSET(label)            {.name = (label), .kind = FIELD_OFFSET, .mask = BITS(39, 0), .style = SHOW_ADDRESS}
#define DISTANCE                 {.name = "bytes", .kind = FIELD_OFFSET, .mask = BITS(39, 0), .style = SHOW_BYTES}
#define BYTES(bits)              {.name = "bytes", .kind = FIELD_NUMBER, .mask = (bits), .style = SHOW_BYTES}
#define STRIDE                   {.name = "bytes", .kind = FIELD_STRIDE, .mask = BITS(39, 0), .style = SHOW_BYTES}
#define STEP(label, bits)        {.name = (label), .kind = FIELD_MINUS_ONE, .mask = (bits), .limit = 3}
#define REGION                   NUMBER("region", BITS(2, 0))
#define COUNT(label, bits, noun) {.name = (label), .kind = FIELD_MINUS_ONE, .mask = (bits), .style = SHOW_COUNT, .unit = (noun)}
#define HEIGHT                   COUNT("height", BITS(15, 0), "row")
#define WIDTH                    COUNT("width", BITS(15, 0), "column")
#define DEPTH                    COUNT("depth", BITS(15, 0), "channel")
#define SCALE(bits)              {.name = "multiplier", .kind = FIELD_NUMBER, .mask = (bits), .style = SHOW_SCALE}, NUMBER("shift", BITS(37, 32))
#define NO_FIELDS                {.name = NULL}

#define ROW(id, label, opcode, text, ...) \
    [id] = {.name = label, .code = (opcode), .help = text, .fields = {__VA_ARGS__}} /* NOLINT(bugprone-macro-parentheses) */
#define ACT(id, label, opcode, text, ...) \
    [id] = {.name = label, .code = (opcode), .help = text, .fields = {__VA_ARGS__}, .issues = true} /* NOLINT(bugprone-macro-parentheses) */

// `low` and `wide` are where the map's one-word and two-word codes start.
#define MAP_ROWS(map, label, low, wide)                                                                                   \
    ROW((map) + MAP_REGION,     label "_REGION",     (low) + 0xF,      "Memory region that holds the " label, REGION),    \
    ROW((map) + MAP_WIDTH0,     label "_WIDTH0_M1",  (low) + 0xA,      "Width of the left tiles, 0 and 2", WIDTH), \
    ROW((map) + MAP_HEIGHT0,    label "_HEIGHT0_M1", (low) + 0xB,      "Height of the top left tile, 0", HEIGHT), \
    ROW((map) + MAP_HEIGHT1,    label "_HEIGHT1_M1", (low) + 0xC,      "Height of the top right tile, 1", HEIGHT), \
    ROW((map) + MAP_BASE0,      label "_BASE0",      CMD1((wide) + 0), "Start of the top left tile", OFFSET("offset")),   \
    ROW((map) + MAP_BASE0 + 1,  label "_BASE1",      CMD1((wide) + 1), "Start of the top right tile", OFFSET("offset")),  \
    ROW((map) + MAP_BASE0 + 2,  label "_BASE2",      CMD1((wide) + 2), "Start of the bottom left tile", OFFSET("offset")), \
    ROW((map) + MAP_BASE0 + 3,  label "_BASE3",      CMD1((wide) + 3), "Start of the bottom right tile", OFFSET("offset")), \
    ROW((map) + MAP_STRIDE_X,   label "_STRIDE_X",   CMD1((wide) + 4), "Distance between columns, in NHWC", STRIDE),      \
    ROW((map) + MAP_STRIDE_Y,   label "_STRIDE_Y",   CMD1((wide) + 5), "Distance between rows", STRIDE),                  \
    ROW((map) + MAP_STRIDE_C,   label "_STRIDE_C",   CMD1((wide) + 6), "Distance between 16-channel bricks, in NHCWB16", STRIDE)

// The rows that the generations have in common. `prefix` starts the names of a generation's ids.
#define COMMON_ACTS(prefix) \
    ACT(prefix##STOP,        "STOP",        0x000, "Ends the stream once everything has finished", NUMBER("mask", BITS(15, 0))), \
    ACT(prefix##IRQ,         "IRQ",         0x001, "Interrupts the host", NUMBER("mask", BITS(15, 0))), \
    ACT(prefix##DEPTHWISE,   "DEPTHWISE",   0x003, "Issues a depthwise convolution", NO_FIELDS), \
    ACT(prefix##DMA_START,   "DMA_START",   0x010, "Starts a copy, which runs beside kernel operations", NO_FIELDS), \
    ACT(prefix##PMU_MASK,    "PMU_MASK",    0x013, "Switches the performance counters on or off", FLAG("enable", 0))

#define COMMON_REGISTERS(prefix) \
    ROW(prefix##IFM_DEPTH,   "IFM_DEPTH_M1",   0x104, "Input channels", DEPTH), \
    ROW(prefix##IFM_UPSCALE, "IFM_UPSCALE",    0x107, "Doubles the IFM's height and width, before padding", \
        CHOICE("mode", BITS(1, 0), CHOICES(4, "none", "nearest", "zeros"))), \
    ROW(prefix##OFM + MAP_ZERO_POINT, "OFM_ZERO_POINT", 0x118, "Added to each result, before the clamp", ELEMENT), \
    ROW(prefix##OFM_HEIGHT, "OFM_HEIGHT_M1", 0x112, "Output rows", HEIGHT), \
    ROW(prefix##OFM_WIDTH,  "OFM_WIDTH_M1",  0x111, "Output columns", WIDTH), \
    ROW(prefix##OFM_DEPTH,  "OFM_DEPTH_M1",  0x113, "Output channels", DEPTH), \
    ROW(prefix##KERNEL_HEIGHT, "KERNEL_HEIGHT_M1", 0x121, "Rows that the window spans, after dilation", HEIGHT), \
    ROW(prefix##KERNEL_WIDTH,  "KERNEL_WIDTH_M1",  0x120, "Columns that the window spans, after dilation", WIDTH), \
    ROW(prefix##KERNEL_STRIDE, "KERNEL_STRIDE",    0x122, "How the window moves and the order in which its weights are read", \
        STEP("stride_y", BIT(9) | BIT(1)), STEP("stride_x", BIT(6) | BIT(0)), \
        MINUS_ONE("dilation_y", BIT(4)), MINUS_ONE("dilation_x", BIT(3)), \
        CHOICE("first", BIT(2), CHOICES(2, "depth", "part-kernel")), CHOICE("sub_kernel", BIT(5), CHOICES(2, "8x8", "4x4"))), \
    ROW(prefix##WEIGHT_REGION, "WEIGHT_REGION", 0x128, "Memory region that holds the weight streams", REGION), \
    ROW(prefix##SCALE_REGION,  "SCALE_REGION",  0x129, "Memory region that holds the bias and scale records", REGION), \
    ROW(prefix##ACTIVATION_MIN, "ACTIVATION_MIN", 0x126, "Lower end of the clamp", ELEMENT), \
    ROW(prefix##ACTIVATION_MAX, "ACTIVATION_MAX", 0x127, "Upper end of the clamp", ELEMENT)

#define PAD_ROWS(first, most_before, most_after) \
    ROW((first) + WINDOW_PAD_TOP,     "IFM_PAD_TOP",    0x100, "Rows of padding above the IFM", AT_MOST("rows", BITS(6, 0), most_before)), \
    ROW((first) + WINDOW_PAD_LEFT,    "IFM_PAD_LEFT",   0x101, "Columns of padding left of the IFM", AT_MOST("columns", BITS(6, 0), most_before)), \
    ROW((first) + WINDOW_PAD_BOTTOM,  "IFM_PAD_BOTTOM", 0x103, "Rows of padding in the last window", AT_MOST("rows", BITS(7, 0), most_after)), \
    ROW((first) + WINDOW_PAD_RIGHT,   "IFM_PAD_RIGHT",  0x102, "Columns of padding in the last window", AT_MOST("columns", BITS(7, 0), most_after))

#define BLOCK_ROWS(prefix, rows, columns, channels) \
    ROW(prefix##BLOCK_HEIGHT, "OFM_BLK_HEIGHT_M1", 0x116, "Rows of the blocks in which the OFM is made", COUNT("height", rows, "row")), \
    ROW(prefix##BLOCK_WIDTH,  "OFM_BLK_WIDTH_M1",  0x115, "Columns of the blocks in which the OFM is made", COUNT("width", columns, "column")), \
    ROW(prefix##BLOCK_DEPTH,  "OFM_BLK_DEPTH_M1",  0x117, "Channels of the blocks in which the OFM is made", COUNT("depth", channels, "channel"))

static const char *const no_yes[2] = {"no", "yes"};
static const char *const layouts[4] = {"NHWC", "NHCWB16"};
// clang-format on
