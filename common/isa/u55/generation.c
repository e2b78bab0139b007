// The Ethos-U55 and U65.
#include "common/isa/generation.h"

#include "common/isa/dialect.h"
#include "common/isa/u55/codecs.h"
#include "common/isa/u55/commands.h"
#include "common/isa/u55/device.h"
#include "common/isa/u55/limits.h"
#include "common/isa/u55/rules.h"
#include "common/isa/u55/shram.h"

static void prepare(const NpuConfig *npu, Operation *operation) {
    enum { BOTH_CORES = 3 }; // also on an NPU that has one
    if (is_kernel_operation(operation->kind))
        operation->u55.cores = (uint8_t)npu->cores;
    else if (operation->kind == OPERATION_DMA && operation->dma.destination.region == REGION_INTERNAL)
        operation->u55.core_mask = BOTH_CORES;
}

static int32_t channels_of_all_cores(const NpuConfig *npu) {
    return npu->micro_block.depth * npu->cores;
}

static const Dialect dialect = {.multiplier_bits = 32,
                                .bias_bits = 40,
                                .saturates = true,
                                .has_wide_zero_points = true,
                                .has_built_in_curves = true,
                                .has_negative_strides = true,
                                .may_upscale = true};

static const char *describe(Arena *arena, const NpuConfig *npu) {
    return arena_printf(arena, "%d core%s, %d KiB of SHRAM", npu->cores, npu->cores > 1 ? "s" : "",
                        npu->banks * npu->cores);
}

const Generation u55_generation = {
    .architecture = 0x10066001,
    .limits =
        {
            .extent = LIMIT_EXTENT,
            .stride = LIMIT_STRIDE,
            .dilation = LIMIT_DILATION,
            .pad_before = LIMIT_PAD_BEFORE,
            .pad_after = LIMIT_PAD_AFTER,
            .convolution = {LIMIT_CONV_KERNEL_HEIGHT, LIMIT_CONV_KERNEL_AREA},
            .pool = {LIMIT_POOL_KERNEL_HEIGHT, LIMIT_POOL_KERNEL_AREA},
            .sub_kernel = SUB_KERNEL_SIZE,
            .weight_sum = LIMIT_WEIGHT_SUM,
            .block = {LIMIT_BLOCK_HEIGHT, LIMIT_BLOCK_WIDTH, LIMIT_BLOCK_DEPTH},
            .blockdep = LIMIT_BLOCKDEP,
            .kernels_in_flight = LIMIT_KERNELS_IN_FLIGHT,
            .operand_multiplier = 32768, // Regor stays within a signed 16 bits, though Vela also emits this one
            .sizes =
                {
                    [OPERATION_CONV] = {SIZES_NARROW, SIZES_NARROW, SIZES_ANY},
                    [OPERATION_DEPTHWISE] = {SIZES_NARROW, SIZES_NARROW, SIZES_ANY},
                    [OPERATION_MAX_POOL] = {SIZES_ANY, SIZES_NARROW, SIZES_ANY},
                    [OPERATION_AVERAGE_POOL] = {SIZES_ANY, SIZES_NARROW, SIZES_ANY},
                    [OPERATION_REDUCE_SUM] = {SIZES_ANY, SIZES_ANY, SIZES_ANY},
                    [OPERATION_MUL] = {SIZES_ANY, SIZES_ANY, SIZES_ANY},
                    [OPERATION_ADD] = {SIZES_ANY, SIZES_ANY, SIZES_ANY},
                    [OPERATION_SUB] = {SIZES_ANY, SIZES_ANY, SIZES_ANY},
                    [OPERATION_MIN] = {SIZES_ANY, SIZES_NARROW, SIZES_ANY},
                    [OPERATION_MAX] = {SIZES_ANY, SIZES_NARROW, SIZES_ANY},
                    [OPERATION_LRELU] = {SIZES_ANY, SIZES_NARROW, SIZES_ANY},
                    [OPERATION_ABS] = {SIZES_ANY, SIZES_NARROW, SIZES_ANY},
                    [OPERATION_CLZ] = {SIZES_32, SIZES_32, SIZES_ANY},
                    [OPERATION_SHR] = {SIZES_32, SIZES_32, SIZES_ANY},
                    [OPERATION_SHL] = {SIZES_32, SIZES_32, SIZES_32},
                },
            .known_roundings = 1 << ROUND_DOUBLE | 1 << ROUND_NATURAL,
        },
    .mac = {.channel_group = 8, .channels_at_once = channels_of_all_cores},
    .dialect = &dialect,
    .commands = &u55_commands,
    .buffers = &u55_buffers,
    .weights = &u55_weights,
    .scales = &u55_scales,
    .device = &u55_device,
    .unwitnessed = u55_unwitnessed,
    .describe = describe,
    .prepare = prepare,
    .find_breaches = u55_find_breaches,
};
