// A function of two bytes may be one operation on one side of a proof, and on the other a few steps in 32 bits. Where
// such steps come back to a narrow type, they are gathered into one function and all its cases are tried.
#include "compiler/prove/terms/terms.h"

enum { MOST_STEPS = 10, LEAVES = 2, NO_SLOT = -1, SIGNED_BYTE = 1, UNSIGNED_BYTE };

// Slots hold the two bytes, and then each step's result.
typedef struct {
    const Mapping *mapping;
    int64_t constant;
    int32_t kind, operands; // a TermKind; how many
    int32_t slots[2], weights[2];
} ByteStep;

typedef struct {
    int32_t count;
    int16_t bytes, is_signed; // of the result
    ByteStep steps[MOST_STEPS];
} ByteProgram;

static int64_t step_operand(const ByteStep *step, int64_t a, int64_t b) {
    if (step->kind == TERM_PRODUCTS)
        return (a - step->weights[0]) * (b - step->weights[1]) + step->constant;
    return step->kind == TERM_BINARY ? a : a * step->weights[0] + b * step->weights[1] + step->constant;
}

static int32_t program_at(const void *parameters, int64_t a, int64_t b) {
    const ByteProgram *program = parameters;
    int64_t slots[LEAVES + MOST_STEPS] = {a, b}, result = a;
    for (int i = 0; i < program->count; i++) {
        const ByteStep *step = &program->steps[i];
        int64_t second = slots[step->slots[1]];
        result = slots[LEAVES + i] =
            mapping_at(step->mapping, step_operand(step, slots[step->slots[0]], second), second);
    }
    return (int32_t)load_element((const uint8_t *)&result, program->bytes, program->is_signed);
}

typedef struct {
    Terms *terms;
    ByteProgram program;
    Term held[LEAVES + MOST_STEPS]; // by each slot
} Gathering;

// Its operands have 32 bits, and what its mapping gets is within what that is defined for.
static bool is_safe(const Terms *terms, const ByteStep *step, const Addend *operands) {
    ValueRange a = term_range(terms, operands[0].term), b = term_range(terms, operands[step->operands - 1].term);
    bool safe = step->mapping && step->mapping->at && range_within(a, type_range(4, true)) &&
                range_within(b, type_range(4, true)) &&
                range_within((ValueRange){step->constant, step->constant}, type_range(6, true));
    for (int i = 0; i < step->operands; i++)
        safe &= range_within((ValueRange){step->weights[i], step->weights[i]},
                             type_range(step->kind == TERM_PRODUCTS ? 2 : 3, true));
    for (int corner = 0; safe && corner < 4; corner++) {
        int64_t value = step_operand(step, corner & 1 ? a.max : a.min, corner & 2 ? b.max : b.min);
        safe = range_within((ValueRange){value, value}, step->mapping->defined);
    }
    return safe;
}

static int gather(Gathering *gathering, Term term, int depth) {
    Terms *terms = gathering->terms;
    ByteProgram *program = &gathering->program;
    for (int slot = 0; slot < LEAVES + program->count; slot++)
        if (gathering->held[slot] == term)
            return slot;
    if (number_find(&terms->widened, term)) {
        int slot = gathering->held[0] ? 1 : 0;
        return gathering->held[slot] ? NO_SLOT : (gathering->held[slot] = term, slot);
    }
    TermKind kind = term_record(terms, term)->kind;
    if (depth == MOST_STEPS ||
        (kind != TERM_APPLY && kind != TERM_BINARY && kind != TERM_SUM && kind != TERM_PRODUCTS) ||
        operand_count(terms, term) > 2)
        return NO_SLOT;
    Addend operands[2];
    TermRecipe recipe = {.operands = {operands, 0, COUNT_OF(operands)}};
    term_recipe(terms->arena, terms, term, &recipe);
    ByteStep step = {recipe.mapping, recipe.constant, kind, .operands = recipe.operands.count};
    for (int i = 0; i < step.operands; i++) {
        step.weights[i] = operands[i].weight;
        if ((step.slots[i] = gather(gathering, operands[i].term, depth + 1)) == NO_SLOT)
            return NO_SLOT;
    }
    if (!step.operands || program->count == MOST_STEPS || !is_safe(terms, &step, operands))
        return NO_SLOT;
    gathering->held[LEAVES + program->count] = term;
    program->steps[program->count] = step;
    return LEAVES + program->count++;
}

void terms_note_widening(Terms *terms, const Term *bytes, int64_t count, bool is_signed) {
    for (int64_t i = 0; i < count; i++)
        if (!term_is_constant(terms, bytes[i]))
            *number_slot(terms->arena, &terms->widened, bytes[i]) = is_signed ? SIGNED_BYTE : UNSIGNED_BYTE;
}

Term term_narrowed(Terms *terms, Term term, int bytes, bool is_signed) {
    Gathering gathering = {terms, .program = {.bytes = (int16_t)bytes, .is_signed = is_signed}};
    if (gather(&gathering, term, 0) == NO_SLOT || !gathering.held[1] ||
        term_record(terms, gathering.held[0])->base == term_record(terms, gathering.held[1])->base)
        return term;
    Mapping mapping = {program_at, &gathering.program, type_range(bytes, is_signed), ALL_VALUES, .monotone = NO_VALUES};
    size_t size = offsetof(ByteProgram, steps) + (size_t)gathering.program.count * sizeof(ByteStep);
    ValueRange types[LEAVES];
    for (int i = 0; i < LEAVES; i++)
        types[i] = type_range(1, number_find(&terms->widened, gathering.held[i]) == SIGNED_BYTE);
    return term_pair(terms, mapping_of(&terms->outlines, mapping, size), gathering.held[0], types[0], gathering.held[1],
                     types[1]);
}
