// Each of these clears the members that the lifter takes into account, and limits the choices to those that it knows.
// Anything that is left, such as a member that was added since, makes the operation unknown.
#include "compiler/prove/lift/operations.h"

#define CLEAR(member) memset(&(member), 0, sizeof(member))

static bool is_all_zeros(const void *data, size_t size) {
    const uint8_t *bytes = data;
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool is_known_map(const FeatureMap *map) {
    FeatureMap rest;
    memcpy(&rest, map, sizeof rest);
    CLEAR(rest.extent), CLEAR(rest.region), CLEAR(rest.element_bytes), CLEAR(rest.is_signed), CLEAR(rest.layout);
    CLEAR(rest.zero_point), CLEAR(rest.width0), CLEAR(rest.height0), CLEAR(rest.height1);
    CLEAR(rest.is_chained), CLEAR(rest.is_absent), CLEAR(rest.arrangement);
    CLEAR(rest.base), CLEAR(rest.stride_y), CLEAR(rest.stride_x), CLEAR(rest.stride_c);
    return (map->layout == LAYOUT_NHWC || map->layout == LAYOUT_NHCWB16) && map->arrangement <= STORE_REVERSED_C &&
           is_all_zeros(&rest, sizeof rest);
}

static void clear_window(Window *window) {
    window->taps = window->stride = window->dilation = window->pad_before = window->pad_after = 0;
}

static bool has_known_choices(const Arithmetic *arithmetic) {
    return arithmetic->upscale <= UPSCALE_ZEROS && arithmetic->accumulator <= ACCUMULATOR_INT48 &&
           arithmetic->accumulator != ACCUMULATOR_FLOAT16 && arithmetic->start <= START_FROM_IFM2 &&
           arithmetic->operand_scaling <= SCALE_EACH && arithmetic->operand_rounding <= ROUND_FLOOR &&
           arithmetic->b_rounding <= ROUND_FLOOR && arithmetic->rounding <= ROUND_FLOOR &&
           (arithmetic->function <= FUNCTION_SIGMOID_TABLE || arithmetic->function == FUNCTION_TABLE);
}

bool is_known_arithmetic(const Arithmetic *arithmetic) {
    Arithmetic rest;
    memcpy(&rest, arithmetic, sizeof rest);
    clear_window(&rest.y), clear_window(&rest.x);
    CLEAR(rest.upscale), CLEAR(rest.accumulator), CLEAR(rest.start), CLEAR(rest.always_divides);
    CLEAR(rest.resize_y), CLEAR(rest.resize_x), CLEAR(rest.swap_operands), CLEAR(rest.uses_scalar), CLEAR(rest.scalar);
    CLEAR(rest.operand_scaling), CLEAR(rest.a_scale), CLEAR(rest.b_scale), CLEAR(rest.operand_rounding);
    CLEAR(rest.b_rounding), CLEAR(rest.a_double_shift), CLEAR(rest.b_double_shift), CLEAR(rest.double_shift);
    CLEAR(rest.global_scale), CLEAR(rest.scale), CLEAR(rest.rounding), CLEAR(rest.function), CLEAR(rest.clip);
    CLEAR(rest.min), CLEAR(rest.max), CLEAR(rest.skips_clamp), CLEAR(rest.table_bytes);
    return has_known_choices(arithmetic) && is_all_zeros(&rest, sizeof rest);
}

bool is_known_transfer(const Transfer *dma) {
    Transfer rest;
    memcpy(&rest, dma, sizeof rest);
    CLEAR(rest.source), CLEAR(rest.destination), CLEAR(rest.dimensions), CLEAR(rest.sizes);
    CLEAR(rest.source_strides), CLEAR(rest.destination_strides);
    CLEAR(rest.indexing), CLEAR(rest.largest_index), CLEAR(rest.indices), CLEAR(rest.index_stride);
    return dma->indexing <= INDEXED_DESTINATION && is_all_zeros(&rest, sizeof rest);
}
