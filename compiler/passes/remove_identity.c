// A copy of one whole buffer to another need not exist: the two can be one buffer. It stays between an input and an
// output of the graph, which firmware expects apart, and wherever a variable could change under its reader.
#include "compiler/ir/rewriting.h"
#include "compiler/passes/optimisations.h"

static bool can_share(const Program *program, const BufferUses *uses, int from, int to) {
    if (uses[from].is_variable || uses[to].is_variable)
        return false;
    if (program->buffers.items[from].constant)
        return !is_pinned(&uses[to]);
    // Each tensor that the CPU or the caller sees needs an operator that writes it, and only the NPU's can claim two.
    if (!uses[from].writers.count && is_pinned(&uses[to]))
        return false;
    return !is_interface(&uses[from]) || !is_interface(&uses[to]);
}

bool remove_identity(Builder *builder) {
    Program *program = builder->program;
    BufferUses *uses = find_uses(builder->scratch, program);
    int *homes = NEW_ARRAY(builder->scratch, int, program->buffers.count);
    for (int buffer = 0; buffer < program->buffers.count; buffer++)
        homes[buffer] = buffer;
    FOR_EACH (part, &program->parts) {
        for (PartOperand operand = PART_INPUT; !part->is_opaque && operand <= PART_INPUT2; operand++) {
            View *view = part_view(part, operand);
            view->buffer = view->buffer == NO_BUFFER ? NO_BUFFER : homes[view->buffer];
        }
        int from = part->input.buffer, to = part->output.buffer;
        if (!is_identity(program, part) || !can_share(program, uses, from, to))
            continue;
        homes[to] = from;
        uses[from].is_input |= uses[to].is_input;
        uses[from].is_output |= uses[to].is_output;
        remove_part(part);
    }
    renumber_pinned_buffers(program, homes);
    return sweep_parts(program);
}
