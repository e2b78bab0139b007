// A source network compiled again with other options, for a profile's comparisons and advice.
#pragma once

#include "compiler/api/handles.h"

// These compile `source` again with other options than `model` had, and compare with the `cycles` that it takes.
typedef struct {
    const NpusimModel *source, *model;
    int64_t cycles;
    const NpusimSettings *settings;
} Baseline;

// For each pass, what the model would cost more without it.
Table recompile_without_each_pass(Arena *arena, const Baseline *baseline);

// The best trade-offs between SRAM and cycles, from the least SRAM to as much as helps.
Table recompile_for_sram_curve(Arena *arena, const Baseline *baseline);

// A sentence on what all the SRAM that the target has would save.
const char *recompile_with_more_sram(Arena *arena, const Baseline *baseline);

// Fills in what the next larger NPU would save with the same memories. It says nothing where it cannot compare.
void recompile_for_larger_npu(Arena *arena, const Baseline *baseline, Profile *profile);
