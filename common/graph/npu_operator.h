// How a compiled model hands work to the NPU.
#pragma once

#include "common/graph/graph.h"

#include <string.h>

#define NPU_CUSTOM_CODE "ethos-u"
#define ARENA_PLAN_METADATA "OfflineMemoryAllocation"
#define TARGET_METADATA "npusim_target" // also the name of a raw file's array
#define SOURCE_MAP_METADATA "npusim_sources"
// Starts the name of a tensor that only hands a buffer on to the next `ethos-u` operator, with some bytes unwritten.
#define PARTIAL_PREFIX "npusim_partial_"

// The inputs of an `ethos-u` operator. The real ones start at NPU_FIRST_INPUT.
enum { NPU_PAYLOAD, NPU_CONSTANTS, NPU_ARENA, NPU_CACHE, NPU_FIRST_INPUT };

static inline bool is_partial_tensor(const Tensor *tensor) {
    return strncmp(tensor->name, PARTIAL_PREFIX, strlen(PARTIAL_PREFIX)) == 0;
}

// Of the variable tensor in which npusim keeps the resource variable that a VAR_HANDLE with these options names.
static inline const char *held_variable_name(Arena *arena, const Options *options) {
    const char *container = options->container ? options->container : "";
    return arena_printf(arena, "npusim_variable_%zu/%s%s", strlen(container), container,
                        options->shared_name ? options->shared_name : "");
}

static inline bool is_npu_operator(const Operator *op) {
    return op->code == OP_CUSTOM && op->custom_code && strcmp(op->custom_code, NPU_CUSTOM_CODE) == 0;
}

// Whether npusim or Vela compiled it.
bool model_is_compiled(const Model *model);
