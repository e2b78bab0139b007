// Lifts elementwise operations.
#include "compiler/prove/lift/operations.h"

#include "sim/datapath/task.h"

typedef enum { BOTH_VARY, FIRST_VARIES, SECOND_VARIES } VaryingOperands;

// The operation on stored values, up to its table.
typedef struct {
    const Operation *operation;
    OutputStage stage;
    int64_t constant; // the operand that does not vary
    int64_t varying;  // a VaryingOperands
} Elementwise;

typedef struct {
    const LiftedOperation *lifted;
    const Operation *operation, *unscaled; // copies that last; the second does not scale its result
    Mapping *both, *of_bytes, *finish;
    NumberTable with_constant; // mappings, by the constant and which operand it is
} ElementwiseWork;

static int64_t unstaged_at(const void *parameters, int64_t a, int64_t b) {
    const Elementwise *function = parameters;
    const Operation *operation = function->operation;
    int64_t first = function->varying == SECOND_VARIES ? function->constant : a;
    int64_t second = function->varying == BOTH_VARY ? b : function->varying == FIRST_VARIES ? function->constant : a;
    return elementwise_value(operation, first - operation->ifm.zero_point,
                             is_binary(operation->kind) ? second - operation->ifm2.zero_point : 0);
}

static int32_t elementwise_at(const void *parameters, int64_t a, int64_t b) {
    return stage_value(&((const Elementwise *)parameters)->stage, unstaged_at(parameters, a, b));
}

// Without its addresses, so that the stripes of one operator share their mappings.
static const Operation *lasting_copy(const LiftedOperation *lifted, bool scales) {
    Operation copy;
    memcpy(&copy, lifted->operation, sizeof copy);
    FeatureMap *maps[] = {&copy.ifm, &copy.ifm2, &copy.ofm};
    for (int i = 0; i < COUNT_OF(maps); i++)
        *maps[i] = (FeatureMap){.element_bytes = maps[i]->element_bytes,
                                .is_signed = maps[i]->is_signed,
                                .zero_point = maps[i]->zero_point};
    copy.first_word = copy.end_word = copy.blockdep = 0;
    copy.arithmetic.global_scale &= scales;
    copy.arithmetic.double_shift = scales ? copy.arithmetic.double_shift : 0;
    void **kept = lifter_slot(lifted->lifter, &copy, sizeof copy);
    return *kept = *kept ? *kept : arena_copy(lifted->terms->arena, &copy, sizeof copy);
}

static ValueRange operand_type(const Operation *operation, bool second) {
    const FeatureMap *map = second ? &operation->ifm2 : &operation->ifm;
    return type_range(map->element_bytes, map->is_signed);
}

// Whether each operand is only multiplied by a whole number. With `by_one`, that it stays as it is.
static bool has_linear_operands(const Operation *operation, bool by_one) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    Scale a = arithmetic->a_scale, b = arithmetic->b_scale;
    uint32_t most = by_one ? 1 : INT32_MAX;
    if (arithmetic->operand_scaling == SCALE_EACH)
        return scale_is_whole(a, arithmetic->operand_rounding, arithmetic->a_double_shift) &&
               scale_is_whole(b, arithmetic->b_rounding, arithmetic->b_double_shift) && a.multiplier && b.multiplier &&
               a.multiplier >> a.shift <= most && b.multiplier >> b.shift <= most;
    return (operation->kind != OPERATION_ADD && operation->kind != OPERATION_SUB) ||
           operation->ifm.element_bytes == 4 || (arithmetic->operand_scaling == SCALE_BOTH_16 && !by_one);
}

// Sets what is known of the shape of a function of one operand.
static void describe_shape(const Operation *operation, VaryingOperands varying, int64_t constant, Mapping *mapping) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    ValueRange type = operand_type(operation, varying == SECOND_VARIES);
    bool is_shifted = (varying == FIRST_VARIES) != arithmetic->swap_operands;
    int64_t amount = constant - (varying == FIRST_VARIES ? operation->ifm2 : operation->ifm).zero_point;
    mapping->is_linear = has_linear_operands(operation, false) &&
                         scale_is_whole(global_scale_of(operation), arithmetic->rounding, arithmetic->double_shift);
    switch (operation->kind) {
    case OPERATION_ADD:
    case OPERATION_SUB:
    case OPERATION_MIN:
    case OPERATION_MAX:
        mapping->monotone = type;
        break;
    case OPERATION_MUL: // scaled operands could overflow 64 bits
        mapping->monotone = has_linear_operands(operation, true) ? type : NO_VALUES;
        break;
    case OPERATION_SHR:
        mapping->is_linear &= amount == 0 && arithmetic->double_shift == 0;
        mapping->monotone = is_shifted ? type : NO_VALUES;
        break;
    case OPERATION_SHL: // until it wraps
        if (is_shifted && operation->ifm.element_bytes == 4 && has_linear_operands(operation, true))
            mapping->monotone = (ValueRange){type.min >> (amount & 31), type.max >> (amount & 31)};
        break;
    default:
        break;
    }
}

static Quantity combined_formula(Algebra *algebra, const Operation *operation, Quantity a, Quantity b) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    switch (operation->kind) {
    case OPERATION_ADD:
    case OPERATION_SUB:
        return quantity_sum(algebra, a, b, operation->kind == OPERATION_ADD ? 1 : -1);
    case OPERATION_MUL:
        return quantity_product(algebra, a, b);
    case OPERATION_MIN:
    case OPERATION_MAX: {
        int64_t limit = quantity_value(algebra, quantity_is_constant(a) ? a : b);
        return quantity_clamp(algebra, quantity_is_constant(a) ? b : a,
                              operation->kind == OPERATION_MIN ? (ValueRange){INT64_MIN, limit}
                                                               : (ValueRange){limit, INT64_MAX});
    }
    case OPERATION_CLZ:
        return quantity_constant(algebra, quantity_leading_zeros(algebra, a));
    case OPERATION_SHR:
        return scale_formula(algebra, a, (Scale){1, (uint8_t)(quantity_value(algebra, b) & 63)}, arithmetic->rounding,
                             arithmetic->double_shift);
    case OPERATION_SHL:
        a = quantity_line(algebra, a, INT64_C(1) << (quantity_value(algebra, b) & 31), 0);
        return quantity_within(algebra, a, type_range(4, true));
    default:
        return quantity_undecided(algebra);
    }
}

// For operands that each have a full scale, or none.
static Quantity elementwise_formula(Algebra *algebra, const void *parameters, Quantity a, Quantity b) {
    const Elementwise *function = parameters;
    const Operation *operation = function->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    Quantity constant = quantity_constant(algebra, function->constant);
    Quantity first = function->varying == SECOND_VARIES ? constant : a;
    Quantity second = function->varying == BOTH_VARY ? b : function->varying == FIRST_VARIES ? constant : a;
    first = quantity_line(algebra, first, 1, -operation->ifm.zero_point);
    second = is_binary(operation->kind) ? quantity_line(algebra, second, 1, -operation->ifm2.zero_point)
                                        : quantity_constant(algebra, 0);
    a = arithmetic->swap_operands ? second : first;
    b = arithmetic->swap_operands ? first : second;
    if (arithmetic->operand_scaling == SCALE_EACH) {
        a = scale_formula(algebra, a, arithmetic->a_scale, arithmetic->operand_rounding, arithmetic->a_double_shift);
        b = scale_formula(algebra, b, arithmetic->b_scale, arithmetic->b_rounding, arithmetic->b_double_shift);
        a = quantity_within(algebra, a, type_range(4, true)), b = quantity_within(algebra, b, type_range(4, true));
    }
    Quantity result = combined_formula(algebra, operation, a, b);
    result = scale_formula(algebra, result, global_scale_of(operation), arithmetic->rounding, arithmetic->double_shift);
    return stage_formula(algebra, &function->stage, result);
}

static Mapping *mapping_for(const ElementwiseWork *work, VaryingOperands varying, int64_t constant) {
    Elementwise function = {work->operation, work->lifted->stage, constant, varying};
    Mapping mapping = {elementwise_at, &function, .defined = ALL_VALUES, .monotone = NO_VALUES};
    if (work->operation->arithmetic.operand_scaling == SCALE_EACH || has_linear_operands(work->operation, true))
        mapping.formula = elementwise_formula;
    if (varying != BOTH_VARY)
        describe_shape(work->operation, varying, constant, &mapping);
    return staged_mapping(work->lifted, mapping, sizeof function, unstaged_at);
}

static int32_t stored_at(const void *parameters, int64_t a, int64_t b) {
    const FeatureMap *ofm = &((const Elementwise *)parameters)->operation->ofm;
    int64_t value = elementwise_at(parameters, a, b);
    return (int32_t)load_element((const uint8_t *)&value, ofm->element_bytes, ofm->is_signed);
}

// The cases of a pair can be listed only by a narrow result, so this one drops the bits that the OFM would.
static Mapping *stored_mapping(const ElementwiseWork *work) {
    const FeatureMap *ofm = &work->operation->ofm;
    Mapping mapping = {stored_at, work->both->parameters, type_range(ofm->element_bytes, ofm->is_signed), ALL_VALUES,
                       .monotone = NO_VALUES};
    return mapping_of(&work->lifted->terms->outlines, mapping, sizeof(Elementwise));
}

static Term with_constant(ElementwiseWork *work, VaryingOperands varying, Term term, int64_t constant) {
    Terms *terms = work->lifted->terms;
    uint32_t *slot = number_slot(work->lifted->scratch, &work->with_constant, 4 * (uint64_t)constant + varying);
    if (!*slot)
        *slot = mapping_for(work, varying, constant)->number + 1;
    return term_apply(terms, terms->outlines.mappings.items[*slot - 1], term);
}

typedef struct {
    const Operation *unscaled;
    int64_t is_second;
} OperandShare;

// What one operand adds to an ADD or a SUB, which is the unscaled result with the other at zero.
static int64_t share_of(const OperandShare *share, int64_t centred) {
    return elementwise_value(share->unscaled, share->is_second ? 0 : centred, share->is_second ? centred : 0);
}

static int32_t share_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const OperandShare *share = parameters;
    return saturate32(
        share_of(share, a - (share->is_second ? share->unscaled->ifm2 : share->unscaled->ifm).zero_point));
}

static Term sum_of_shares(const ElementwiseWork *work, Term a, Term b) {
    Terms *terms = work->lifted->terms;
    const Operation *operation = work->operation;
    Addend addends[] = {{a, 1}, {b, 1}};
    int64_t constant = 0;
    for (int i = 0; i < COUNT_OF(addends); i++) {
        OperandShare share = {work->unscaled, i};
        ValueRange type = operand_type(operation, i);
        if (has_linear_operands(operation, false)) {
            addends[i].weight = (int32_t)share_of(&share, 1);
            constant -= (int64_t)addends[i].weight * (i ? operation->ifm2 : operation->ifm).zero_point;
            continue;
        }
        int32_t ends[] = {share_at(&share, type.min, 0), share_at(&share, type.max, 0)};
        if (min64(ends[0], ends[1]) == INT32_MIN || max64(ends[0], ends[1]) == INT32_MAX)
            return term_binary(terms, work->both, a, b);
        Mapping mapping = {share_at, &share, type_range(4, true), ALL_VALUES, .monotone = type};
        addends[i].term = term_apply(terms, mapping_of(&terms->outlines, mapping, sizeof share), addends[i].term);
    }
    return term_sum(terms, work->finish, addends, COUNT_OF(addends), constant);
}

static Term extreme_of(const ElementwiseWork *work, Term a, Term b) {
    Terms *terms = work->lifted->terms;
    const Operation *operation = work->operation;
    Term centred[] = {term_apply(terms, mapping_line(&terms->outlines, 1, -operation->ifm.zero_point), a),
                      term_apply(terms, mapping_line(&terms->outlines, 1, -operation->ifm2.zero_point), b)};
    return term_apply(terms, work->finish,
                      (operation->kind == OPERATION_MAX ? term_maximum : term_minimum)(terms, centred, 2));
}

static Term of_two_terms(ElementwiseWork *work, Term a, Term b) {
    Terms *terms = work->lifted->terms;
    const Operation *operation = work->operation;
    if (term_is_constant(terms, b))
        return with_constant(work, FIRST_VARIES, a, term_range(terms, b).min);
    if (term_is_constant(terms, a))
        return with_constant(work, SECOND_VARIES, b, term_range(terms, a).min);
    Term combined = term_combine(terms, work->both, a, b);
    if (combined)
        return combined;
    bool is_unscaled = has_linear_operands(operation, true);
    if (is_unscaled && (operation->kind == OPERATION_MIN || operation->kind == OPERATION_MAX))
        return extreme_of(work, a, b);
    // Whole products are on their way to a sum, where they must be polynomials.
    bool is_whole_product =
        is_unscaled && operation->kind == OPERATION_MUL && operation->ofm.element_bytes == 2 && work->finish->is_linear;
    if (operation->ifm.element_bytes == 1 && operation->ifm2.element_bytes == 1 && operation->ofm.element_bytes < 4 &&
        !is_whole_product)
        return term_pair(terms, work->of_bytes, a, operand_type(operation, false), b, operand_type(operation, true));
    if (operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUB)
        return sum_of_shares(work, a, b);
    if (is_unscaled && operation->kind == OPERATION_MUL)
        return term_products(terms, work->finish, &a, operation->ifm.zero_point, &b, operation->ifm2.zero_point, 1, 0);
    return term_binary(terms, work->both, a, b);
}

static bool is_known_kind(OperationKind kind) {
    switch (kind) {
    case OPERATION_MUL:
    case OPERATION_ADD:
    case OPERATION_SUB:
    case OPERATION_MIN:
    case OPERATION_MAX:
    case OPERATION_LRELU:
    case OPERATION_ABS:
    case OPERATION_CLZ:
    case OPERATION_SHR:
    case OPERATION_SHL:
    case OPERATION_LSR:
    case OPERATION_EQUAL:
    case OPERATION_NOT_EQUAL:
    case OPERATION_GREATER_EQUAL:
    case OPERATION_GREATER:
    case OPERATION_AND:
    case OPERATION_OR:
    case OPERATION_XOR:
    case OPERATION_NOT:
    case OPERATION_AND_NOT:
        return true;
    default:
        return false;
    }
}

// A pixel of an operand that may be broadcast, or NULL for a scalar.
static const Term *operand_pixel(const Term *terms, Extent extent, int64_t y, int64_t x) {
    return terms ? terms + (y % extent.height * extent.width + x % extent.width) * extent.depth : NULL;
}

bool lift_elementwise(LiftedOperation *lifted) {
    const Operation *operation = lifted->operation;
    Extent extent = operation->ofm.extent, first = operation->ifm.extent, second = operation->ifm2.extent;
    if (!is_known_kind(operation->kind) || operation->arithmetic.upscale != UPSCALE_NONE || operation->ofm.is_absent ||
        operation->ofm.element_bytes > 4)
        return false;
    ElementwiseWork work = {lifted, lasting_copy(lifted, true), .unscaled = lasting_copy(lifted, false)};
    work.both = mapping_for(&work, BOTH_VARY, 0);
    work.of_bytes = lifted->stage.wraps && operation->ofm.element_bytes < 4 ? stored_mapping(&work) : work.both;
    work.finish = finishing(lifted, global_scale_of(operation), 0, 0, ALL_VALUES);
    Term scalar = term_constant(lifted->terms, operation->arithmetic.scalar), *result = lifted->results;
    for (int64_t y = 0; y < extent.height; y++)
        for (int64_t x = 0; x < extent.width; x++) {
            const Term *a = operand_pixel(lifted->ifm, first, y, x), *b = operand_pixel(lifted->ifm2, second, y, x);
            for (int32_t c = 0; c < extent.depth; c++)
                *result++ = of_two_terms(&work, a ? a[c % first.depth] : scalar, b ? b[c % second.depth] : scalar);
        }
    return true;
}
