#include "compiler/ir/uses.h"

static void note_cpu_part(Arena *arena, const Program *program, int index, BufferUses *uses) {
    IntList reads = {0}, writes = {0};
    part_buffers(arena, program, &program->parts.items[index], &reads, &writes);
    FOR_EACH (buffer, &reads)
        PUSH(arena, &uses[*buffer].cpu_readers, index);
    FOR_EACH (buffer, &writes)
        PUSH(arena, &uses[*buffer].cpu_writers, index);
}

static void note_npu_part(Arena *arena, const Program *program, int index, BufferUses *uses) {
    for (Use use = {index, PART_INPUT}; use.operand < PART_OPERANDS; use.operand++) {
        int buffer = use_view(program, use)->buffer;
        if (buffer == NO_BUFFER)
            continue;
        UseList *list = use.operand == PART_OUTPUT ? &uses[buffer].writers : &uses[buffer].readers;
        PUSH(arena, list, use);
    }
}

BufferUses *find_uses(Arena *arena, const Program *program) {
    const int *buffers = program->tensor_buffers.items;
    BufferUses *uses = NEW_ARRAY(arena, BufferUses, program->buffers.count);
    FOR_EACH (tensor, &program->inputs)
        uses[buffers[*tensor]].is_input = true;
    FOR_EACH (tensor, &program->outputs)
        uses[buffers[*tensor]].is_output = true;
    FOR_EACH (tensor, &program->variables)
        uses[buffers[*tensor]].is_variable = true;
    for (int index = 0; index < program->parts.count; index++)
        (program->parts.items[index].is_opaque ? note_cpu_part : note_npu_part)(arena, program, index, uses);
    return uses;
}
