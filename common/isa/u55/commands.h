// The commands of the Ethos-U55 and U65, and the positions of their fields.
#pragma once

#include "common/isa/binding.h"

// The registers of one core's streams. Add these to CMD_CORE0 or CMD_CORE1.
enum { CORE_WEIGHT_BASE, CORE_WEIGHT_LENGTH, CORE_SCALE_BASE, CORE_SCALE_LENGTH, CORE_REGISTER_COUNT };

typedef enum {
    // Commands that act
    CMD_STOP,
    CMD_IRQ,
    CMD_CONV,
    CMD_DEPTHWISE,
    CMD_POOL,
    CMD_ELEMENTWISE,
    CMD_DMA_START,
    CMD_DMA_WAIT,
    CMD_KERNEL_WAIT,
    CMD_PMU_MASK,
    // Commands that set a register
    CMD_IFM,
    CMD_IFM_DEPTH = CMD_IFM + MAP_REGISTER_COUNT,
    CMD_IFM_UPSCALE,
    CMD_PAD_TOP,
    CMD_PAD_LEFT,
    CMD_PAD_BOTTOM,
    CMD_PAD_RIGHT,
    CMD_IFM2,
    CMD_IFM2_BROADCAST = CMD_IFM2 + MAP_REGISTER_COUNT,
    CMD_IFM2_SCALAR,
    CMD_OFM,
    CMD_OFM_HEIGHT = CMD_OFM + MAP_REGISTER_COUNT,
    CMD_OFM_WIDTH,
    CMD_OFM_DEPTH,
    CMD_KERNEL_HEIGHT,
    CMD_KERNEL_WIDTH,
    CMD_KERNEL_STRIDE,
    CMD_WEIGHT_REGION,
    CMD_SCALE_REGION,
    CMD_CORE0,
    CMD_CORE1 = CMD_CORE0 + CORE_REGISTER_COUNT,
    CMD_OPA_SCALE = CMD_CORE1 + CORE_REGISTER_COUNT,
    CMD_OPB_SCALE,
    CMD_OFM_SCALE,
    CMD_ACTIVATION,
    CMD_ACTIVATION_MIN,
    CMD_ACTIVATION_MAX,
    CMD_BLOCK_HEIGHT,
    CMD_BLOCK_WIDTH,
    CMD_BLOCK_DEPTH,
    CMD_IB_END,
    CMD_IB2_START,
    CMD_AB_START,
    CMD_ACC_FORMAT,
    CMD_PARALLEL_MODE,
    CMD_BLOCKDEP,
    CMD_DMA_SRC_REGION,
    CMD_DMA_SRC,
    CMD_DMA_DST_REGION,
    CMD_DMA_DST,
    CMD_DMA_LEN,
    CMD_DMA_SIZE0,
    CMD_DMA_SIZE1,
    CMD_DMA_SKIP0,
    CMD_DMA_SKIP1,
    CMD_COUNT,
} CommandId;

// Positions in `fields`, for the commands that have several.
enum { PRECISION_SCALING = PRECISION_OWN_FIELDS, PRECISION_ROUNDING };
enum { BROADCAST_SWAP = BROADCAST_OWN_FIELDS, BROADCAST_SCALAR };
enum { ACTIVATION_FUNCTION, ACTIVATION_CLIP };
enum { DMA_REGION, DMA_SHRAM, DMA_DIMENSIONS };

_Static_assert((int)CMD_COUNT <= (int)MAX_COMMANDS, "a RegisterFile has room for each command");

extern const CommandInfo u55_command_table[CMD_COUNT];
extern const CommandSet u55_commands;
