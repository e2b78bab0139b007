// The lowerings of the operators that only move elements. Each is in the file of its pass.
#pragma once

#include "compiler/passes/lowerings.h"

LowerFunction lower_reshape, lower_transpose;
LowerFunction lower_concatenation, lower_pack;
LowerFunction lower_slice, lower_strided_slice, lower_split, lower_unpack, lower_reverse;
LowerFunction lower_tile, lower_broadcast_to;
LowerFunction lower_depth_blocks, lower_batch_blocks;
LowerFunction lower_gather, lower_gather_nd;
