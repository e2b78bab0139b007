// A program as text and as a Graphviz graph.
#include "common/base/memory_stream.h"
#include "compiler/ir/program.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// MAX_POOL as max-pool.
static void print_kind(FILE *out, OperationKind kind) {
    for (const char *letter = operation_name(kind); *letter; letter++)
        fputc(*letter == '_' ? '-' : tolower(*letter), out);
}

// Names come from users' files, so whatever could end a string or drive a terminal is replaced.
static void print_name(FILE *out, const char *name) {
    for (; name && *name; name++)
        fputc(*name < ' ' || *name > '~' || *name == '"' || *name == '\\' ? '?' : *name, out);
}

static void print_buffer(FILE *out, const Program *program, int index, const char *separator) {
    const Buffer *buffer = &program->buffers.items[index];
    fprintf(out, "b%d: %" PRId64 " bytes%s%s", index, buffer->bytes, buffer->constant ? ", constant" : "", separator);
    print_name(out, buffer->name);
}

static void print_view(FILE *out, const View *view) {
    Extent extent = view->extent;
    fprintf(out, "b%d", view->buffer);
    if (view->offset)
        fprintf(out, "+%" PRId64, view->offset);
    fprintf(out, " %dx%dx%d %s", extent.height, extent.width, extent.depth, type_name(view->type));
    if (!view_is_dense(view))
        fprintf(out, " strides %" PRId64 ",%" PRId64, view->stride_y, view->stride_x);
}

static void print_operation(FILE *out, const Part *part) {
    const Arithmetic *arithmetic = &part->arithmetic;
    const Window *y = &arithmetic->y, *x = &arithmetic->x;
    print_kind(out, part->kind);
    if (!is_elementwise(part->kind))
        fprintf(out, " %dx%d", y->taps, x->taps);
    if (y->stride > 1 || x->stride > 1)
        fprintf(out, " stride %dx%d", y->stride, x->stride);
    if (y->dilation > 1 || x->dilation > 1)
        fprintf(out, " dilation %dx%d", y->dilation, x->dilation);
    if (y->pad_before || x->pad_before || y->pad_after || x->pad_after)
        fprintf(out, " pad %d,%d,%d,%d", y->pad_before, x->pad_before, y->pad_after, x->pad_after);
    if (arithmetic->upscale != UPSCALE_NONE)
        fputs(" upscaled", out);
    if (part->arrangement)
        fputs(part->arrangement == STORE_REVERSED_C ? " reversed" : " transposed", out);
    if (arithmetic->uses_scalar)
        fprintf(out, " scalar %d", arithmetic->scalar);
    if (arithmetic->swap_operands)
        fputs(" swapped", out);
    if (arithmetic->function != FUNCTION_NONE)
        fputs(arithmetic->function == FUNCTION_TABLE  ? " table"
              : arithmetic->function == FUNCTION_TANH ? " tanh"
                                                      : " sigmoid",
              out);
}

static void print_source(FILE *out, const Program *program, const Part *part) {
    fprintf(out, "%s #%d", program->operators.items[part->source].name, part->source);
}

static void print_tensors(FILE *out, const Program *program, const IntList *tensors, const char *before,
                          const char *after) {
    FOR_EACH (tensor, tensors)
        if (program->tensor_buffers.items[*tensor] != NO_BUFFER)
            fprintf(out, "%sb%d%s", before, program->tensor_buffers.items[*tensor], after);
}

static void print_indexed_inputs(FILE *out, const IndexedCopy *copy, const char *before, const char *after) {
    for (int i = 0; i < INDEXED_OUTPUT; i++)
        if (copy->buffers[i] != NO_BUFFER)
            fprintf(out, "%sb%d%s", before, copy->buffers[i], after);
}

static void print_part(FILE *out, const Program *program, const Part *part) {
    print_source(out, program, part);
    if (part->indexed) {
        fputs(": indexed DMA:", out);
        print_indexed_inputs(out, part->indexed, " ", "");
        fprintf(out, " -> b%d", part->indexed->buffers[INDEXED_OUTPUT]);
        return;
    }
    if (part->is_opaque) {
        const ProgramOperator *op = cpu_operator_of(program, part);
        fputs(": on the CPU:", out);
        print_tensors(out, program, &op->inputs, " ", "");
        fputs(" ->", out);
        print_tensors(out, program, &op->outputs, " ", "");
        return;
    }
    fputs(": ", out);
    print_operation(out, part);
    fputs(": ", out);
    print_view(out, &part->input);
    if (part->input2.buffer != NO_BUFFER) {
        fputs(", ", out);
        print_view(out, &part->input2);
    }
    fputs(" -> ", out);
    print_view(out, &part->output);
}

static void print_listing(FILE *out, const Program *program) {
    for (int buffer = 0; buffer < program->buffers.count; buffer++) {
        print_buffer(out, program, buffer, ": ");
        fputc('\n', out);
    }
    fputs("inputs:", out);
    print_tensors(out, program, &program->inputs, " ", "");
    fputs("\noutputs:", out);
    print_tensors(out, program, &program->outputs, " ", "");
    for (int index = 0; index < program->parts.count; index++) {
        fprintf(out, "\n%d: ", index);
        print_part(out, program, &program->parts.items[index]);
    }
    fputc('\n', out);
}

static void print_edges(FILE *out, const Program *program, int index) {
    const Part *part = &program->parts.items[index];
    char to_part[32], from_part[32];
    snprintf(to_part, sizeof to_part, " -> p%d;\n", index);
    snprintf(from_part, sizeof from_part, "  p%d -> ", index);
    if (part->indexed) {
        print_indexed_inputs(out, part->indexed, "  ", to_part);
        fprintf(out, "%sb%d;\n", from_part, part->indexed->buffers[INDEXED_OUTPUT]);
        return;
    }
    if (part->is_opaque) {
        const ProgramOperator *op = cpu_operator_of(program, part);
        print_tensors(out, program, &op->inputs, "  ", to_part);
        print_tensors(out, program, &op->outputs, from_part, ";\n");
        return;
    }
    fprintf(out, "  b%d%s", part->input.buffer, to_part);
    if (part->input2.buffer != NO_BUFFER)
        fprintf(out, "  b%d%s", part->input2.buffer, to_part);
    fprintf(out, "%sb%d;\n", from_part, part->output.buffer);
}

static void print_graph(FILE *out, const Program *program) {
    fputs("digraph program {\n", out);
    for (int buffer = 0; buffer < program->buffers.count; buffer++) {
        fprintf(out, "  b%d [label=\"", buffer);
        print_buffer(out, program, buffer, "\\n");
        fputs("\"];\n", out);
    }
    for (int index = 0; index < program->parts.count; index++) {
        const Part *part = &program->parts.items[index];
        fprintf(out, "  p%d [shape=box, style=%s, label=\"", index, runs_on_cpu(part) ? "dashed" : "filled");
        print_source(out, program, part);
        fputs("\\n", out);
        if (part->is_opaque)
            fputs(part->indexed ? "indexed DMA" : "on the CPU", out);
        else
            print_operation(out, part);
        fputs("\"];\n", out);
        print_edges(out, program, index);
    }
    fputs("}\n", out);
}

static const char *printed(Arena *arena, const Program *program, void (*print)(FILE *, const Program *)) {
    MemoryStream *memory = memory_stream_open();
    FILE *out = memory->file;
    print(out, program);
    return (const char *)memory_stream_close(arena, memory).data;
}

const char *program_text(Arena *arena, const Program *program) {
    return printed(arena, program, print_listing);
}

const char *program_graphviz(Arena *arena, const Program *program) {
    return printed(arena, program, print_graph);
}
