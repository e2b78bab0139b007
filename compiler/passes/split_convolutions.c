// A convolution whose output is only ever read in slices of channels can be one convolution for each slice. A slice
// that is merely copied on is then written in its final place, and the others need not all be alive at once. Channels
// that no slice takes are not computed.
#include "compiler/ir/filters.h"
#include "compiler/ir/rewriting.h"
#include "compiler/legalise/choice.h"
#include "compiler/passes/optimisations.h"

enum { MOST_READERS = 16 };

typedef struct {
    int32_t first, count;
    int readers;
    int copy; // the part that alone reads it and copies it, or -1
} ChannelSlice;

typedef struct {
    ChannelSlice items[MOST_READERS];
    int count;
} Slices;

// The first channel of a view that has all of the pixels of `whole`, or -1.
static int32_t first_channel(const View *view, const View *whole) {
    Extent extent = view->extent;
    int64_t first = view->offset / type_bytes(whole->type);
    bool has_pixels = extent.height == whole->extent.height && extent.width == whole->extent.width &&
                      (extent.height == 1 || view->stride_y == whole->stride_y) &&
                      (extent.width == 1 || view->stride_x == whole->stride_x);
    return has_pixels && view->type == whole->type && first + extent.depth <= whole->extent.depth ? (int32_t)first : -1;
}

static ChannelSlice *slice_at(Slices *slices, int32_t first, int32_t count) {
    for (ChannelSlice *slice = slices->items; slice < slices->items + slices->count; slice++)
        if (first < slice->first + slice->count && slice->first < first + count)
            return slice;
    slices->items[slices->count] = (ChannelSlice){first, count, 0, -1};
    return &slices->items[slices->count++];
}

static bool find_slices(const Program *program, const BufferUses *uses, const Part *part, Slices *slices) {
    slices->count = 0;
    if (part->is_opaque || part->kind != OPERATION_CONV || !view_is_whole(program, &part->output))
        return false;
    const BufferUses *output = &uses[part->output.buffer];
    if (is_pinned(output) || output->readers.count > MOST_READERS)
        return false;
    FOR_EACH (reader, &output->readers) {
        const View *view = use_view(program, *reader);
        const Part *consumer = &program->parts.items[reader->part];
        int32_t first = first_channel(view, &part->output);
        if (first < 0)
            return false;
        ChannelSlice *slice = slice_at(slices, first, view->extent.depth);
        if (slice->first != first || slice->count != view->extent.depth)
            return false;
        bool only_copied = ++slice->readers == 1 && is_copy(consumer) && !uses[consumer->output.buffer].is_variable;
        slice->copy = only_copied ? reader->part : -1;
    }
    return slices->count > 1 || (slices->count == 1 && slices->items[0].count < part->output.extent.depth);
}

// Its output is a dense view without a buffer, unless the slice is only copied.
static Part convolution_of(Builder *builder, const Part *whole, const ChannelSlice *slice) {
    Part part = *whole;
    Extent extent = {whole->output.extent.height, whole->output.extent.width, slice->count};
    part.filter = filter_outputs(builder->arena, whole->filter, slice->first, slice->count);
    part.scales += slice->first;
    part.output = slice->copy < 0 ? dense_view(whole->output.buffer, extent, whole->output.type, 0)
                                  : builder->program->parts.items[slice->copy].output;
    part.output.zero_point = whole->output.zero_point;
    return part;
}

// Reading the input again costs next to nothing for a single pixel, so there memory decides, if it is short.
static bool is_better_split(Builder *builder, const Part *whole, const Slices *slices, const Part *pieces) {
    if (builder->options->optimise == OPTIMISE_SIZE && whole->output.extent.height * whole->output.extent.width == 1)
        return true;
    int64_t copying = 0, unread = whole->output.extent.depth;
    for (const ChannelSlice *slice = slices->items; slice < slices->items + slices->count; slice++) {
        copying += slice->copy < 0 ? 0 : parts_cycles(builder, &builder->program->parts.items[slice->copy], 1);
        unread -= slice->count;
    }
    return (copying || unread) &&
           parts_cycles(builder, pieces, slices->count) < parts_cycles(builder, whole, 1) + copying;
}

static void redirect_readers(Builder *builder, const BufferUses *uses, const Part *whole, const ChannelSlice *slice,
                             Part *piece) {
    Program *program = builder->program;
    if (slice->copy >= 0) {
        remove_part(&program->parts.items[slice->copy]);
        return;
    }
    piece->output.buffer =
        add_buffer(builder, program->buffers.items[whole->output.buffer].name, view_bytes(&piece->output));
    FOR_EACH (reader, &uses[whole->output.buffer].readers) {
        View *view = use_view(program, *reader);
        if (view->buffer == whole->output.buffer && first_channel(view, &whole->output) == slice->first)
            *view = dense_view(piece->output.buffer, view->extent, view->type, view->zero_point);
    }
}

bool split_convolutions(Builder *builder) {
    Program *program = builder->program;
    const BufferUses *uses = find_uses(builder->scratch, program);
    __typeof__(program->parts) parts = {.capacity = program->parts.count};
    parts.items = NEW_ARRAY(builder->scratch, Part, parts.capacity);
    bool changed = false;
    FOR_EACH (part, &program->parts) {
        Slices slices;
        Part pieces[MOST_READERS];
        bool splits = !is_removed(part) && find_slices(program, uses, part, &slices);
        for (int i = 0; splits && i < slices.count; i++)
            pieces[i] = convolution_of(builder, part, &slices.items[i]);
        splits = splits && is_better_split(builder, part, &slices, pieces);
        for (int i = 0; splits && i < slices.count; i++) {
            redirect_readers(builder, uses, part, &slices.items[i], &pieces[i]);
            PUSH(builder->scratch, &parts, pieces[i]);
        }
        changed |= splits;
        if (!splits && !is_removed(part))
            PUSH(builder->scratch, &parts, *part);
    }
    program->parts.count = 0;
    FOR_EACH (part, &parts)
        PUSH(builder->arena, &program->parts, *part);
    return changed;
}
