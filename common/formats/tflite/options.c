#include "common/formats/tflite/options.h"

#include <string.h>

_Static_assert(sizeof(PaddingMode) == sizeof(int32_t), "enums are read and written as int32_t");

// clang-format off
#define FIELD_OR(field, member, kind, fallback) {#member, offsetof(Options, member), OPTION_##kind, field, fallback}
#define FIELD(field, member, kind) FIELD_OR(field, member, kind, 0)
#define SLIDING FIELD(0, padding, PADDING), FIELD(1, stride_w, INT), FIELD(2, stride_h, INT)
#define DILATION(field) FIELD_OR(field, dilation_w, INT, 1), FIELD_OR((field) + 1, dilation_h, INT, 1)
#define FUSED(field) FIELD(field, activation, ACTIVATION)
#define POOL {OPTIONS_POOL_2D, {SLIDING, FIELD(3, filter_w, INT), FIELD(4, filter_h, INT), FUSED(5)}}
#define REDUCER {OPTIONS_REDUCER, {FIELD(0, keep_dims, BOOL)}}
#define SET(name, ...) [OP_##name] = {OPTIONS_##name, {__VA_ARGS__}}
#define EMPTY(name) [OP_##name] = {.table = OPTIONS_##name}

static const OptionSet option_sets[OP_CODE_COUNT] = {
    SET(CONV_2D, SLIDING, FUSED(3), DILATION(4), FIELD(6, bias_type, TYPE)),
    SET(DEPTHWISE_CONV_2D, SLIDING, FIELD(3, depth_multiplier, INT), FUSED(4), DILATION(5)),
    SET(TRANSPOSE_CONV, SLIDING, FUSED(3), FIELD(4, bias_type, TYPE)),
    SET(FULLY_CONNECTED, FUSED(0), FIELD(2, keep_dims, BOOL), FIELD(4, bias_type, TYPE)),
    SET(BATCH_MATMUL, FIELD(0, adj_x, BOOL), FIELD(1, adj_y, BOOL)),
    SET(UNIDIRECTIONAL_SEQUENCE_LSTM, FUSED(0), FIELD(1, cell_clip, FLOAT), FIELD(2, projection_clip, FLOAT),
        FIELD(3, time_major, BOOL)),
    [OP_AVERAGE_POOL_2D] = POOL, [OP_MAX_POOL_2D] = POOL, [OP_L2_POOL_2D] = POOL,
    [OP_MEAN] = REDUCER, [OP_SUM] = REDUCER, [OP_REDUCE_MAX] = REDUCER, [OP_REDUCE_MIN] = REDUCER,
    [OP_REDUCE_PROD] = REDUCER, [OP_REDUCE_ANY] = REDUCER, [OP_REDUCE_ALL] = REDUCER,
    SET(ARG_MAX, FIELD(0, output_type, TYPE)),
    SET(ARG_MIN, FIELD(0, output_type, TYPE)),
    SET(RESIZE_BILINEAR, FIELD(2, align_corners, BOOL), FIELD(3, half_pixel_centers, BOOL)),
    SET(RESIZE_NEAREST_NEIGHBOR, FIELD(0, align_corners, BOOL), FIELD(1, half_pixel_centers, BOOL)),
    SET(ADD, FUSED(0), FIELD_OR(1, pot_scale_int16, BOOL, 1)),
    SET(SUB, FUSED(0), FIELD_OR(1, pot_scale_int16, BOOL, 1)),
    SET(MUL, FUSED(0)),
    SET(DIV, FUSED(0)),
    SET(SOFTMAX, FIELD(0, beta, FLOAT)),
    SET(LEAKY_RELU, FIELD(0, alpha, FLOAT)),
    SET(GELU, FIELD(0, approximate, BOOL)),
    [OP_L2_NORMALIZATION] = {OPTIONS_L2_NORM, {FUSED(0)}},
    SET(CAST, FIELD(1, output_type, TYPE)),
    SET(SHAPE, FIELD(0, output_type, TYPE)),
    SET(CONCATENATION, FIELD(0, axis, INT), FUSED(1)),
    SET(PACK, FIELD(0, count, INT), FIELD(1, axis, INT)),
    SET(UNPACK, FIELD(0, count, INT), FIELD(1, axis, INT)),
    SET(ONE_HOT, FIELD(0, axis, INT)),
    SET(SPLIT, FIELD(0, count, INT)),
    SET(SPLIT_V, FIELD(0, count, INT)),
    SET(RESHAPE, FIELD(0, dims, DIMS)),
    SET(SQUEEZE, FIELD(0, dims, DIMS)),
    SET(STRIDED_SLICE, FIELD(0, begin_mask, INT), FIELD(1, end_mask, INT), FIELD(2, ellipsis_mask, INT),
        FIELD(3, new_axis_mask, INT), FIELD(4, shrink_axis_mask, INT), FIELD(5, end_is_offset, BOOL)),
    SET(GATHER, FIELD(0, axis, INT), FIELD(1, batch_dims, INT)),
    SET(MIRROR_PAD, FIELD(0, mirror_mode, MIRROR)),
    SET(SPACE_TO_DEPTH, FIELD(0, block_size, INT)),
    SET(DEPTH_TO_SPACE, FIELD(0, block_size, INT)),
    SET(CALL_ONCE, FIELD(0, subgraph, INT)),
    SET(IF, FIELD(0, then_subgraph, INT), FIELD(1, else_subgraph, INT)),
    SET(WHILE, FIELD(0, cond_subgraph, INT), FIELD(1, body_subgraph, INT)),
    SET(SVDF, FIELD(0, rank, INT), FUSED(1)),
    SET(CUMSUM, FIELD(0, exclusive, BOOL), FIELD(1, reverse, BOOL)),
    [OP_STABLEHLO_COMPOSITE] = {OPTIONS_NONE, {FIELD(1, subgraph, INT)}}, // from the second union, and only read
    SET(VAR_HANDLE, FIELD(0, container, STRING), FIELD(1, shared_name, STRING)),
    EMPTY(PAD), EMPTY(TRANSPOSE), EMPTY(SLICE), EMPTY(EXPAND_DIMS), EMPTY(TILE), EMPTY(REVERSE_V2),
    [OP_PADV2] = {.table = OPTIONS_PAD_V2},
};
// clang-format on

const OptionSet *option_set(OpCode code) {
    static const OptionSet none = {0};
    return (unsigned)code < OP_CODE_COUNT ? &option_sets[code] : &none;
}

static bool read_option(const FlatRecord *table, const OptionField *field, void *member, Error *error) {
    if (field->kind == OPTION_STRING) {
        *(const char **)member = flat_string(table, field->field);
    } else if (field->kind == OPTION_DIMS) {
        FlatField vector = flat_vector(table, field->field);
        if (vector.count > MAX_RANK)
            return FAIL(error, "its options list %u dimensions, and the limit is %d", vector.count, MAX_RANK);
        Shape *dims = member;
        for (dims->rank = 0; dims->rank < (int)vector.count; dims->rank++)
            dims->dims[dims->rank] = ((const int32_t *)vector.data)[dims->rank];
    } else {
        // Runtimes take a missing table as all zeros, whatever the defaults of its fields.
        int32_t bits = table ? (int32_t)flat_integer(table, field->field, field->fallback) : 0;
        if (field->kind == OPTION_BOOL)
            *(bool *)member = bits != 0;
        else
            memcpy(member, &bits, sizeof bits);
    }
    return true;
}

bool options_from_record(const FlatRecord *record, Operator *op, Error *error) {
    const OptionSet *set = option_set(op->code);
    const FlatRecord *table = flat_table(record, OPERATOR_OPTIONS);
    if (table && table->layout != &tflite_option_layouts[set->table])
        table = NULL;
    if (op->code == OP_STABLEHLO_COMPOSITE && flat_integer(record, OPERATOR_OPTIONS2_TYPE, 0) == OPTIONS2_COMPOSITE)
        table = flat_table(record, OPERATOR_OPTIONS2);
    op->options = (Options){.stride_h = 1, .stride_w = 1, .dilation_h = 1, .dilation_w = 1};
    if (op->code == OP_FULLY_CONNECTED && flat_integer(table, FULLY_CONNECTED_WEIGHTS_FORMAT, 0) != 0)
        return FAIL(error, "its weights are shuffled for a CPU; convert the model without that optimisation");
    for (const OptionField *field = set->fields; field->name; field++)
        if (!read_option(table, field, option_member(&op->options, field), error))
            return false;
    return true;
}

static void write_option(FlatRecord *table, const OptionField *field, const void *member) {
    if (field->kind == OPTION_STRING) {
        flat_set_string(table, field->field, *(const char *const *)member);
    } else if (field->kind == OPTION_DIMS) {
        const Shape *dims = member;
        flat_set_vector(table, field->field, dims->dims, (size_t)dims->rank);
    } else if (field->kind == OPTION_BOOL) {
        flat_set_integer(table, field->field, *(const bool *)member, field->fallback);
    } else {
        int32_t bits;
        memcpy(&bits, member, sizeof bits);
        flat_set_integer(table, field->field, bits, field->fallback);
    }
}

void options_to_record(Arena *arena, const Operator *op, FlatRecord *record) {
    const OptionSet *set = option_set(op->code);
    const FlatLayout *layout = &tflite_option_layouts[set->table];
    const FlatRecord *original = flat_table(record, OPERATOR_OPTIONS);
    // An empty table would tell a runtime that RESHAPE's result is a scalar.
    if (set->table == OPTIONS_NONE || (op->code == OP_RESHAPE && op->options.dims.rank == 0))
        return;
    if (original && original->unknown) // it is newer than the layout, and goes out as it came in
        return;
    FlatRecord table = flat_record(arena, layout, original && original->layout == layout ? original : NULL);
    for (const OptionField *field = set->fields; field->name; field++)
        write_option(&table, field, option_member(&op->options, field));
    flat_set_integer(record, OPERATOR_OPTIONS_TYPE, set->table, OPTIONS_NONE);
    flat_set_table(arena, record, OPERATOR_OPTIONS, table);
}
