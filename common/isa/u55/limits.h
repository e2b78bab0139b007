// The limits of the U55 and U65, for their own code. Other code asks limits_of().
#pragma once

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
