// Who reads and writes each buffer of a program.
#pragma once

#include "compiler/ir/program.h"

typedef struct {
    int part;
    PartOperand operand;
} Use;

typedef LIST(Use) UseList;

typedef struct {
    UseList readers, writers;         // among the NPU's parts
    IntList cpu_readers, cpu_writers; // parts
    bool is_input, is_output;         // of the graph
    bool is_variable;
} BufferUses;

// One for each buffer, with uses in the order of the parts.
BufferUses *find_uses(Arena *arena, const Program *program);

static inline View *use_view(const Program *program, Use use) {
    return part_view(&program->parts.items[use.part], use.operand);
}

static inline bool is_interface(const BufferUses *uses) {
    return uses->is_input || uses->is_output;
}

// Whether the caller or a CPU operator sees the buffer's bytes, so that they must keep their order.
static inline bool is_pinned(const BufferUses *uses) {
    return is_interface(uses) || uses->is_variable || uses->cpu_readers.count || uses->cpu_writers.count;
}
