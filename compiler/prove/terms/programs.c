#include "compiler/prove/terms/programs.h"

#include "compiler/prove/terms/algebra.h"

#include <stdlib.h>

enum { MOST_STEPS = 64, NO_SLOT = -1 };

// Slots hold the leaves, and then each step's result.
typedef struct {
    Mapping *mapping;
    int64_t constant;
    int32_t kind, operands; // a TermKind; how many
    int32_t slots[2], weights[2];
} ProgramStep;

typedef struct {
    int32_t count;
    int16_t bytes, is_signed; // of the result
    ProgramStep steps[MOST_STEPS];
} StepList;

static int64_t step_operand(const ProgramStep *step, int64_t a, int64_t b) {
    if (step->kind == TERM_PRODUCTS)
        return (a - step->weights[0]) * (b - step->weights[1]) + step->constant;
    if (step->kind == TERM_MAXIMUM)
        return step->constant ? min64(a, b) : max64(a, b);
    return step->kind == TERM_BINARY ? a : a * step->weights[0] + b * step->weights[1] + step->constant;
}

static int32_t program_at(const void *parameters, int64_t a, int64_t b) {
    const StepList *list = parameters;
    int64_t slots[PROGRAM_LEAVES + MOST_STEPS], result = a;
    slots[0] = a, slots[1] = b;
    for (int i = 0; i < list->count; i++) {
        const ProgramStep *step = &list->steps[i];
        int64_t second = slots[step->slots[1]];
        result = slots[PROGRAM_LEAVES + i] =
            mapping_at(step->mapping, step_operand(step, slots[step->slots[0]], second), second);
    }
    return (int32_t)load_element((const uint8_t *)&result, list->bytes, list->is_signed);
}

static Quantity operand_formula(Algebra *algebra, const ProgramStep *step, Quantity a, Quantity b) {
    switch (step->kind) {
    case TERM_PRODUCTS:
        a = quantity_product(algebra, quantity_line(algebra, a, 1, -(WideSum)step->weights[0]),
                             quantity_line(algebra, b, 1, -(WideSum)step->weights[1]));
        return quantity_line(algebra, a, 1, step->constant);
    case TERM_MAXIMUM:
        return quantity_undecided(algebra);
    case TERM_BINARY:
        return a;
    default:
        a = quantity_line(algebra, a, step->weights[0], step->constant);
        return step->weights[1] ? quantity_sum(algebra, a, b, step->weights[1]) : a;
    }
}

static Quantity program_formula(Algebra *algebra, const void *parameters, Quantity a, Quantity b) {
    const StepList *list = parameters;
    Quantity slots[PROGRAM_LEAVES + MOST_STEPS] = {a, b}, result = a;
    for (int i = 0; i < list->count && !algebra->is_undecided; i++) {
        const ProgramStep *step = &list->steps[i];
        Quantity second = slots[step->slots[1]];
        result = slots[PROGRAM_LEAVES + i] =
            quantity_mapped(algebra, step->mapping, operand_formula(algebra, step, slots[step->slots[0]], second),
                            step->kind == TERM_BINARY ? second : NULL);
    }
    return quantity_within(algebra, result, type_range(list->bytes, list->is_signed));
}

typedef struct {
    Terms *terms;
    const NumberTable *leaves;
    int most_steps;
    StepList list;
    Term held[PROGRAM_LEAVES + MOST_STEPS]; // by each slot
} Gathering;

// Its operands have 32 bits, and what its mapping gets is within what that is defined for.
static bool is_safe(const Terms *terms, const ProgramStep *step, const Addend *operands) {
    ValueRange a = term_range(terms, operands[0].term), b = term_range(terms, operands[step->operands - 1].term);
    bool safe = range_within(a, type_range(4, true)) && range_within(b, type_range(4, true)) &&
                range_within((ValueRange){step->constant, step->constant}, type_range(6, true));
    for (int i = 0; i < step->operands; i++)
        safe &= llabs(step->weights[i]) <= (step->kind == TERM_PRODUCTS ? 1 << 16 : 1 << 30);
    for (int corner = 0; safe && corner < 4; corner++) {
        int64_t value = step_operand(step, corner & 1 ? a.max : a.min, corner & 2 ? b.max : b.min);
        safe = range_within((ValueRange){value, value}, step->mapping->defined);
    }
    return safe;
}

// False unless the term has one or two operands that vary. A sum's others go into its constant.
static bool read_step(Terms *terms, Term term, ProgramStep *step, Addend operands[2]) {
    enum { MOST_LOOKED_AT = 16 };
    const TermRecord *record = term_record(terms, term);
    if (record->kind == TERM_FREE || record->kind == TERM_RESULT || record->kind == TERM_PLACE ||
        operand_count(terms, term) > MOST_LOOKED_AT)
        return false;
    Addend all[MOST_LOOKED_AT];
    TermRecipe recipe = {.operands = {all, 0, COUNT_OF(all)}};
    term_recipe(terms->arena, terms, term, &recipe);
    bool is_sum = recipe.kind == TERM_SUM || recipe.kind == TERM_LAYER;
    Mapping *mapping = recipe.mapping ? terms->outlines.mappings.items[recipe.mapping->number]
                                      : mapping_identity(&terms->outlines, ALL_VALUES);
    *step = (ProgramStep){mapping, recipe.constant, .kind = is_sum ? TERM_SUM : recipe.kind};
    FOR_EACH (operand, &recipe.operands) {
        ValueRange range = term_range(terms, operand->term);
        if (is_sum && range.min == range.max) {
            if (__builtin_mul_overflow(range.min, operand->weight, &range.min) ||
                __builtin_add_overflow(step->constant, range.min, &step->constant))
                return false;
            continue;
        }
        if (step->operands == 2)
            return false;
        step->weights[step->operands] = operand->weight;
        operands[step->operands++] = *operand;
    }
    return step->operands && is_safe(terms, step, operands);
}

static int leaf_slot(Gathering *gathering, Term term, Residue print) {
    for (int slot = 0; slot < PROGRAM_LEAVES; slot++) {
        Term *held = &gathering->held[slot];
        if (!*held || term_fingerprint(gathering->terms, *held) == print)
            return *held = term, slot;
    }
    return NO_SLOT;
}

static int gather(Gathering *gathering, Term term, int depth) {
    StepList *list = &gathering->list;
    for (int slot = PROGRAM_LEAVES + list->count - 1; slot >= 0; slot--)
        if (gathering->held[slot] == term)
            return slot;
    Residue print = term_fingerprint(gathering->terms, term);
    if (depth && number_find(gathering->leaves, print))
        return leaf_slot(gathering, term, print);
    ProgramStep step;
    Addend operands[2] = {0};
    if (depth == gathering->most_steps || !read_step(gathering->terms, term, &step, operands))
        return NO_SLOT;
    for (int i = 0; i < step.operands; i++)
        if ((step.slots[i] = gather(gathering, operands[i].term, depth + 1)) == NO_SLOT)
            return NO_SLOT;
    if (list->count == gathering->most_steps)
        return NO_SLOT;
    gathering->held[PROGRAM_LEAVES + list->count] = term;
    list->steps[list->count] = step;
    return PROGRAM_LEAVES + list->count++;
}

bool gather_program(Terms *terms, Term term, const NumberTable *leaves, int most_steps, int bytes, bool is_signed,
                    TermProgram *program) {
    Gathering gathering; // most of it is never used, and this is called for every element
    gathering.terms = terms, gathering.leaves = leaves, gathering.most_steps = (int)min64(most_steps, MOST_STEPS);
    gathering.held[0] = gathering.held[1] = NO_TERM;
    StepList *list = &gathering.list;
    list->count = 0, list->bytes = (int16_t)bytes, list->is_signed = is_signed;
    if (gather(&gathering, term, 0) == NO_SLOT || !gathering.held[1])
        return false;
    Mapping mapping = {program_at, list,      type_range(bytes, is_signed),
                       ALL_VALUES, NO_VALUES, .formula = program_formula};
    size_t size = offsetof(StepList, steps) + (size_t)list->count * sizeof(ProgramStep);
    *program = (TermProgram){mapping_of(&terms->outlines, mapping, size), {gathering.held[0], gathering.held[1]}};
    return true;
}
