// Moves width into channels.
//
// A row of W pixels of C channels is also a row of W/f pixels of f*C channels, so a fold by f costs no copy. It divides
// the stride by f, and it fills the MAC array, which takes 8 or 16 input channels at a time however few are real. The
// same on the output side (pack-pixels) fills its 8 output channels.
//
// The cost model chooses among these forms, weights included:
// - A fold to a stride of 1, 2 or 3, for widths that it divides, and with 2, 4 or 8 output pixels as channels.
// - Each row of taps read in place as one deep pixel, for any width and stride.
// - The rows of taps laid out first by a convolution of 0s and 1s, for large kernels on one channel.
// - Each pixel as two of half the depth, for 10 to 16 channels: 18 taps of 8 are 5 rounds where 9 taps of 16 are 6.
#include "common/base/integers.h"
#include "compiler/ir/filters.h"
#include "compiler/legalise/window.h"

#include <string.h>

typedef struct {
    int32_t inputs, outputs; // how many pixels become one
} Fold;

// `lead` pixels come before the first real tap, so that the padding is a whole number of folded pixels.
static const Filter *folded_filter(Arena *arena, const Part *part, Fold fold, int32_t lead, int32_t taps) {
    const Filter *from = part->filter;
    const Window *window = &part->arithmetic.x;
    int16_t *weights;
    Filter shape = {from->outputs * fold.outputs, from->height, taps, from->inputs * fold.inputs, NULL};
    const Filter *filter = filter_new(arena, shape, &weights);
    for (int32_t output = 0; output < shape.outputs; output++) {
        int64_t start = lead + output / from->outputs * window->stride;
        for (int32_t y = 0; y < from->height; y++)
            for (int32_t x = 0; x < from->width; x++)
                memcpy(weights + filter_index(filter, output, y, 0) + (start + x * window->dilation) * from->inputs,
                       from->weights + filter_index(from, output % from->outputs, y, x),
                       sizeof *weights * from->inputs);
    }
    return filter;
}

static const ChannelScale *repeated_scales(Arena *arena, const Part *part, int32_t times) {
    int32_t depth = part->output.extent.depth;
    ChannelScale *scales = NEW_ARRAY(arena, ChannelScale, depth * times);
    for (int32_t i = 0; i < depth * times; i++)
        scales[i] = part->scales[i % depth];
    return scales;
}

// Whether the columns that would complete the last folded pixel exist, though no window meets them.
static bool row_continues(const Builder *builder, const Part *part, int32_t pixels) {
    const View *input = &part->input;
    return part->arithmetic.x.pad_after == 0 && input->offset == 0 &&
           input->stride_y == round_up(input->extent.width, pixels) * input->stride_x &&
           input->stride_y * input->extent.height <= builder->program->buffers.items[input->buffer].bytes;
}

// Output columns that do not fold evenly get a part of their own, where `ragged` allows.
static bool add_fold(Builder *builder, const Part *part, Fold fold, bool ragged) {
    const Limits *limits = target_limits(builder);
    const Window *window = &part->arithmetic.x;
    int32_t width = part->input.extent.width, outputs = part->output.extent.width;
    if (row_continues(builder, part, fold.inputs))
        width = (int32_t)round_up(width, fold.inputs);
    int32_t span = (fold.outputs - 1) * window->stride + window_span(window), step = window->stride * fold.outputs;
    int32_t folded_outputs = outputs / fold.outputs;
    if (width % fold.inputs) {
        int32_t room = width - width % fold.inputs + window->pad_before - span;
        folded_outputs = room < 0 ? 0 : (int32_t)min64(folded_outputs, room / step + 1);
    }
    int32_t rest = outputs - folded_outputs * fold.outputs;
    if (width < fold.inputs || folded_outputs == 0 || (rest && !ragged))
        return false;

    int32_t padding = (int32_t)divide_up(window->pad_before, fold.inputs);
    int32_t lead = padding * fold.inputs - window->pad_before, taps = (int32_t)divide_up(lead + span, fold.inputs);
    if (taps > limits->convolution.area || (int64_t)part->input.extent.depth * fold.inputs > limits->extent)
        return false;
    Part folded = *part;
    folded.input = view_folded(part->input, fold.inputs, width / fold.inputs);
    if (fold.outputs > 1) {
        folded.output = view_folded(part->output, fold.outputs, folded_outputs);
        folded.scales = repeated_scales(builder->arena, part, fold.outputs);
    }
    folded.output.extent.width = folded_outputs;
    folded.filter = folded_filter(builder->arena, part, fold, lead, taps);
    folded.arithmetic.x = (Window){.taps = taps, .stride = step / fold.inputs, .dilation = 1, .pad_before = padding};
    part_tighten(builder->arena, &folded);
    if (!add_split_window(builder, &folded))
        return false;
    Part edge = part_along(*part, AXIS_X, (Run){outputs - rest, rest, 1});
    return rest == 0 || add_split_window(builder, &edge);
}

// Gives the part a filter one tap wide, for an input whose pixels each hold a whole row of taps.
static bool add_on_tap_rows(Builder *builder, Part part, View rows) {
    Filter filter = {part.filter->outputs, part.filter->height, 1, rows.extent.depth, part.filter->weights};
    part.filter = arena_copy(builder->arena, &filter, sizeof filter);
    part.input = rows;
    part.arithmetic.x = ONE_TAP;
    return add_split_window(builder, &part);
}

// A row of taps is a run of bytes, so it can be read in place as one deep pixel that overlaps its neighbours. This
// works for any width and stride, but the padding has to be real.
static bool add_overlapped(Builder *builder, const Part *part) {
    Part padded = *part;
    const Window *window = &padded.arithmetic.x;
    part_store_padding(builder, &padded, (Margins){INT32_MAX, INT32_MAX}, (Margins){0});
    if (window->dilation > 1 || !view_rows_are_dense(&padded.input))
        return false;
    View rows = view_folded(padded.input, window->taps, part->output.extent.width);
    rows.stride_x = padded.input.stride_x * window->stride;
    return add_on_tap_rows(builder, padded, rows);
}

// Splits a window down the height into patches of `rows` taps, and a window over those. Patches that hold only padding
// are left to the hardware. Returns how many there are.
static int32_t split_into_patches(Window *window, int32_t rows, int32_t inputs, int32_t outputs, Window *patches) {
    int32_t step = (int32_t)greatest_common_divisor(window->stride, rows);
    int32_t skipped = window->pad_before < rows ? 0 : (window->pad_before - rows) / step + 1;
    *patches = (Window){rows, step, 1, .pad_before = window->pad_before - skipped * step};
    *window =
        (Window){(int32_t)divide_up(window->taps, rows), window->stride / step, rows / step, .pad_before = skipped};
    int32_t needed = (outputs - 1) * window->stride + window_span(window) - skipped;
    return (int32_t)min64(needed, divide_up(inputs + patches->pad_before, step));
}

// The same weights, for pixels that each hold `rows` whole rows of taps.
static const Filter *patch_filter(Arena *arena, const Filter *from, int32_t rows) {
    int16_t *weights;
    Filter shape = {from->outputs, (int32_t)divide_up(from->height, rows), 1, rows * from->width * from->inputs, NULL};
    const Filter *filter = filter_new(arena, shape, &weights);
    for (int32_t output = 0; output < from->outputs; output++)
        memcpy(weights + filter_index(filter, output, 0, 0), from->weights + filter_index(from, output, 0, 0),
               sizeof *weights * (size_t)filter_row_size(from));
    return filter;
}

// A convolution with weights of 0 and 1 that copies the part's taps along x, and those of the window `y`, into the
// channels of `output`. The hardware does the padding.
static Part unfolding_part(Arena *arena, const Part *part, Window y, View output) {
    Part unfold = new_part(OPERATION_CONV, part->input, output);
    int32_t depth = output.extent.depth;
    int16_t *weights;
    Filter shape = {depth, y.taps, part->arithmetic.x.taps, part->input.extent.depth, NULL};
    unfold.filter = filter_new(arena, shape, &weights);
    for (int32_t i = 0; i < depth; i++)
        weights[i * depth + i] = 1;
    unfold.scales = uniform_scales(arena, depth, (ChannelScale){0, unfold.arithmetic.scale});
    unfold.arithmetic.global_scale = false;
    unfold.arithmetic.y = y;
    unfold.arithmetic.x = part->arithmetic.x;
    return unfold;
}

// First lays out patches of `rows` rows of taps.
static bool add_unfolded(Builder *builder, const Part *part, int32_t rows) {
    const View *input = &part->input;
    int32_t depth = rows * part->arithmetic.x.taps * input->extent.depth, height = input->extent.height;
    if (depth > target_limits(builder)->block.depth)
        return false;
    Part rest = *part;
    Window patches = ONE_TAP;
    if (rows > 1)
        height = split_into_patches(&rest.arithmetic.y, rows, height, part->output.extent.height, &patches);
    if (height < 1)
        return false;
    Extent extent = {height, part->output.extent.width, depth};
    rest.input = temporary_view(builder, extent, input->type, input->zero_point);
    Part unfold = unfolding_part(builder->arena, part, patches, rest.input);
    if (rows == 1)
        return add_split_window(builder, &unfold) && add_on_tap_rows(builder, rest, rest.input);
    rest.filter = patch_filter(builder->arena, part->filter, rows);
    rest.arithmetic.x = ONE_TAP;
    part_tighten(builder->arena, &unfold);
    part_tighten(builder->arena, &rest);
    return add_split_window(builder, &unfold) && add_split_window(builder, &rest);
}

// A depthwise convolution or an average pool on few channels is as quick as a convolution with mostly zero weights.
static bool make_convolution(const Builder *builder, Part *part) {
    Arena *arena = builder->arena;
    const Limits *limits = target_limits(builder);
    int32_t depth = part->input.extent.depth;
    if (part->kind == OPERATION_CONV)
        return true;
    if (depth >= 2 * channel_group(builder) ||
        (part->kind != OPERATION_DEPTHWISE && part->kind != OPERATION_AVERAGE_POOL))
        return false;
    if (part->kind == OPERATION_AVERAGE_POOL) {
        Filter shape = {depth, part->arithmetic.y.taps, part->arithmetic.x.taps, 1, NULL};
        if (!part->arithmetic.global_scale || filter_row_size(&shape) > limits->convolution.area)
            return false;
        part_set_depthwise(arena, part, filter_of_value(arena, shape, 1), 0);
    }
    part->kind = OPERATION_CONV;
    part->filter = filter_ungrouped(arena, part->filter, depth);
    return true;
}

// As many rows of taps as fill the channels that the MAC array takes at a time.
static bool add_unfolded_patches(Builder *builder, Part part, bool may_add_parts) {
    int32_t rows = channel_group(builder) / (part.arithmetic.x.taps * part.input.extent.depth);
    return may_add_parts && rows > 1 && rows <= part.arithmetic.y.taps && part.arithmetic.y.dilation == 1 &&
           make_convolution(builder, &part) && add_unfolded(builder, &part, rows);
}

// Stores the rows of taps column by column. All the taps of a window then follow each other in memory, and are read in
// place as one deep pixel that overlaps those above and below it. The columns cannot roll, so they must be small.
static bool add_unfolded_columns(Builder *builder, Part part) {
    enum { OUTPUT_BYTES_PER_COLUMN_BYTE = 2 };
    const Window y = part.arithmetic.y;
    const Extent output = part.output.extent;
    int64_t row_taps = (int64_t)part.arithmetic.x.taps * part.input.extent.depth;
    int64_t rows = (int64_t)(output.height - 1) * y.stride + y.taps;
    if (y.taps == 1 || y.dilation > 1 || row_taps * y.taps > target_limits(builder)->block.depth ||
        rows * output.width * row_taps * type_bytes(part.input.type) * OUTPUT_BYTES_PER_COLUMN_BYTE >
            view_bytes(&part.output) ||
        !make_convolution(builder, &part))
        return false;
    Extent by_columns = {output.width, (int32_t)rows, (int32_t)row_taps};
    View columns = view_swapped(temporary_view(builder, by_columns, part.input.type, part.input.zero_point));
    Part unfold = unfolding_part(builder->arena, &part, (Window){1, 1, 1, y.pad_before, y.pad_after}, columns);
    Filter flat = {output.depth, 1, 1, (int32_t)row_taps * y.taps, part.filter->weights};
    part.filter = arena_copy(builder->arena, &flat, sizeof flat);
    part.input = columns;
    part.input.extent = (Extent){output.height, output.width, flat.inputs};
    part.input.stride_y *= y.stride;
    part.arithmetic.y = part.arithmetic.x = ONE_TAP;
    return add_split_window(builder, &unfold) && add_split_window(builder, &part);
}

// Packing is worth a try only while the narrower packing leaves channels idle on one side.
static bool may_pack(const Builder *builder, const Part *part, int32_t pixels) {
    int32_t half = pixels / 2, inputs = part->input.extent.depth * part->arithmetic.x.stride * half;
    return is_enabled(builder->options, SWITCH_PACK_PIXELS) && view_rows_are_dense(&part->output) &&
           (part->output.extent.depth * half % channel_group(builder) || inputs < channel_group(builder));
}

static bool add_tap_row_fold(Builder *builder, Part part, bool unfolds, bool may_add_parts) {
    const Window *window = &part.arithmetic.x;
    bool needs_copy = unfolds || window->pad_before || window->pad_after;
    if (window->taps == 1 || (needs_copy && !may_add_parts) || !make_convolution(builder, &part))
        return false;
    return unfolds ? add_unfolded(builder, &part, 1) : add_overlapped(builder, &part);
}

typedef struct {
    int32_t output_pixels; // how many become one
    int32_t stride;        // that the folded window is left with
} EvenFold;

static const EvenFold even_folds[] = {{1, 1}, {1, 2}, {1, 3}, {2, 1}, {2, 2}, {2, 3},
                                      {4, 1}, {4, 2}, {4, 3}, {8, 1}, {8, 2}, {8, 3}};

static bool add_even_fold(Builder *builder, Part part, EvenFold even, bool may_add_parts) {
    int32_t advance = part.arithmetic.x.stride * even.output_pixels; // in input pixels, for each folded output
    Fold fold = {.inputs = advance / even.stride, .outputs = even.output_pixels};
    if (advance % even.stride != 0 || fold.inputs <= 1 || !view_rows_are_dense(&part.input))
        return false;
    if (fold.outputs > 1 && !may_pack(builder, &part, fold.outputs))
        return false;
    return make_convolution(builder, &part) && add_fold(builder, &part, fold, may_add_parts);
}

enum { FOLD_OVERLAPPED, FOLD_UNFOLDED, FOLD_PATCHES, FOLD_COLUMNS, FOLD_NOTHING, FIRST_EVEN_FOLD };
_Static_assert(FOLD_VARIANTS == FIRST_EVEN_FOLD + COUNT_OF(even_folds), "one variant for each fold");

bool add_folded_window(Builder *builder, const Part *part, int variant, bool may_add_parts) {
    if (variant == FOLD_PATCHES)
        return add_unfolded_patches(builder, *part, may_add_parts);
    if (variant == FOLD_COLUMNS)
        return may_add_parts && add_unfolded_columns(builder, *part);
    if (variant == FOLD_NOTHING) { // a MAC array that skips zeros may prefer the convolution as it is
        Part whole = *part;
        return part->kind == OPERATION_DEPTHWISE && make_convolution(builder, &whole) &&
               add_split_window(builder, &whole);
    }
    if (variant < FIRST_EVEN_FOLD)
        return add_tap_row_fold(builder, *part, variant == FOLD_UNFOLDED, may_add_parts);
    return add_even_fold(builder, *part, even_folds[variant - FIRST_EVEN_FOLD], may_add_parts);
}
