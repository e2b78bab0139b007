// Drops the parts whose results nothing needs, such as a PAD that every consumer has folded.
#include "compiler/ir/rewriting.h"
#include "compiler/passes/optimisations.h"

static bool is_needed(const Program *program, const Part *part, const IntList *writes, const bool *needed) {
    FOR_EACH (buffer, writes)
        if (needed[*buffer])
            return true;
    return runs_on_cpu(part) && cpu_operator_of(program, part)->has_side_effects;
}

bool remove_dead_parts(Builder *builder) {
    Program *program = builder->program;
    const BufferUses *uses = find_uses(builder->scratch, program);
    bool *needed = NEW_ARRAY(builder->scratch, bool, program->buffers.count);
    for (int buffer = 0; buffer < program->buffers.count; buffer++)
        needed[buffer] = uses[buffer].is_output || uses[buffer].is_variable;
    IntList reads = {0}, writes = {0};
    for (int index = program->parts.count - 1; index >= 0; index--) {
        Part *part = &program->parts.items[index];
        reads.count = writes.count = 0;
        part_buffers(builder->scratch, program, part, &reads, &writes);
        if (!is_needed(program, part, &writes, needed)) {
            remove_part(part);
            continue;
        }
        FOR_EACH (buffer, &reads)
            needed[*buffer] = true;
    }
    return sweep_parts(program);
}
