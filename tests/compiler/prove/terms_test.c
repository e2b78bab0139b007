#include "compiler/prove/terms/algebra.h"
#include "compiler/prove/terms/programs.h"

#include <criterion/criterion.h>

static Arena arena;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(terms, .fini = free_arena);

typedef struct {
    int64_t multiplier, nudge, shift, exception;
} Shifted;

// (a * b * multiplier + nudge) >> shift, and 1 more where b is the exception.
static int32_t shifted_at(const void *parameters, int64_t a, int64_t b) {
    const Shifted *by = parameters;
    return (int32_t)((a * b * by->multiplier + by->nudge) >> by->shift) + (b == by->exception);
}

static Quantity shifted_formula(Algebra *algebra, const void *parameters, Quantity a, Quantity b) {
    const Shifted *by = parameters;
    Quantity product = quantity_line(algebra, quantity_product(algebra, a, b), by->multiplier, by->nudge);
    Quantity from = quantity_clamp(algebra, quantity_line(algebra, b, 1, 1 - by->exception), (ValueRange){0, 1});
    Quantity past = quantity_clamp(algebra, quantity_line(algebra, b, 1, -by->exception), (ValueRange){0, 1});
    return quantity_sum(algebra, quantity_floor_shift(algebra, product, (int)by->shift),
                        quantity_sum(algebra, from, past, -1), 1);
}

static bool are_the_same(Shifted first, Shifted second) {
    Outlines *store = &terms_create(&arena, 1, false)->outlines;
    Mapping mapping = {shifted_at, &first, type_range(4, true), ALL_VALUES, NO_VALUES, .formula = shifted_formula};
    FormulaModel model = {mapping_of(store, mapping, sizeof first), {0, 255}, .second = {1, 1 << 30}};
    mapping.parameters = &second;
    int64_t offset;
    return differs_by_constant(store, &model, mapping_of(store, mapping, sizeof second), false, &offset) && !offset;
}

Test(terms, formulas_that_differ_for_one_value_in_a_billion_are_told_apart) {
    const Shifted rounded = {3, 1 << 19, 20, -1};
    cr_assert(are_the_same(rounded, (Shifted){12, (1 << 21) + 3, 22, -1}));
    cr_assert_not(are_the_same(rounded, (Shifted){3, 1 << 19, 20, 987654321}));
    cr_assert_not(are_the_same(rounded, (Shifted){12, (1 << 21) - 1, 22, -1}));
}

enum { CHAIN_LENGTH = 12 };

// The seed chooses the steps, whatever the operands are.
static void random_steps(Algebra *algebra, uint64_t seed, Quantity values[CHAIN_LENGTH]) {
    Random random = {seed};
    for (int i = 2; i < CHAIN_LENGTH; i++) {
        Quantity a = values[random_between(&random, i - 2, i - 1)], b = values[random_between(&random, 0, i - 1)];
        int64_t number = random_between(&random, -40, 40), kind = random_between(&random, 0, 3);
        int bits = (int)random_between(&random, 0, 9);
        values[i] = kind == 0   ? quantity_sum(algebra, a, b, number / 8)
                    : kind == 1 ? quantity_rounding_shift(algebra, quantity_product(algebra, a, b), 4 + bits)
                    : kind == 2 ? quantity_floor_shift(algebra, quantity_line(algebra, a, number, bits), bits)
                                : quantity_clamp(algebra, a, (ValueRange){number, number + (8 << bits)});
    }
}

// Constants go through the same steps, as plain arithmetic.
Test(terms, no_value_of_a_quantity_lies_outside_its_bounds) {
    int compared = 0;
    for (uint64_t seed = 0; seed < 1000; seed++, arena_free(&arena)) {
        Random random = {~seed};
        int64_t a = random_between(&random, -300, 300), b = random_between(&random, -300, 300);
        ValueRange around = {b - random_between(&random, 0, 20), b + random_between(&random, 0, 20)};
        Algebra algebra = {.arena = &arena};
        Quantity symbols[CHAIN_LENGTH] = {quantity_variable(&algebra, (ValueRange){a - 2, a + 1}, a, false),
                                          quantity_variable(&algebra, around, b, true)};
        Quantity numbers[CHAIN_LENGTH] = {quantity_constant(&algebra, a), quantity_constant(&algebra, b)};
        random_steps(&algebra, seed, symbols);
        random_steps(&algebra, seed, numbers);
        for (int i = 0; i < CHAIN_LENGTH; i++) {
            int64_t value = quantity_value(&algebra, numbers[i]);
            if (algebra.is_undecided)
                break;
            Algebra below = algebra, above = algebra;
            quantity_within(&below, symbols[i], (ValueRange){INT64_MIN, value - 1});
            quantity_within(&above, symbols[i], (ValueRange){value + 1, INT64_MAX});
            if (!below.is_undecided || !above.is_undecided)
                cr_assert_fail("seed %d, step %d", (int)seed, i);
            compared++;
        }
    }
    cr_assert_gt(compared, 5000);
}

static int32_t eighth_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const int64_t *line = parameters;
    return (int32_t)clamp64((line[0] * a + line[1]) >> 3, -20, 90);
}

static Residue print_of_eighth(Terms *terms, const Term inputs[3], int32_t sign, int64_t nudge) {
    const int64_t line[] = {sign, nudge};
    Mapping mapping = {eighth_at, line, {-20, 90}, ALL_VALUES, .monotone = ALL_VALUES};
    const Addend addends[] = {{inputs[0], 3 * sign}, {inputs[1], -5 * sign}, {inputs[2], sign}};
    return term_fingerprint(
        terms, term_sum(terms, mapping_of(&terms->outlines, mapping, sizeof line), addends, 3, INT64_C(7) * sign));
}

Test(terms, a_negated_sum_with_a_negated_scale_is_the_same_term) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        Terms *terms = terms_create(&arena, seed, false);
        Term inputs[3];
        for (int i = 0; i < COUNT_OF(inputs); i++)
            inputs[i] = term_unknown(terms, type_range(1, true));
        cr_assert_eq(print_of_eighth(terms, inputs, 1, 4), print_of_eighth(terms, inputs, -1, 4));
        cr_assert_neq(print_of_eighth(terms, inputs, 1, 4), print_of_eighth(terms, inputs, -1, 3));
    }
}

Test(terms, a_place_depends_on_the_order_and_not_on_a_common_offset) {
    Terms *terms = terms_create(&arena, 1, false);
    Term a = term_unknown(terms, type_range(1, true)), b = term_unknown(terms, type_range(1, true));
    Mapping *raise = mapping_line(&terms->outlines, 1, 128);
    Residue print = term_fingerprint(terms, term_place(terms, (Term[]){a, b}, 2, false));
    const Term raised[] = {term_apply(terms, raise, a), term_apply(terms, raise, b)};
    cr_assert_eq(print, term_fingerprint(terms, term_place(terms, raised, 2, false)));
    cr_assert_neq(print, term_fingerprint(terms, term_place(terms, (Term[]){a, raised[1]}, 2, false)));
    cr_assert_neq(print, term_fingerprint(terms, term_place(terms, (Term[]){b, a}, 2, false)));
    cr_assert_neq(print, term_fingerprint(terms, term_place(terms, (Term[]){a, b}, 2, true)));
}
