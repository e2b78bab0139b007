#include "common/formats/tosa/tosa_schema.h"

#include <string.h>

// For each operator that has attributes: the kinds of their fields, and a letter for what each one means.
//   a axis    k kernel    s stride    d dilation    p padding    P perms    l least    g greatest    A accumulator
//   m resize mode    r round    3 scale32    R rounding mode    c per channel    i, o unsigned    n NaN mode    -
//   unused
// clang-format off
#define ATTRIBUTES(X) \
    X(ARGMAX, "44", "an") X(AVG_POOL2D, "iii4", "kspA") X(MAX_POOL2D, "iii4", "kspn") \
    X(CONV2D, "iii14", "psd-A") X(CONV3D, "iii14", "psd-A") X(DEPTHWISE_CONV2D, "iii14", "psd-A") \
    X(TRANSPOSE_CONV2D, "ii14", "ps-A") X(CLAMP, "aa4", "lgn") X(ARITHMETIC_RIGHT_SHIFT, "1", "r") \
    X(MAXIMUM, "4", "n") X(MINIMUM, "4", "n") X(REDUCE_ALL, "4", "a") X(REDUCE_ANY, "4", "a") \
    X(REDUCE_MAX, "44", "an") X(REDUCE_MIN, "44", "an") X(REDUCE_SUM, "4", "a") X(CONCAT, "4", "a") \
    X(REVERSE, "4", "a") X(TRANSPOSE, "i", "P") X(RESIZE, "4", "m") X(RESCALE, "14111", "3Rcio") \
    X(COND_IF, "ss", "") X(WHILE_LOOP, "ss", "")
// clang-format on

enum { CODE_COUNT = TOSA_CODE_END - TOSA_UNKNOWN };
enum { MODE_NEAREST = 1, MODE_BILINEAR };
enum { SINGLE_ROUND = 1, INEXACT_ROUND, DOUBLE_ROUND };
enum { NAN_PROPAGATE = 1 };

#define LAYOUT(name, kinds, meanings) [TOSA_##name - TOSA_UNKNOWN] = {.fields = (kinds)},
#define MEANINGS(name, kinds, meanings) [TOSA_##name - TOSA_UNKNOWN] = (meanings),
static const FlatLayout attribute_layouts[CODE_COUNT] = {ATTRIBUTES(LAYOUT)};
static const char *const attribute_meanings[CODE_COUNT] = {ATTRIBUTES(MEANINGS)};

const FlatLayout tosa_version = {.fields = "4441"}, tosa_value = {.fields = "si4a11s88"},
                 tosa_shape = {.fields = "s4a"};
const FlatLayout tosa_node = {"41Unn", {{attribute_layouts, CODE_COUNT}}};
const FlatLayout tosa_block = {"sVVnnV", {{&tosa_node, 1}, {&tosa_value, 1}, {&tosa_shape, 1}}};
const FlatLayout tosa_region = {"sV", {{&tosa_block, 1}}};
const FlatLayout tosa_root = {"TV", {{&tosa_version, 1}, {&tosa_region, 1}}};

const FlatLayout *tosa_attribute_layout(OpCode code) {
    return &attribute_layouts[code - TOSA_UNKNOWN];
}

// Where an attribute is kept: one flag, or `count` numbers.
typedef struct {
    const char *name;
    int32_t *numbers;
    int count;
    bool *flag;
} AttributeHome;

static AttributeHome home_of(char meaning, OpCode code, const Tensor *input, TosaAttributes *attributes) {
    int axes = code == TOSA_CONV3D ? 3 : 2;
    switch (meaning) {
    case 'k':
        return (AttributeHome){"kernel", attributes->kernel, 2, NULL};
    case 's':
        return (AttributeHome){"stride", attributes->stride, axes, NULL};
    case 'd':
        return (AttributeHome){"dilation", attributes->dilation, axes, NULL};
    case 'p':
        return (AttributeHome){"padding", attributes->pad, 2 * axes, NULL};
    case 'P':
        return (AttributeHome){"perms", attributes->perms, input->shape.rank, NULL};
    case 'r':
        return (AttributeHome){.flag = &attributes->round};
    case '3':
        return (AttributeHome){.flag = &attributes->scale32};
    case 'c':
        return (AttributeHome){.flag = &attributes->per_channel};
    case 'i':
        return (AttributeHome){.flag = &attributes->input_unsigned};
    case 'o':
        return (AttributeHome){.flag = &attributes->output_unsigned};
    default:
        return (AttributeHome){0};
    }
}

// A bound is stored as the bytes of one element.
static bool read_bound(FlatField bytes, const Tensor *input, int32_t *bound, Error *error) {
    int64_t element = 0;
    if (bytes.count < (uint32_t)type_bytes(input->type))
        return FAIL(error, "it lacks a bound");
    memcpy(&element, bytes.data, (size_t)type_bytes(input->type));
    *bound = (int32_t)integer_load(&element, input->type, 0);
    return true;
}

static bool read_choice(int64_t value, int off, int on, bool *flag, const char *choices, Error *error) {
    *flag = value == on;
    return value == off || value == on || FAIL(error, "its mode is number %d, and must be %s", (int)value, choices);
}

static bool read_attribute(char meaning, const FlatRecord *record, int field, const Tensor *input,
                           TosaAttributes *attributes, Error *error) {
    if (meaning == 'l' || meaning == 'g')
        return read_bound(flat_vector(record, field), input, meaning == 'l' ? &attributes->min : &attributes->max,
                          error);
    int64_t value = flat_integer(record, field, 0);
    if (meaning == 'm')
        return read_choice(value, MODE_NEAREST, MODE_BILINEAR, &attributes->is_bilinear, "NEAREST or BILINEAR", error);
    if (meaning == 'R' && value != INEXACT_ROUND) // which allows rounding once
        return read_choice(value, SINGLE_ROUND, DOUBLE_ROUND, &attributes->double_round, "one of TOSA's roundings",
                           error);
    if (meaning == 'a')
        attributes->axis = (int32_t)value;
    return true;
}

bool tosa_read_attributes(OpCode code, const FlatRecord *record, const Tensor *input, TosaAttributes *attributes,
                          Error *error) {
    const char *meanings = attribute_meanings[code - TOSA_UNKNOWN];
    for (int field = 0; meanings && meanings[field]; field++) {
        AttributeHome home = home_of(meanings[field], code, input, attributes);
        FlatField vector = flat_vector(record, field);
        if (home.flag)
            *home.flag = flat_integer(record, field, 0);
        else if (home.numbers && (int64_t)vector.count != home.count)
            return FAIL(error, "its %s has %u values, and must have %d", home.name, vector.count, home.count);
        else if (home.numbers)
            memcpy(home.numbers, vector.data, (size_t)home.count * sizeof *home.numbers);
        else if (!read_attribute(meanings[field], record, field, input, attributes, error))
            return false;
    }
    return true;
}

static int64_t number_for(char meaning, OpCode code, const Tensor *input, const TosaAttributes *attributes) {
    switch (meaning) {
    case 'a':
        return attributes->axis;
    case 'm':
        return attributes->is_bilinear ? MODE_BILINEAR : MODE_NEAREST;
    case 'R':
        return attributes->double_round ? DOUBLE_ROUND : SINGLE_ROUND;
    case 'A':
        return input->type == TYPE_INT16 && code != TOSA_AVG_POOL2D ? DTYPE_INT48 : DTYPE_INT32;
    default:
        return meaning == 'n' ? NAN_PROPAGATE : 0;
    }
}

FlatRecord tosa_write_attributes(Arena *arena, OpCode code, const Tensor *input, const TosaAttributes *attributes) {
    FlatRecord record = flat_record(arena, tosa_attribute_layout(code), NULL);
    TosaAttributes *own = arena_copy(arena, attributes, sizeof *own);
    const char *meanings = attribute_meanings[code - TOSA_UNKNOWN];
    for (int field = 0; meanings && meanings[field]; field++) {
        char meaning = meanings[field];
        AttributeHome home = home_of(meaning, code, input, own);
        if (home.numbers)
            flat_set_vector(&record, field, home.numbers, (size_t)home.count);
        else if (meaning == 'l' || meaning == 'g')
            flat_set_vector(&record, field, meaning == 'l' ? &own->min : &own->max, sizeof own->min);
        else
            flat_set_integer(&record, field, home.flag ? *home.flag : number_for(meaning, code, input, own), 0);
    }
    return record;
}
