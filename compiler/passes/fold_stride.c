// fold-stride: a layer with few channels leaves most of the MAC array idle. Moving width into its channels, or the
// reverse, fills the array. The folds themselves are in compiler/legalise/fold_window.c.
#include "compiler/ir/rewriting.h"
#include "compiler/legalise/choice.h"
#include "compiler/legalise/window.h"
#include "compiler/passes/optimisations.h"

// Inputs deeper than a brick are better read as bricks, which cannot be viewed in this way.
static bool may_halve(const Builder *builder, const Part *part) {
    int32_t depth = part->input.extent.depth;
    return part->kind == OPERATION_CONV && depth > channel_group(builder) && depth <= BRICK_DEPTH && depth % 2 == 0 &&
           part->arithmetic.x.taps > 1 && part->arithmetic.x.dilation == 1 && view_rows_are_dense(&part->input);
}

// The opposite of a fold. The MAC array takes 4 taps of 8 channels at a time, so 9 taps of 16 channels take 6 turns,
// but the same bytes as 18 taps of 8 channels take 5.
static bool add_halved(Builder *builder, Part part) {
    Window *window = &part.arithmetic.x;
    Extent input = {part.input.extent.height, part.input.extent.width * 2, part.input.extent.depth / 2};
    *window = (Window){window->taps * 2, window->stride * 2, 1, window->pad_before * 2, window->pad_after * 2};
    Filter filter = {part.filter->outputs, part.filter->height, window->taps, input.depth, part.filter->weights};
    part.filter = arena_copy(builder->arena, &filter, sizeof filter);
    part.input.extent = input;
    part.input.stride_x = (int64_t)input.depth * type_bytes(part.input.type);
    add_part(builder, &part);
    return part_fits_hardware(target_limits(builder), &part);
}

enum { ROUTE_AS_IT_IS, ROUTE_HALVED, ROUTE_FOLDED };

static bool faster_route(Builder *builder, const void *job, int variant) {
    if (variant == ROUTE_AS_IT_IS) {
        add_part(builder, job);
        return true;
    }
    if (variant == ROUTE_HALVED)
        return may_halve(builder, job) && add_halved(builder, *(const Part *)job);
    // Extra parts and buffers stand in the way of the smallest arena.
    bool may_add_parts = builder->options->optimise != OPTIMISE_SIZE;
    return add_folded_window(builder, job, variant - ROUTE_FOLDED, may_add_parts);
}

static bool fold_if_faster(Builder *builder, const Part *part, const void *context) {
    (void)context;
    int32_t inputs = part->input.extent.depth;
    bool may_fold = is_thin(builder, inputs) ||
                    (is_thin(builder, part->output.extent.depth) && inputs <= 4 * channel_group(builder));
    return has_weights(part->kind) && part->arithmetic.upscale == UPSCALE_NONE &&
           (may_fold || may_halve(builder, part)) &&
           add_cheapest(builder, faster_route, part, ROUTE_FOLDED + (may_fold ? FOLD_VARIANTS : 0));
}

bool fold_strides(Builder *builder) {
    return rewrite_parts(builder, fold_if_faster, NULL);
}
