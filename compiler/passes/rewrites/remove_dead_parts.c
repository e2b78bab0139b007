// Drops the parts whose results nothing needs, such as a PAD that every consumer has folded.
#include "common/ref/interpreter.h"
#include "compiler/passes/optimisations.h"
#include "compiler/passes/rewriting.h"

static void mark_needed(const Program *program, const IntList *tensors, bool *needed) {
    FOR_EACH (tensor, tensors)
        if (*tensor != NO_TENSOR && program->tensor_buffers.items[*tensor] != NO_BUFFER)
            needed[program->tensor_buffers.items[*tensor]] = true;
}

static bool cpu_operator_is_needed(const Program *program, const Operator *op, const bool *needed) {
    FOR_EACH (tensor, &op->outputs)
        if (needed[program->tensor_buffers.items[*tensor]])
            return true;
    return op->code == OP_CUSTOM || !reference_is_pure(&program->graph, op);
}

void remove_dead_parts(Builder *builder) {
    Program *program = builder->program;
    const Graph *graph = &program->graph;
    bool *needed = NEW_ARRAY(builder->scratch, bool, program->buffers.count);
    mark_needed(program, &graph->outputs, needed);
    for (int tensor = 0; tensor < graph->tensors.count; tensor++)
        if (graph->tensors.items[tensor].is_variable)
            needed[program->tensor_buffers.items[tensor]] = true;
    for (int index = program->parts.count - 1; index >= 0; index--) {
        Part *part = &program->parts.items[index];
        const Operator *op = part->on_cpu ? &graph->operators.items[part->cpu_operator] : NULL;
        if (op ? !cpu_operator_is_needed(program, op, needed) : !needed[part->output.buffer]) {
            remove_part(part);
        } else if (op) {
            mark_needed(program, &op->inputs, needed);
        } else {
            needed[part->input.buffer] = true;
            if (part->input2.buffer != NO_BUFFER)
                needed[part->input2.buffer] = true;
        }
    }
    sweep_parts(program);
}
