// The NPU configurations, as rows of data, and the limits that they share.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { REGION_CONSTANTS, REGION_ARENA, REGION_CACHE, REGION_INPUTS, REGION_OUTPUTS, REGION_COUNT = 8 };
enum { REGION_SHRAM = REGION_COUNT }; // only as a DMA's destination
enum { PORT_COUNT = 2, MAX_CORES = 2, BANK_BYTES = 1024, BRICK_DEPTH = 16, ADDRESS_ALIGNMENT = 16 };

enum {
    LIMIT_EXTENT = 65536, // height, width and depth
    LIMIT_STRIDE = 3,
    LIMIT_DILATION = 2,
    LIMIT_PAD_BEFORE = 31,         // top and left
    LIMIT_PAD_AFTER = 32,          // bottom and right
    LIMIT_CONV_KERNEL_HEIGHT = 64, // this and the area are after dilation
    LIMIT_CONV_KERNEL_AREA = 4096,
    LIMIT_POOL_KERNEL_HEIGHT = 256,
    LIMIT_POOL_KERNEL_AREA = 65536,
    LIMIT_WEIGHT_SUM = 127 * 65536, // of absolute weights, for one output channel
    LIMIT_BLOCK_HEIGHT = 32,
    LIMIT_BLOCK_WIDTH = 64,
    LIMIT_BLOCK_DEPTH = 128,
    LIMIT_BLOCKDEP = 3,
    LIMIT_KERNELS_IN_FLIGHT = 2,
    SUB_KERNEL_SIZE = 8,
};

typedef struct {
    int32_t height, width, depth;
} Extent;

typedef enum { PRODUCT_U55, PRODUCT_U65 } Product;

typedef struct {
    const char *name; // "ethos-u55-128"
    Product product;
    uint32_t config_word;
    int macs; // per cycle, all cores together
    int cores;
    int banks; // per core
    Extent micro_block;
    int input_granule, input32_granule, accumulator32_granule, accumulator40_granule; // in banks
    int beat_bytes, address_bits, dmas_in_flight;
} NpuConfig;

enum { NPU_CONFIG_COUNT = 6 };
extern const NpuConfig npu_configs[NPU_CONFIG_COUNT];

// Both give NULL if there is no such NPU.
const NpuConfig *npu_config_named(const char *name);
const NpuConfig *npu_config_from_word(uint32_t config_word);
