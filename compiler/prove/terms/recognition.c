// One side of a proof may do in many steps what the other does in one, or in other steps. Where those come back to a
// narrow type they are gathered into one function of two terms, which is then compared as a whole.
#include "compiler/prove/terms/programs.h"

enum { MOST_PAIR_STEPS = 24, MOST_FORMULA_STEPS = 64, SIGNED_BYTE = 1, UNSIGNED_BYTE };

static void note_byte(Terms *terms, NumberTable *table, Term term, bool is_signed) {
    if (!term_is_constant(terms, term))
        *number_slot(terms->arena, table, term_fingerprint(terms, term)) = is_signed ? SIGNED_BYTE : UNSIGNED_BYTE;
}

static uint64_t key_of_both(const Terms *terms, const Term leaves[PROGRAM_LEAVES]) {
    return field_mix(term_fingerprint(terms, leaves[0]), 0) + field_mix(term_fingerprint(terms, leaves[1]), 0);
}

static bool gather_pair(Terms *terms, Term term, const NumberTable *leaves, int bytes, bool is_signed,
                        TermProgram *program) {
    return gather_program(terms, term, leaves, MOST_PAIR_STEPS, bytes, is_signed, program) &&
           term_record(terms, program->leaves[0])->base != term_record(terms, program->leaves[1])->base;
}

static Term pair_of(Terms *terms, const TermProgram *program, const NumberTable *leaves) {
    ValueRange types[PROGRAM_LEAVES];
    for (int i = 0; i < PROGRAM_LEAVES; i++)
        types[i] = type_range(1, number_find(leaves, term_fingerprint(terms, program->leaves[i])) == SIGNED_BYTE);
    return term_pair(terms, program->mapping, program->leaves[0], types[0], program->leaves[1], types[1]);
}

void terms_note_widening(Terms *terms, const Term *bytes, int64_t count, bool is_signed) {
    for (int64_t i = 0; i < count; i++)
        note_byte(terms, &terms->patterns.widened, bytes[i], is_signed);
}

Term term_narrowed(Terms *terms, Term term, int bytes, bool is_signed) {
    TermProgram program;
    return gather_pair(terms, term, &terms->patterns.widened, bytes, is_signed, &program)
               ? pair_of(terms, &program, &terms->patterns.widened)
               : term;
}

// Most networks have pairs, and few have steps to recognise as one, so this waits until it is needed. It leaves out
// those that the compiled model has made by then.
static void index_pairs(Terms *terms) {
    SourcePatterns *patterns = &terms->patterns;
    for (; patterns->indexed < patterns->pairs.count; patterns->indexed++) {
        Term pair = patterns->pairs.items[patterns->indexed];
        if (patterns->is_twin && patterns->is_twin[pair])
            continue;
        const Term *operands = unweighted_operands(terms, pair);
        for (int i = 0; i < PROGRAM_LEAVES; i++)
            note_byte(terms, &patterns->paired, operands[i], term_outline(terms, pair)->pair->is_signed[i]);
        *number_slot(terms->arena, &patterns->pair_keys, key_of_both(terms, operands)) = 1;
    }
}

// Whether the term is a function of a step that joins two others, and is no pair yet.
static bool may_be_pair(const Terms *terms, Term term) {
    if (term_is_constant(terms, term))
        return false;
    while (term_record(terms, term)->kind == TERM_APPLY)
        term = unweighted_operands(terms, term)[0];
    TermKind kind = term_record(terms, term)->kind;
    if (kind == TERM_BINARY && term_outline(terms, term)->pair) { // unless it joins two pairs of the same bytes
        const Term *operands = unweighted_operands(terms, term);
        Residue base = term_record(terms, operands[0])->base;
        return base == term_record(terms, operands[1])->base && base != term_record(terms, term)->base;
    }
    return !term_outline(terms, term)->pair && operand_count(terms, term) && operand_count(terms, term) <= 2;
}

Term term_as_pair(Terms *terms, Term term, int bytes, bool is_signed) {
    SourcePatterns *patterns = &terms->patterns;
    if (!patterns->pairs.count || !may_be_pair(terms, term))
        return term;
    index_pairs(terms);
    TermProgram program;
    return gather_pair(terms, term, &patterns->paired, bytes, is_signed, &program) &&
                   number_find(&patterns->pair_keys, key_of_both(terms, program.leaves))
               ? pair_of(terms, &program, &patterns->paired)
               : term;
}

void terms_note_formula(Terms *terms, const FormulaModel *model, Term a, Term b, Term result) {
    SourcePatterns *patterns = &terms->patterns;
    if (term_is_constant(terms, a) || term_is_constant(terms, b))
        return;
    const Term leaves[] = {a, b};
    for (int i = 0; i < PROGRAM_LEAVES; i++)
        *number_slot(terms->arena, &patterns->formula_leaves, term_fingerprint(terms, leaves[i])) = 1;
    PUSH(terms->arena, &patterns->formulas, (FormulaUse){model, a, result});
    *number_slot(terms->arena, &patterns->formula_keys, key_of_both(terms, leaves)) =
        (uint32_t)patterns->formulas.count;
    terms->bytes_left -= 128;
}

// The line that leads from the model's result to the program's, or NULL. Every row asks the same.
static Mapping *line_between(Terms *terms, const FormulaModel *model, Mapping *program, bool swapped) {
    enum { MOST_REFUTED = 16 };
    SourcePatterns *patterns = &terms->patterns;
    const uintptr_t key[] = {(uintptr_t)model, program->number, swapped};
    int *line = map_slot(terms->arena, &patterns->decided, (Bytes){(const uint8_t *)key, sizeof key});
    int64_t offset;
    if (*line < 0) {
        bool agrees =
            patterns->refuted < MOST_REFUTED && differs_by_constant(&terms->outlines, model, program, swapped, &offset);
        patterns->refuted += !agrees;
        *line = agrees ? (int)mapping_line(&terms->outlines, 1, offset)->number + 1 : 0;
    }
    return *line ? terms->outlines.mappings.items[*line - 1] : NULL;
}

Term term_as_formula(Terms *terms, Term term, int bytes, bool is_signed) {
    SourcePatterns *patterns = &terms->patterns;
    TermProgram program;
    if (!patterns->formulas.count || !range_within(term_range(terms, term), type_range(bytes, is_signed)) ||
        !gather_program(terms, term, &patterns->formula_leaves, MOST_FORMULA_STEPS, bytes, is_signed, &program))
        return term;
    uint32_t found = number_find(&patterns->formula_keys, key_of_both(terms, program.leaves));
    if (!found)
        return term;
    FormulaUse use = patterns->formulas.items[found - 1];
    bool swapped = term_fingerprint(terms, use.first) != term_fingerprint(terms, program.leaves[0]);
    Mapping *line = line_between(terms, use.model, program.mapping, swapped);
    return line ? term_restated(terms, term, form_apply(terms, line, term_form(terms, use.result))) : term;
}
