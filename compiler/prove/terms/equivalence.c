// Decides whether two functions of two integers are the same, where the second integer has too many values to try. Its
// range is halved until, on each piece, the two come to the same polynomial. Where a piece is down to one value and
// they still do not, every value of the first integer is tried.
#include "compiler/prove/terms/algebra.h"
#include "compiler/prove/terms/programs.h"

enum { MOST_PIECES = 1 << 15, MOST_CASES = 1 << 19 };

typedef struct {
    Outlines *store;
    const FormulaModel *model;
    Mapping *program;
    bool swapped;
    int64_t offset;
    int64_t pieces_left, cases_left;
    Random random;
} FormulaComparison;

static int64_t difference_at(const FormulaComparison *comparison, int64_t a, int64_t b) {
    return mapping_at(comparison->program, comparison->swapped ? b : a, comparison->swapped ? a : b) -
           mapping_at(comparison->model->mapping, a, b);
}

static int64_t first_value(const FormulaModel *model, int64_t index) {
    return model->values ? model->values[index] : model->first.min + index;
}

static int64_t first_count(const FormulaModel *model) {
    return model->values ? model->value_count : model->first.max - model->first.min + 1;
}

static bool have_one_form(const FormulaComparison *comparison, ValueRange piece, int64_t a_sample, int64_t b_sample) {
    Arena arena = {0};
    Algebra algebra = {&arena, .outlines = comparison->store};
    Quantity a = quantity_variable(&algebra, comparison->model->first, a_sample, false);
    Quantity b = quantity_variable(&algebra, piece, b_sample, true);
    Quantity expected = quantity_mapped(&algebra, comparison->model->mapping, a, b);
    Quantity actual =
        quantity_mapped(&algebra, comparison->program, comparison->swapped ? b : a, comparison->swapped ? a : b);
    int64_t difference = quantity_value(&algebra, quantity_sum(&algebra, actual, expected, -1));
    arena_free(&arena);
    return !algebra.is_undecided && difference == comparison->offset;
}

static bool agree_on_all_cases(FormulaComparison *comparison, int64_t b) {
    int64_t count = first_count(comparison->model);
    bool agree = (comparison->cases_left -= count) >= 0;
    for (int64_t i = 0; agree && i < count; i++)
        agree = difference_at(comparison, first_value(comparison->model, i), b) == comparison->offset;
    return agree;
}

static bool agree_on(FormulaComparison *comparison, ValueRange piece) {
    int64_t a =
        first_value(comparison->model, random_between(&comparison->random, 0, first_count(comparison->model) - 1));
    int64_t b = random_between(&comparison->random, piece.min, piece.max);
    if (--comparison->pieces_left < 0 || difference_at(comparison, a, b) != comparison->offset)
        return false;
    if (have_one_form(comparison, piece, a, b))
        return true;
    if (piece.min == piece.max)
        return agree_on_all_cases(comparison, b);
    // Fixed-point code changes its ways at powers of two, so the cut is at the roundest number.
    int bit = 63 - __builtin_clzll((uint64_t)(piece.min ^ piece.max));
    int64_t middle = piece.max >> bit << bit;
    return agree_on(comparison, (ValueRange){piece.min, middle - 1}) &&
           agree_on(comparison, (ValueRange){middle, piece.max});
}

bool differs_by_constant(Outlines *store, const FormulaModel *model, Mapping *program, bool swapped, int64_t *offset) {
    FormulaComparison comparison = {store, model, program, swapped, 0, MOST_PIECES, MOST_CASES, {store->seed}};
    *offset = comparison.offset = difference_at(&comparison, first_value(model, 0), model->second.min);
    return agree_on(&comparison, model->second);
}
