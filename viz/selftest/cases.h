// The constructs that the compiler emits and Vela does not, and the U85's own, each with a small network that brings it
// about. docs/internals/simulator.md gives the evidence for each.
#pragma once

#include "common/isa/operation.h"

typedef struct {
    const char *name;
    bool (*shows)(const Operation *operation);
    const char *network; // JSON, with ' for "
    bool least_sram;     // it is compiled with --optimise Size
    bool part_kernel_first;
    bool is_u85; // no other NPU has it
} SelfTestCase;

extern const SelfTestCase self_test_cases[];
extern const int self_test_case_count;
