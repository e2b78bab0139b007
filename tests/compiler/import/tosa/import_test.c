#include "common/formats/tosa/tosa_file.h"
#include "compiler/fuzz/fuzz.h"
#include "compiler/fuzz/recipe.h"
#include "compiler/fuzz/tosa_builder.h"
#include "tests/compiler/verify/proof.h"
#include "tests/support/compiled.h"

#include <inttypes.h>

TestSuite(tosa_import, .fini = proof_finish);

static const Shape planes = {4, {1, 8, 6, 10}};

static Model finished(TosaBuilder *builder) {
    Model model = {0};
    Error error;
    PUSH(builder->arena, &model.graphs, tosa_finish(builder));
    cr_assert(tosa_validate(&model, &error), "%s", error.message);
    return model;
}

// The graph must be exact too.
static int parts_without(const Model *model, const char *pass) {
    CompileOptions options = test_options(proof_arena(), NULL, pass);
    assert_exact(proof_arena(), model, &options);
    return test_program(proof_arena(), model, &options).parts.count;
}

// As ExecuTorch writes a quantised sum.
static int quantised_add(TosaBuilder *builder, int a, int b) {
    Tensor like = builder->graph->tensors.items[a];
    bool is_int8 = like.type == TYPE_INT8;
    a = tosa_add_rescale(builder, a, is_int8 ? 7 : 0, 1 << 30, is_int8 ? 11 : 19, TYPE_INT32, 0);
    b = tosa_add_rescale(builder, b, is_int8 ? -16 : 0, 1234567891, is_int8 ? 12 : 20, TYPE_INT32, 0);
    int sum = tosa_add_operator(builder, TOSA_ADD, NULL, TOSA_INPUTS(a, b), TYPE_INT32, like.shape);
    return tosa_add_rescale(builder, sum, 0, 1600000001, is_int8 ? 50 : 42, like.type, is_int8 ? 8 : 0);
}

static Model sum_of_two(DataType type) {
    TosaBuilder builder = tosa_builder(proof_arena(), "main");
    int a = tosa_add_input(&builder, type, planes);
    quantised_add(&builder, a, tosa_add_input(&builder, type, planes));
    return finished(&builder);
}

Test(tosa_import, a_sum_between_rescales_is_one_part_in_int8_and_four_in_int16) {
    Model bytes = sum_of_two(TYPE_INT8), halves = sum_of_two(TYPE_INT16);
    cr_expect_eq(parts_without(&bytes, NULL), 1);
    cr_expect_eq(parts_without(&bytes, "fuse-rescales"), 4);
    cr_expect_eq(parts_without(&halves, NULL), 4);
}

Test(tosa_import, transposes_cancel_across_elementwise_work) {
    TosaBuilder builder = tosa_builder(proof_arena(), "main");
    int turned[2];
    for (int i = 0; i < 2; i++)
        turned[i] = tosa_add_transpose(&builder, tosa_add_input(&builder, TYPE_INT8, planes), (int32_t[]){0, 2, 3, 1});
    tosa_add_transpose(&builder, quantised_add(&builder, turned[0], turned[1]), (int32_t[]){0, 3, 1, 2});
    Model model = finished(&builder);
    cr_expect_eq(parts_without(&model, NULL), 1);
    cr_expect_gt(parts_without(&model, "move-transposes"), 1);
}

Test(tosa_import, repeated_work_is_done_once) {
    TosaBuilder builder = tosa_builder(proof_arena(), "main");
    int a = tosa_add_input(&builder, TYPE_INT8, planes), b = tosa_add_input(&builder, TYPE_INT8, planes);
    int first = quantised_add(&builder, a, b);
    quantised_add(&builder, first, quantised_add(&builder, a, b));
    Model model = finished(&builder);
    cr_expect_eq(parts_without(&model, NULL), 1); // the last sum is then a table on the first
    cr_expect_eq(parts_without(&model, "share-results"), 3);
}

Test(tosa_import, convolutions_transpose_any_matrix) {
    static const int32_t sides[][2] = {{3, 1024}, {1027, 3}, {24, 100}, {64, 64}, {9, 17}, {200, 12}};
    int convolutions = 0;
    for (int i = 0; i < 2 * COUNT_OF(sides); i++) {
        TosaBuilder builder = tosa_builder(proof_arena(), "main");
        Shape shape = {3, {1 + i % 2, sides[i / 2][0], sides[i / 2][1]}};
        tosa_add_transpose(&builder, tosa_add_input(&builder, i % 2 ? TYPE_INT16 : TYPE_INT8, shape),
                           (int32_t[]){0, 2, 1});
        Model model = finished(&builder);
        CompileOptions options = test_options(proof_arena(), NULL, NULL);
        assert_exact(proof_arena(), &model, &options);
        Program program = test_program(proof_arena(), &model, &options);
        convolutions += count_parts(&program, OPERATION_CONV) > 0;
    }
    cr_expect_geq(convolutions, COUNT_OF(sides));
}

Test(tosa_import, int32_bounds_are_exact) {
    static const int32_t bounds[] = {-70000, 0, 900, INT32_MIN, INT32_MAX};
    for (int i = 0; i < 2 * COUNT_OF(bounds); i++) {
        TosaBuilder builder = tosa_builder(proof_arena(), "main");
        const Shape line = {1, {40}};
        int input = tosa_add_input(&builder, TYPE_INT32, line),
            bound = tosa_add_scalar(&builder, TYPE_INT32, bounds[i / 2]);
        tosa_add_operator(&builder, i % 2 ? TOSA_MINIMUM : TOSA_MAXIMUM, NULL, TOSA_INPUTS(input, bound), TYPE_INT32,
                          line);
        Model model = finished(&builder);
        int parts = parts_without(&model, NULL);
        cr_expect(parts == 2 || (i % 2 ? bounds[i / 2] < 0 : bounds[i / 2] > 0));
    }
}

Test(tosa_import, what_cannot_be_lowered_fails_with_the_cause) {
    TosaBuilder builder = tosa_builder(proof_arena(), "main");
    int input = tosa_add_input(&builder, TYPE_INT16, planes),
        table = tosa_add_input(&builder, TYPE_INT16, (Shape){1, {TOSA_TABLE_16_ENTRIES}});
    tosa_add_operator(&builder, TOSA_TABLE, NULL, TOSA_INPUTS(input, table), TYPE_INT32, planes);
    Model model = finished(&builder);
    CompileOptions options = test_options(proof_arena(), NULL, NULL);
    Compilation compilation;
    Error error;
    cr_assert_not(compile(proof_arena(), &model, &options, &compilation, &error));
    cr_expect_eq(error.kind, ERROR_REQUEST);
    assert_contains(error.message, "operator 0 (TABLE 't2') cannot run on the NPU");
    assert_contains(error.message, "its int16 table is computed");
}

Test(tosa_import, a_branch_is_exact_as_a_call_and_flattened) {
    TosaBuilder main = tosa_builder(proof_arena(), "main");
    int truth = tosa_add_input(&main, TYPE_BOOL, (Shape){1, {1}});
    int turned = tosa_add_transpose(&main, tosa_add_input(&main, TYPE_INT8, planes), (int32_t[]){0, 1, 3, 2});
    Shape shape = main.graph->tensors.items[turned].shape;
    int chosen = tosa_add_operator(&main, OP_IF, NULL, TOSA_INPUTS(truth, turned), TYPE_INT8, shape);
    main.graph->operators.items[1].options = (Options){.then_subgraph = 1, .else_subgraph = 2};
    quantised_add(&main, chosen, turned);
    Model model = {0};
    PUSH(proof_arena(), &model.graphs, tosa_finish(&main));
    for (int i = 0; i < 2; i++) {
        TosaBuilder branch = tosa_builder(proof_arena(), i ? "else" : "then");
        tosa_add_rescale(&branch, tosa_add_input(&branch, TYPE_INT8, shape), 3, 1 << 30, 29 + 2 * i, TYPE_INT8, 0);
        PUSH(proof_arena(), &model.graphs, tosa_finish(&branch));
    }
    CompileOptions options = test_options(proof_arena(), NULL, NULL);
    assert_exact(proof_arena(), &model, &options);

    Model flat;
    Bytes file;
    Compilation compilation;
    Verdict verdict;
    LoadedFile loaded;
    Image image;
    VerifyOptions trials = {.threads = 1};
    Error error;
    cr_assert(tosa_write(proof_arena(), &model, &file, &error) && tosa_read(proof_arena(), file, &flat, &error) &&
                  compile(proof_arena(), &flat, &options, &compilation, &error) &&
                  load_bytes(proof_arena(), compilation.file, &loaded, &error) &&
                  image_load(proof_arena(), &loaded, NULL, &image, &error) &&
                  trials_make(proof_arena(), model.graphs.items, 1, 4, &trials.trials, &error) &&
                  verify_compiled(proof_arena(), &model, &image, NULL, &trials, &verdict, &error),
              "%s", error.message);
    cr_expect_eq(verdict.kind, VERDICT_EXACT, "%s", verdict.message);
    cr_expect_eq(flat.graphs.count, 1);
    cr_expect_eq(compilation.cpu_operators.count, 0);

    options.cop2 = options.separate_io_regions = true;
    cr_assert_not(compile(proof_arena(), &model, &options, &compilation, &error));
    assert_contains(error.message, "its blocks cannot go to the NPU");
}

Test(tosa_import, random_graphs_are_exact) {
    for (uint64_t seed = 1; seed <= 80; seed++) {
        FuzzResult result;
        Error error;
        cr_assert(fuzz_case(proof_arena(), seed, &(FuzzOptions){.tosa = true}, &result, &error), "%s", error.message);
        cr_expect_null(result.fault, "npusim fuzz --tosa --count 1 --seed %" PRIu64 ": %s", seed, result.fault);
        proof_finish();
    }
}

Test(tosa_import, random_graphs_have_every_integer_operator) {
    enum { INTEGER_OPERATORS = 54 };
    bool made[TOSA_CODE_END] = {0};
    int kinds = 0;
    for (uint64_t seed = 1; seed < 3000 && kinds < INTEGER_OPERATORS; seed++) {
        Recipe recipe = recipe_from_seed(seed);
        FuzzCase one;
        Error error;
        recipe.is_tosa = true;
        cr_assert(recipe_build(proof_arena(), &recipe, &one, &error), "%s", error.message);
        FOR_EACH (op, &one.model.graphs.items->operators) {
            kinds += !made[op->code];
            made[op->code] = true;
        }
        proof_finish();
    }
    cr_expect_eq(kinds, INTEGER_OPERATORS);
}
