#include "compiler/passes/channels.h"

#include "compiler/ir/filters.h"
#include "compiler/ir/rewriting.h"
#include "compiler/passes/sets.h"

#include <string.h>

static bool takes_whole_pixels(const Part *part, const View *view, const View *written) {
    int32_t depth = written->extent.depth;
    int64_t pixel = (int64_t)depth * type_bytes(written->type);
    bool may_fold = part->kind == OPERATION_CONV && view == &part->input;
    return view->type == written->type && (may_fold ? view->extent.depth % depth == 0 : view->extent.depth == depth) &&
           view->offset % pixel == 0 && view->stride_y % pixel == 0 && view->stride_x % pixel == 0;
}

int32_t *buffer_depths(Arena *scratch, const Program *program) {
    const BufferUses *uses = find_uses(scratch, program);
    int32_t *depths = NEW_ARRAY(scratch, int32_t, program->buffers.count);
    for (int buffer = 0; buffer < program->buffers.count; buffer++) {
        if (is_pinned(&uses[buffer]) || !uses[buffer].writers.count)
            continue;
        const View *written = use_view(program, uses[buffer].writers.items[0]);
        bool regular = program->buffers.items[buffer].bytes % (written->extent.depth * type_bytes(written->type)) == 0;
        const UseList lists[] = {uses[buffer].writers, uses[buffer].readers};
        for (int i = 0; i < COUNT_OF(lists); i++)
            FOR_EACH (use, &lists[i])
                regular &= takes_whole_pixels(&program->parts.items[use->part], use_view(program, *use), written);
        depths[buffer] = regular ? written->extent.depth : 0;
    }
    return depths;
}

static bool is_constant_pixel(const Program *program, const View *view) {
    return program->buffers.items[view->buffer].constant && (view->extent.height == 1 || view->stride_y == 0) &&
           (view->extent.width == 1 || view->stride_x == 0);
}

static bool follows_output_channels(const Part *part, const View *view) {
    return view->buffer != NO_BUFFER && !reads_all_channels(part->kind) &&
           view->extent.depth == part->output.extent.depth;
}

Families find_families(Arena *scratch, const Program *program) {
    int32_t *depths = buffer_depths(scratch, program);
    int count = program->buffers.count, *parents = sets_new(scratch, count);
    FOR_EACH (part, &program->parts) {
        if (!part->is_opaque && part->kind == OPERATION_REDUCE_SUM)
            depths[part->input.buffer] = 0;
        for (PartOperand operand = PART_INPUT; operand < PART_OPERANDS && is_whole_part(part); operand++)
            if (part_view(part, operand)->buffer != NO_BUFFER)
                depths[part_view(part, operand)->buffer] = 0;
        for (PartOperand operand = PART_INPUT; operand <= PART_INPUT2 && !part->is_opaque; operand++) {
            const View *view = part_view(part, operand);
            if (follows_output_channels(part, view) && !is_constant_pixel(program, view))
                sets_join(parents, view->buffer, part->output.buffer);
        }
    }
    Family *families = NEW_ARRAY(scratch, Family, count);
    for (int buffer = 0; buffer < count; buffer++)
        families[buffer].depth = depths[buffer];
    for (int buffer = 0; buffer < count; buffer++) {
        parents[buffer] = sets_find(parents, buffer);
        if (depths[buffer] == 0)
            families[parents[buffer]].depth = 0;
    }
    return (Families){parents, families};
}

static void rescale_view(View *view, const Family *family) {
    view->offset = view->offset / family->depth * family->count;
    view->stride_y = view->stride_y / family->depth * family->count;
    view->stride_x = view->stride_x / family->depth * family->count;
    view->extent.depth = view->extent.depth / family->depth * family->count;
}

static void *pick(Arena *arena, const void *items, size_t size, const Family *family) {
    uint8_t *picked = arena_alloc(arena, size * (size_t)family->count);
    for (int32_t i = 0; i < family->count; i++)
        memcpy(picked + size * i, (const uint8_t *)items + size * family->kept[i], size);
    return picked;
}

static void pick_constant(Builder *builder, View *view, const Family *family) {
    Buffer old = builder->program->buffers.items[view->buffer];
    int bytes = type_bytes(view->type);
    void *values = pick(builder->arena, (const uint8_t *)old.constant + view->offset, (size_t)bytes, family);
    view->buffer = add_constant(builder, old.name, values, (int64_t)bytes * family->count);
    view->offset = 0;
    view->extent.depth = family->count;
}

// `inputs` is NULL if they stay as they are.
static const Filter *pick_weights(Arena *arena, const Filter *from, const Family *outputs, const Family *inputs) {
    Filter shape = *from;
    shape.outputs = outputs->kept ? outputs->count : from->outputs;
    shape.inputs = inputs ? from->inputs / inputs->depth * inputs->count : from->inputs;
    int16_t *to;
    const Filter *filter = filter_new(arena, shape, &to);
    int64_t size = filter_row_size(from);
    for (int32_t output = 0; output < shape.outputs; output++) {
        const int16_t *row = from->weights + size * (outputs->kept ? outputs->kept[output] : output);
        if (!inputs) {
            memcpy(to + size * output, row, sizeof *to * (size_t)size);
            continue;
        }
        for (const int16_t *pixel = row; pixel < row + size; pixel += inputs->depth)
            for (int32_t i = 0; i < inputs->count; i++)
                *to++ = pixel[inputs->kept[i]];
    }
    return filter;
}

static void rearrange_part(Builder *builder, const Families *families, Part *part) {
    const Family *output = family_of(families, part->output.buffer), *input = family_of(families, part->input.buffer);
    bool picks_inputs = part->kind == OPERATION_CONV && input->kept;
    if (part->filter && (output->kept || picks_inputs))
        part->filter = pick_weights(builder->arena, part->filter, output, picks_inputs ? input : NULL);
    if (part->scales && output->kept)
        part->scales = pick(builder->arena, part->scales, sizeof *part->scales, output);
    for (PartOperand operand = PART_INPUT; operand < PART_OPERANDS; operand++) {
        View *view = part_view(part, operand);
        if (view->buffer == NO_BUFFER)
            continue;
        if (family_of(families, view->buffer)->kept)
            rescale_view(view, family_of(families, view->buffer));
        else if (output->kept && follows_output_channels(part, view))
            pick_constant(builder, view, output);
    }
}

bool rearrange_channels(Builder *builder, const Families *families) {
    Program *program = builder->program;
    int buffers = program->buffers.count;
    bool *changed = NEW_ARRAY(builder->scratch, bool, buffers), any = false;
    for (int buffer = 0; buffer < buffers; buffer++) {
        const Family *family = family_of(families, buffer);
        changed[buffer] = family->kept;
        any |= changed[buffer];
        if (family->kept)
            program->buffers.items[buffer].bytes = program->buffers.items[buffer].bytes / family->depth * family->count;
    }
    forget_tensors(program, changed);
    FOR_EACH (part, &program->parts)
        if (!part->is_opaque)
            rearrange_part(builder, families, part);
    return any;
}
