// The way from a result to the stored value, as mappings. It is cut in two, since all before a table is monotone.
#include "compiler/prove/lift/operations.h"

bool scale_is_whole(Scale scale, Rounding rounding, int double_shift) {
    RoundingTerms terms = rounding_terms(rounding, scale.shift, double_shift);
    Product128 one = (Product128)1 << scale.shift, negative = terms.always + terms.if_negative;
    return scale.multiplier % one == 0 && terms.always < one && negative >= 0 && negative < one;
}

int32_t stage_value(const OutputStage *stage, int64_t result) {
    return stage->wraps ? (int32_t)(uint32_t)add_wrapping(result, stage->offset)
                        : output_value(stage, saturate32(result));
}

Quantity stage_formula(Algebra *algebra, const OutputStage *stage, Quantity result) {
    if (stage->wraps)
        return quantity_within(algebra, quantity_line(algebra, result, 1, stage->offset), type_range(4, true));
    if (stage->kind != OUTPUT_CLAMP)
        return quantity_undecided(algebra);
    result = quantity_clamp(algebra, result, (ValueRange){stage->low, stage->high});
    return quantity_within(algebra, quantity_line(algebra, result, 1, stage->offset), type_range(4, true));
}

Quantity scale_formula(Algebra *algebra, Quantity value, Scale scale, Rounding rounding, int double_shift) {
    RoundingTerms terms = rounding_terms(rounding, scale.shift, double_shift);
    bool is_whole = scale_is_whole(scale, rounding, double_shift);
    if (!is_whole && terms.if_negative && quantity_is_negative(algebra, value))
        terms.always += terms.if_negative;
    value = quantity_floor_shift(algebra, quantity_line(algebra, value, scale.multiplier, terms.always), scale.shift);
    return quantity_within(algebra, value, (ValueRange){-(INT64_C(1) << 62), INT64_C(1) << 62});
}

// The part of `range` in which a monotone function stays within 32 bits.
static ValueRange before_wrapping(UnstagedFunction *function, const void *parameters, int32_t offset,
                                  ValueRange range) {
    range = (ValueRange){max64(range.min, -LARGEST_VALUE), min64(range.max, LARGEST_VALUE)};
    bool rises = function(parameters, range.max, 0) >= function(parameters, range.min, 0);
    int64_t edges[2]; // the first operand that is not before that part, and the first that is past it
    for (int edge = 0; edge < 2; edge++) {
        int64_t low = range.min, high = range.max + 1;
        while (low < high) {
            int64_t middle = low + (high - low) / 2, value = function(parameters, middle, 0) + offset;
            bool is_before = rises ? value < INT32_MIN : value > INT32_MAX;
            bool is_past = rises ? value > INT32_MAX : value < INT32_MIN;
            if (edge ? is_past : !is_before)
                high = middle;
            else
                low = middle + 1;
        }
        edges[edge] = low;
    }
    return (ValueRange){edges[0], edges[1] - 1};
}

// A 64-bit OFM keeps the bits that a mapping drops, so there it must not wrap at all.
Mapping *staged_mapping(const LiftedOperation *lifted, Mapping mapping, size_t parameter_bytes,
                        UnstagedFunction *unstaged) {
    const OutputStage *stage = &lifted->stage;
    mapping.results = stage->wraps ? type_range(4, true)
                                   : (ValueRange){min64(stage->low, stage->high) + stage->offset,
                                                  (int64_t)stage->high + stage->offset};
    mapping.is_linear &= stage->kind == OUTPUT_CLAMP;
    if (stage->wraps && mapping.monotone.min <= mapping.monotone.max)
        mapping.monotone = before_wrapping(unstaged, mapping.parameters, stage->offset, mapping.monotone);
    if (stage->wraps && stage->element_bytes > 4)
        mapping.defined = (ValueRange){max64(mapping.defined.min, mapping.monotone.min),
                                       min64(mapping.defined.max, mapping.monotone.max)};
    return mapping_of(&lifted->terms->outlines, mapping, parameter_bytes);
}

typedef struct {
    OutputStage stage;
    int64_t before, divisor;
    uint32_t multiplier;
    int32_t shift, double_shift;
    Rounding rounding;
} Finish;

static int64_t scaled_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const Finish *finish = parameters;
    a += finish->before;
    return scale_in_full(finish->divisor ? padded_average(a, finish->divisor) : a,
                         (Scale){finish->multiplier, (uint8_t)finish->shift}, finish->rounding, finish->double_shift);
}

static int32_t finish_at(const void *parameters, int64_t a, int64_t b) {
    return stage_value(&((const Finish *)parameters)->stage, scaled_at(parameters, a, b));
}

static Quantity finish_formula(Algebra *algebra, const void *parameters, Quantity a, Quantity b) {
    (void)b;
    const Finish *finish = parameters;
    a = scale_formula(algebra, quantity_line(algebra, a, 1, finish->before),
                      (Scale){finish->multiplier, (uint8_t)finish->shift}, finish->rounding, finish->double_shift);
    return finish->divisor ? quantity_undecided(algebra) : stage_formula(algebra, &finish->stage, a);
}

// Every rounding is monotone, and so are the built-in tanh and sigmoid.
Mapping *finishing(const LiftedOperation *lifted, Scale scale, int64_t before, int64_t divisor, ValueRange defined) {
    const Arithmetic *arithmetic = &lifted->operation->arithmetic;
    bool is_whole = !divisor && scale_is_whole(scale, arithmetic->rounding, arithmetic->double_shift);
    bool only_wraps =
        lifted->stage.wraps && is_whole && scale.multiplier >> scale.shift == 1 && !before && !lifted->stage.offset;
    if (only_wraps && lifted->stage.element_bytes > 4)
        return mapping_identity(&lifted->terms->outlines, defined);
    if (only_wraps && range_within(ALL_VALUES, defined))
        return mapping_wrap(&lifted->terms->outlines);
    Finish finish = {lifted->stage,       before, divisor, scale.multiplier, scale.shift, arithmetic->double_shift,
                     arithmetic->rounding};
    Mapping mapping = {finish_at,
                       &finish,
                       .defined = defined,
                       .monotone = ALL_VALUES,
                       .is_linear = is_whole,
                       .formula = finish_formula};
    const OutputStage *stage = &lifted->stage;
    RoundingTerms nudges = rounding_terms(finish.rounding, scale.shift, finish.double_shift);
    if (!divisor && !stage->wraps && stage->kind == OUTPUT_CLAMP && stage->low <= stage->high && scale.shift < 62)
        mapping.ramp = (Ramp){-before,       scale.multiplier, (int64_t)nudges.always, (int64_t)nudges.if_negative,
                              stage->offset, scale.shift};
    return staged_mapping(lifted, mapping, sizeof finish, scaled_at);
}

static int32_t look_up_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    return output_value(parameters, saturate32(a));
}

bool prepare_stage(LiftedOperation *lifted) {
    enum { WIDE_REACH = 1 << 17 }; // beyond this, no table of tanh or sigmoid changes
    OperationLifter *lifter = lifted->lifter;
    const ShadowStore *area = &lifter->shadow->tables;
    uint8_t *tables = arena_alloc(lifted->scratch, (size_t)area->size);
    if (!lifter->curve)
        fill_sigmoid_curve(lifter->curve = NEW_ARRAY(lifted->terms->arena, uint16_t, CURVE_POINTS));
    Error error;
    OutputStage *stage = &lifted->stage;
    if (!prepare_output_stage(lifted->operation, tables, lifter->curve, stage, &error))
        return false;
    OutputStage look_up = *stage;
    size_t size = 512 * sizeof(int32_t);
    switch (stage->kind) {
    case OUTPUT_CLAMP:
        return true;
    case OUTPUT_TANH:
    case OUTPUT_SIGMOID:
        return !stage->wraps;
    case OUTPUT_TABLE:
        size = 256 * (size_t)stage->table_bytes;
        look_up.low = look_up.offset = 0, look_up.high = UINT8_MAX;
        break;
    case OUTPUT_INTERPOLATED_TABLE:
        look_up.low = look_up.offset = 0, look_up.high = UINT16_MAX;
        break;
    case OUTPUT_TANH_TABLE:
    case OUTPUT_SIGMOID_TABLE:
        stage->low = 1 - WIDE_REACH, stage->high = WIDE_REACH - 1, stage->offset = 0;
        break;
    default:
        return false;
    }
    if (stage->table - tables + (int64_t)size > area->size ||
        !shadow_constants(lifter->shadow, area, stage->table - tables, (int64_t)size, tables))
        return false;
    void **kept = lifter_slot(lifter, tables, size);
    look_up.table = *kept = *kept ? *kept : arena_copy(lifted->terms->arena, tables, size);
    Mapping mapping = {look_up_at, &look_up, type_range(4, true), ALL_VALUES, .monotone = NO_VALUES};
    lifted->table = mapping_of(&lifted->terms->outlines, mapping, sizeof look_up);
    stage->kind = OUTPUT_CLAMP, stage->table = NULL;
    return true;
}
