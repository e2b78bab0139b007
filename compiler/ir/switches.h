// Everything in the compiler that --disable can switch off. The manual calls them all passes.
#pragma once

#include <stdbool.h>

typedef enum {
    // What a front end does as it walks the network
    SWITCH_FOLD_CONSTANTS,
    SWITCH_LOWER_CONVOLUTION,
    SWITCH_LOWER_MATMUL,
    SWITCH_LOWER_POOL,
    SWITCH_LOWER_PAD,
    SWITCH_LOWER_REDUCE,
    SWITCH_LOWER_RESIZE,
    SWITCH_FOLD_PAD,
    SWITCH_FOLD_DILATION,
    SWITCH_LOWER_RESHAPE,
    SWITCH_LOWER_TRANSPOSE,
    SWITCH_LOWER_JOIN,
    SWITCH_LOWER_SLICE,
    SWITCH_LOWER_TILE,
    SWITCH_LOWER_BLOCKS,
    SWITCH_LOWER_GATHER,
    SWITCH_INDEXED_DMA,
    SWITCH_BRANCH,
    SWITCH_LOWER_ARITHMETIC,
    SWITCH_LOWER_LOGIC,
    SWITCH_LOWER_CONVERSION,
    SWITCH_LOWER_ACTIVATION,
    SWITCH_TABULATE_FLOATS,
    SWITCH_LOWER_PRELU,
    SWITCH_LOWER_SOFTMAX,
    SWITCH_LOWER_L2,
    SWITCH_LOWER_LSTM,
    SWITCH_LOWER_VARIABLES,
    SWITCH_BATCH_LSTM_STEPS,
    SWITCH_SHORTEN_SOFTMAX,
    SWITCH_COMPOSE_MOVES,
    SWITCH_MERGE_FUNCTIONS,
    SWITCH_WEIGH_CHANNELS,
    SWITCH_SIMPLIFY_ADD,
    SWITCH_STREAM_WEIGHTS,
    SWITCH_SHARE_RESULTS,
    SWITCH_FUSE_RESCALES,
    SWITCH_MOVE_TRANSPOSES,
    SWITCH_WEIGH_TRANSPOSES,

    // The passes, in the order of compiler/passes/passes.c
    SWITCH_REMOVE_DEAD_PARTS,
    SWITCH_REMOVE_IDENTITY,
    SWITCH_SHUFFLE_CHANNELS,
    SWITCH_READ_IN_PLACE,
    SWITCH_WRITE_IN_PLACE,
    SWITCH_ABSORB_FILLS,
    SWITCH_FUSE_ACTIVATIONS,
    SWITCH_SIMPLIFY_TABLES,
    SWITCH_SPLIT_CONVOLUTIONS,
    SWITCH_FOLD_CONSTANT_CHANNELS,
    SWITCH_DROP_DEAD_CHANNELS,
    SWITCH_ORDER_CHANNELS,
    SWITCH_TRIM_TAPS,
    SWITCH_FOLD_STRIDE,
    SWITCH_PACK_PIXELS,
    SWITCH_SWAP_AXES,
    SWITCH_SHARE_FILTERS,
    SWITCH_REORDER,

    // The scheduler's choices
    SWITCH_BRICK_LAYOUT,
    SWITCH_CASCADE,
    SWITCH_REUSE_INPUTS,
    SWITCH_TUNE_BLOCKS,
    SWITCH_PREFETCH_WEIGHTS,
    SWITCH_CHAIN,
    SWITCH_FAST_WEIGHTS,
    SWITCH_SPARSE_WEIGHTS,
    SWITCH_TRY_VARIANTS,

    SWITCH_COUNT,
    NO_SWITCH = SWITCH_COUNT
} Switch;

typedef enum { STAGE_IMPORT, STAGE_OPTIMISE, STAGE_SCHEDULE } CompileStage;

// The names under which CompileOptions.after_pass sees the program at the end of a stage.
#define AFTER_IMPORT "import"
#define AFTER_OPTIMISE "optimise"

typedef struct {
    const char *name;
    CompileStage stage;
    const char *description;
    bool is_lowering; // without it, its operators go to the CPU. Without any other, only cycles and memory change
} SwitchInfo;

extern const SwitchInfo switches[SWITCH_COUNT];

// NO_SWITCH if there is none. Names are compared as text_same_name does.
Switch switch_named(const char *name);

// The name of the first point at which the program shows what the switch did. The scheduler leaves the program as it
// is, so for its switches that is the program that it is given.
const char *switch_shown_after(Switch which);
