// The Ethos-U85.
#include "common/isa/generation.h"

#include "common/isa/u85/commands.h"
#include "common/isa/u85/rules.h"

#include "common/isa/u85/buffers.h"
#include "common/isa/u85/codecs.h"
#include "common/isa/u85/device.h"
#include "common/isa/u85/dialect.h"

enum { SIZES_ALL = SIZES_ANY | SIZES_64 };

static void prepare(const NpuConfig *npu, Operation *operation) {
    if (!is_kernel_operation(operation->kind))
        return;
    operation->u85.decoders = (uint8_t)npu->decoders;
    operation->u85.micro_height = (uint8_t)npu->micro_block.height;
    operation->u85.micro_width = (uint8_t)npu->micro_block.width;
    operation->u85.micro_depth = (uint8_t)npu->micro_block.depth;
}

static int32_t micro_block_channels(const NpuConfig *npu) {
    return npu->micro_block.depth;
}

static const char *describe(Arena *arena, const NpuConfig *npu) {
    return arena_printf(arena, "%d weight decoder%s, %d KiB of input buffer and %d of accumulators", npu->decoders,
                        npu->decoders > 1 ? "s" : "", npu->input_buffer_bytes / 1024, npu->accumulator_bytes / 1024);
}

const Generation u85_generation = {
    .architecture = 0x20007000,
    .limits =
        {
            .extent = 65536,
            .stride = 3,
            .dilation = 2,
            .pad_before = 127,
            .pad_after = 128,
            .convolution = {65536, 65536}, // no limit is published; this is the largest pool
            .pool = {256, 65536},
            .sub_kernel = 8,
            .weight_sum = 127 * 65536,
            .block = {128, 128, 1024},
            .blockdep = 7,
            .kernels_in_flight = 2,
            .operand_multiplier = INT32_MAX,
            .chain_links = MAX_CHAIN_LINKS,
            .rearranges = true,
            .has_branches = true,
            .has_indexed_dma = true,
            .sizes =
                {
                    [OPERATION_CONV] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_DEPTHWISE] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_MATMUL] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_AVERAGE_POOL] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_SUM_POOL] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_ARGMAX_X] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_ARGMAX_Y] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_RESIZE_BILINEAR] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_RESIZE_NEAREST] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_RESIZE_REPLICATE] = {SIZES_NARROW, SIZES_NARROW, SIZES_ALL},
                    [OPERATION_MAX_POOL] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_MIN_POOL] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_REDUCE_SUM] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_NULL_POOL] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_MUL] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_ADD] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_SUB] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_MIN] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_MAX] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_LRELU] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_ABS] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_CLZ] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_SHR] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_SHL] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_LSR] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_EQUAL] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_NOT_EQUAL] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_GREATER_EQUAL] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_GREATER] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_AND] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_OR] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_XOR] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_NOT] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_AND_NOT] = {SIZES_ANY, SIZES_ANY, SIZES_ALL},
                    [OPERATION_DIV] = {SIZES_32, SIZES_32, SIZES_ALL},
                },
            .known_roundings = 1 << ROUND_DOUBLE | 1 << ROUND_NATURAL | 1 << ROUND_SYMMETRIC | 1 << ROUND_FLOOR |
                               1 << ROUND_DOUBLE_UP | 1 << ROUND_TRUNCATE,
            .knows_padded_average = true,
            .knows_32_bit_scalar = true,
        },
    .mac = {.channel_group = 16, .channels_at_once = micro_block_channels},
    .dialect = &u85_dialect,
    .buffers = &u85_buffers,
    .weights = &u85_weights,
    .scales = &u85_scales,
    .commands = &u85_commands,
    .device = &u85_device,
    .unwitnessed = u85_unwitnessed,
    .describe = describe,
    .prepare = prepare,
    .find_breaches = u85_find_breaches,
};
