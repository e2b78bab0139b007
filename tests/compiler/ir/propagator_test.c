#include "compiler/ir/propagator.h"

#include <criterion/criterion.h>

static InputStripe needed(Window rows, Upscale upscale, int32_t inputs, int32_t outputs, Lines stripe) {
    Part part = {.kind = OPERATION_DEPTHWISE,
                 .input.extent.height = inputs,
                 .output.extent.height = outputs,
                 .arithmetic = {.y = rows, .upscale = upscale}};
    Propagator propagator = propagator_of(&part, &part.input, AXIS_Y);
    return propagate(&propagator, stripe);
}

static void assert_stripe(InputStripe stripe, int32_t begin, int32_t end, int32_t pad_before, int32_t pad_after) {
    cr_assert_eq(stripe.lines.begin, begin);
    cr_assert_eq(stripe.lines.end, end);
    cr_assert_eq(stripe.pad_before, pad_before);
    cr_assert_eq(stripe.pad_after, pad_after);
}

Test(propagator, only_the_outer_stripes_are_padded) {
    Window rows = {.taps = 3, .stride = 2, .dilation = 1, .pad_before = 1, .pad_after = 1};
    assert_stripe(needed(rows, UPSCALE_NONE, 9, 5, (Lines){0, 2}), 0, 4, 1, 0);
    assert_stripe(needed(rows, UPSCALE_NONE, 9, 5, (Lines){2, 4}), 3, 8, 0, 0);
    assert_stripe(needed(rows, UPSCALE_NONE, 9, 5, (Lines){4, 5}), 7, 9, 0, 1);
}

Test(propagator, an_inserted_zero_at_the_start_becomes_padding) {
    Window rows = {.taps = 3, .stride = 1, .dilation = 1, .pad_before = 1, .pad_after = 1};
    assert_stripe(needed(rows, UPSCALE_ZEROS, 4, 8, (Lines){2, 4}), 1, 3, 1, 0);
    assert_stripe(needed(rows, UPSCALE_ZEROS, 4, 8, (Lines){3, 4}), 1, 3, 0, 0);
}

Test(propagator, a_broadcast_and_a_convolutions_channels_are_always_needed) {
    Part part = {.kind = OPERATION_ADD, .input2.extent = {1, 4, 8}, .output.extent = {6, 4, 8}};
    Propagator propagator = propagator_of(&part, &part.input2, AXIS_Y);
    assert_stripe(propagate(&propagator, (Lines){3, 5}), 0, 1, 0, 0);
    part = (Part){.kind = OPERATION_CONV, .input.extent.depth = 20, .output.extent.depth = 64};
    propagator = propagator_of(&part, &part.input, AXIS_C);
    assert_stripe(propagate(&propagator, (Lines){16, 32}), 0, 20, 0, 0);
}

Test(propagator, rows_that_read_only_padding_forbid_stripes) {
    Part part = {.kind = OPERATION_DEPTHWISE, .arithmetic.y = {.taps = 1, .stride = 1, .dilation = 1, .pad_before = 2}};
    cr_assert_eq(stripe_granule(&part, AXIS_Y), 0);
}

Test(propagator, a_resized_row_needs_the_two_that_it_lies_between) {
    Part part = {.kind = OPERATION_RESIZE_BILINEAR, .input.extent.height = 4, .output.extent.height = 8};
    part.arithmetic.resize_y = (ResizeRatio){4, 2, -1};
    Propagator propagator = propagator_of(&part, &part.input, AXIS_Y);
    assert_stripe(propagate(&propagator, (Lines){0, 1}), 0, 1, 1, 0);
    assert_stripe(propagate(&propagator, (Lines){3, 6}), 1, 4, 0, 0);
    assert_stripe(propagate(&propagator, (Lines){7, 8}), 3, 4, 0, 1);
    cr_assert(stripe_granule(&part, AXIS_Y) == 1 && stripe_granule(&part, AXIS_X) == 0);
}
