// absorb-fills: a fill of a few channels takes a burst for each pixel, and keeps its buffer out of bricks. A
// convolution that writes the channels beside them can make them too, from weights of zero.
#include "compiler/ir/filters.h"
#include "compiler/ir/rewriting.h"
#include "compiler/ir/scaling.h"
#include "compiler/legalise/choice.h"
#include "compiler/passes/optimisations.h"

#include <string.h>

enum { MOST_WRITERS = 8 }; // bounds the search of each fill

// The row that a part stores in every pixel, or NULL if it is no fill. The row may have been staged.
static const void *filled_row(const Program *program, const BufferUses *uses, const Part *part) {
    View from = part->input;
    if (!is_copy(part) || (from.extent.height > 1 && from.stride_y) || (from.extent.width > 1 && from.stride_x))
        return NULL;
    const BufferUses *source = &uses[from.buffer];
    if (source->writers.count == 1 && !is_pinned(source)) {
        const Part *staging = &program->parts.items[source->writers.items[0].part];
        from.buffer = is_identity(program, staging) ? staging->input.buffer : from.buffer;
    }
    const uint8_t *constant = program->buffers.items[from.buffer].constant;
    return constant ? constant + from.offset : NULL;
}

static bool has_same_pixels(const View *a, const View *b) {
    return a->type == b->type && a->extent.height == b->extent.height && a->extent.width == b->extent.width &&
           a->stride_y == b->stride_y && a->stride_x == b->stride_x;
}

static int64_t end_of_first_pixel(const View *view) {
    return view->offset + (int64_t)view->extent.depth * type_bytes(view->type);
}

static bool can_absorb(const Builder *builder, const Part *part, const View *fill, const void *row) {
    const Arithmetic *arithmetic = &part->arithmetic;
    bool can = part->kind == OPERATION_CONV && !is_removed(part) && arithmetic->function == FUNCTION_NONE &&
               has_same_pixels(&part->output, fill) &&
               part->output.extent.depth + fill->extent.depth <= target_limits(builder)->extent &&
               (end_of_first_pixel(&part->output) == fill->offset || end_of_first_pixel(fill) == part->output.offset);
    for (int32_t c = 0; can && c < fill->extent.depth; c++)
        can =
            integer_load(row, fill->type, c) >= arithmetic->min && integer_load(row, fill->type, c) <= arithmetic->max;
    return can;
}

static Part widened_convolution(Arena *arena, Part part, const View *fill, const void *row) {
    int32_t own = part.output.extent.depth, added = fill->extent.depth;
    int32_t first_own = fill->offset < part.output.offset ? added : 0, first_added = first_own ? 0 : own;
    Filter shape = *part.filter;
    shape.outputs += added;
    int16_t *weights;
    const Filter *filter = filter_new(arena, shape, &weights);
    memcpy(weights + filter_index(filter, first_own, 0, 0), part.filter->weights,
           sizeof *weights * (size_t)(own * filter_row_size(filter)));
    ChannelScale *scales = NEW_ARRAY(arena, ChannelScale, shape.outputs);
    memcpy(scales + first_own, part.scales, sizeof *scales * (size_t)own);
    for (int32_t c = 0; c < added; c++)
        scales[first_added + c] = (ChannelScale){integer_load(row, fill->type, c) - part.output.zero_point, UNIT_SCALE};
    part.filter = filter;
    part.scales = scales;
    part.output.offset = first_own ? fill->offset : part.output.offset;
    part.output.extent.depth = shape.outputs;
    return part;
}

static void absorb_fill(Builder *builder, const BufferUses *uses, Part *fill) {
    Program *program = builder->program;
    const void *row = filled_row(program, uses, fill);
    const BufferUses *target = row ? &uses[fill->output.buffer] : NULL;
    if (!row || target->is_variable || target->is_input || target->writers.count > MOST_WRITERS)
        return;
    const UseList *readers = &target->readers;
    FOR_EACH (writer, &target->writers) {
        Part *part = &program->parts.items[writer->part];
        bool is_in_time = part < fill || !readers->count || writer->part < readers->items[0].part;
        if (!is_in_time || !can_absorb(builder, part, &fill->output, row))
            continue;
        Part wider = widened_convolution(builder->arena, *part, &fill->output, row);
        if (parts_cycles(builder, &wider, 1) >= parts_cycles(builder, (Part[]){*part, *fill}, 2))
            continue;
        *part = wider;
        remove_part(fill);
        return;
    }
}

bool absorb_fills(Builder *builder) {
    const BufferUses *uses = find_uses(builder->scratch, builder->program);
    FOR_EACH (part, &builder->program->parts)
        absorb_fill(builder, uses, part);
    if (!sweep_parts(builder->program))
        return false;
    remove_dead_parts(builder); // those that staged the rows
    return true;
}
