// pack-pixels: the NPU works on 8 channels at a time however few are real, so an operation without a window on a thin
// feature map does better with several pixels as one. (fold-stride does the same for convolutions.)
#include "compiler/ir/filters.h"
#include "compiler/ir/rewriting.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/window.h"
#include "compiler/passes/optimisations.h"

enum { PACKINGS = 4 }; // of 2, 4, 8 and 16 pixels

typedef struct {
    const Part *part;
    bool may_read_gaps; // the bytes between the input's pixels are all written before it runs
} PixelPacking;

static bool is_scalar(const View *view) {
    return view->buffer == NO_BUFFER ||
           (view->extent.height == 1 && view->extent.width == 1 && view->extent.depth == 1);
}

// Where all operands' rows are dense, the same operation will do.
static bool add_refolded(Builder *builder, Part part, int32_t pixels) {
    Extent extent = part.output.extent;
    if (part.scales)
        return false;
    for (PartOperand operand = PART_INPUT; operand < PART_OPERANDS; operand++) {
        View *view = part_view(&part, operand);
        if (operand == PART_INPUT2 && is_scalar(view))
            continue;
        if (!view_rows_are_dense(view) || view->extent.width != extent.width || view->extent.depth != extent.depth)
            return false;
        *view = view_folded(*view, pixels, extent.width / pixels);
    }
    add_part(builder, &part);
    return true;
}

// A copy into dense rows can be a convolution whose weights of 0 and 1 pick the elements. It skips the gaps between the
// input's pixels. If the output interleaves the input's rows, as in a change from planes to channels, those are taps.
static bool add_picked(Builder *builder, const PixelPacking *packing, Part part, int32_t pixels) {
    const Limits *limits = target_limits(builder);
    Extent extent = part.output.extent;
    int bytes = type_bytes(part.output.type);
    int64_t step = part.input.stride_x / type_bytes(part.input.type), span = (pixels - 1) * step + extent.depth;
    int32_t taps = part.output.stride_y == (int64_t)extent.depth * bytes ? extent.height : 1;
    int64_t outputs = (int64_t)pixels * taps * extent.depth;
    if (is_elementwise(part.kind) || part.input.type == TYPE_INT32 || !part.arithmetic.global_scale ||
        part.output.stride_x * pixels != outputs * bytes || step < 0 ||
        (step > extent.depth && !packing->may_read_gaps) || span > limits->block.depth || outputs > limits->block.depth)
        return false;
    int16_t *weights;
    const Filter *filter = filter_new(builder->arena, (Filter){outputs, taps, 1, span, NULL}, &weights);
    for (int32_t output = 0; output < outputs; output++) {
        int32_t channel = output % extent.depth, tap = output / extent.depth % taps,
                pixel = output / extent.depth / taps;
        weights[filter_index(filter, output, tap, 0) + pixel * step + channel] = 1;
    }
    part_set_depthwise(builder->arena, &part, filter, 0);
    part.kind = OPERATION_CONV;
    part.arithmetic.y.taps = taps;
    part.input.extent = (Extent){extent.height, extent.width / pixels, span};
    part.input.stride_x *= pixels;
    part.output.extent = (Extent){extent.height / taps, extent.width / pixels, outputs};
    part.output.stride_x *= pixels;
    add_part(builder, &part);
    return true;
}

static bool packing_route(Builder *builder, const void *job, int variant) {
    const PixelPacking *packing = job;
    if (variant-- == 0) {
        add_part(builder, packing->part);
        return true;
    }
    int32_t pixels = 2 << variant % PACKINGS;
    Part part = variant < PACKINGS ? *packing->part : part_swapped(builder->arena, *packing->part);
    int32_t rest = part.output.extent.width % pixels, packed = part.output.extent.width - rest;
    if (packed == 0 || (rest && builder->options->optimise == OPTIMISE_SIZE))
        return false;
    Part edge = part;
    for (PartOperand operand = PART_INPUT; operand < PART_OPERANDS; operand++) {
        View *view = part_view(&part, operand);
        if (view->buffer != NO_BUFFER && view->extent.width > 1) {
            *part_view(&edge, operand) = view_along(*view, AXIS_X, (Run){packed, rest, 1});
            view->extent.width = packed;
        }
    }
    if (!add_refolded(builder, part, pixels) && !add_picked(builder, packing, part, pixels))
        return false;
    if (rest)
        add_part(builder, &edge);
    return true;
}

static bool pack_part(Builder *builder, const Part *part, const void *context) {
    const bool *is_filled = context;
    int32_t depth = part->output.extent.depth;
    if (has_weights(part->kind) || part->kind == OPERATION_REDUCE_SUM || !has_one_tap(&part->arithmetic) ||
        is_whole_part(part) || !is_thin(builder, depth))
        return false;
    return add_cheapest(builder, packing_route, &(PixelPacking){part, is_filled[part->input.buffer]}, 1 + 2 * PACKINGS);
}

bool pack_pixels(Builder *builder) {
    const Program *program = builder->program;
    const BufferUses *uses = find_uses(builder->scratch, program);
    bool *is_filled = NEW_ARRAY(builder->scratch, bool, program->buffers.count);
    for (int buffer = 0; buffer < program->buffers.count; buffer++) {
        const UseList *writers = &uses[buffer].writers;
        is_filled[buffer] = !writers->count || view_is_whole(program, use_view(program, writers->items[0]));
    }
    return rewrite_parts(builder, pack_part, is_filled);
}
