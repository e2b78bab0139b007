// What the compiler does differently for the Ethos-U85.
#include "common/isa/generation.h"
#include "compiler/compiler.h"
#include "compiler/emit/chains.h"
#include "compiler/fuzz/fuzz.h"
#include "compiler/verify/verify.h"
#include "tests/support/compiled.h"
#include "tests/support/networks.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <inttypes.h>

static const char *const npus[] = {"ethos-u85-128", "ethos-u85-256", "ethos-u85-512", "ethos-u85-1024",
                                   "ethos-u85-2048"};
static Arena arena;

static void finish(void) {
    arena_free(&arena);
}

TestSuite(u85_compiler, .fini = finish);

static Model network(const char *shape, const char *type, const char *layers) {
    return test_model_printf(&arena, "{'inputs': [{'name': 'x', 'shape': %s, 'type': '%s'}], 'layers': [%s]}", shape,
                             type, layers);
}

// Asserts that all of it is on the NPU, and exact.
static Program exact_program(const char *npu, const char *shape, const char *type, const char *layers) {
    Model model = network(shape, type, layers);
    CompileOptions options = test_options(&arena, npu, NULL);
    Program program = test_program(&arena, &model, &options);
    FOR_EACH (part, &program.parts)
        cr_assert_not(part->is_opaque, "%s: %s", layers, part->cpu_reason);
    const char *fault = find_fault(&arena, &model, &options);
    cr_assert_null(fault, "%s of %s %s on %s: %s", layers, type, shape, npu, fault);
    return program;
}

static const OperationList *operations_of(const char *disabled_pass, const char *shape, const char *layers) {
    CompileOptions options = test_options(&arena, "ethos-u85-256", disabled_pass);
    options.target = test_target(&arena, "ethos-u85-256", "Ethos_U85_SYS_DRAM_Low", "Sram_Only");
    const char *json = arena_printf(&arena, "{'inputs': [{'name': 'x', 'shape': %s}], 'layers': [%s]}", shape, layers);
    Model model = test_model(&arena, json);
    assert_exact(&arena, &model, &options);
    return &test_compiled(&arena, &options, json)->streams.items[0].operations;
}

Test(u85_compiler, every_sample_network_is_exact) {
    for (int i = 0; i < sample_network_count; i++) {
        Model model = test_model(&arena, (const char *)sample_network_text(&arena, &sample_networks[i]).data);
        CompileOptions options = test_options(&arena, npus[i % COUNT_OF(npus)], NULL);
        const char *fault = find_fault(&arena, &model, &options);
        cr_expect_null(fault, "%s: %s", sample_networks[i].layers, fault);
        finish();
    }
}

// Rows of one large value have sums that are powers of two, and long flat ones have sums past 31 bits.
Test(u85_compiler, normalisations_do_without_saturation) {
    const char *shapes[] = {"[300, 1]", "[200, 4]", "[2, 5000]"};
    const char *layers[] = {"{'op': 'SOFTMAX', 'beta': 40}", "{'op': 'SOFTMAX', 'beta': 0.001}",
                            "{'op': 'LOG_SOFTMAX'}", "{'op': 'L2_NORMALIZATION'}"};
    for (int shape = 0; shape < COUNT_OF(shapes); shape++)
        for (int layer = 0; layer < COUNT_OF(layers); layer++)
            exact_program(npus[1], shapes[shape], shape % 2 ? "uint8" : "int8", layers[layer]);
}

Test(u85_compiler, an_int16_output_gets_its_zero_point_from_another_part) {
    exact_program(npus[0], "[9, 12]", "int8", "{'op': 'SOFTMAX', 'type': 'int16'}");
    exact_program(npus[2], "[9, 12]", "int16", "{'op': 'SOFTMAX'}");
}

Test(u85_compiler, tanh_and_sigmoid_bring_their_tables) {
    Program tanh = exact_program(npus[3], "[64, 256]", "int16", "{'op': 'TANH'}");
    Program sigmoid = exact_program(npus[4], "[64, 256]", "int16", "{'op': 'LOGISTIC'}");
    cr_assert(tanh.parts.items->table.size == TABLE_AREA_BYTES && sigmoid.parts.items->table.size == TABLE_AREA_BYTES);
}

Test(u85_compiler, uses_its_own_operations) {
    static const struct {
        const char *shape, *layers;
        OperationKind kind;
    } cases[] = {
        {"[2, 20, 24]", "{'op': 'BATCH_MATMUL', 'inputs': ['x', 'x'], 'adj_y': true}", OPERATION_MATMUL},
        {"[1, 5, 7, 16]", "{'op': 'RESIZE_BILINEAR', 'size': [20, 28], 'half_pixel_centers': true}",
         OPERATION_RESIZE_BILINEAR},
        {"[1, 5, 7, 16]", "{'op': 'RESIZE_NEAREST_NEIGHBOR', 'size': [12, 17]}", OPERATION_RESIZE_NEAREST},
        {"[1, 4, 300, 16]", "{'op': 'ARG_MAX', 'axis': 2}", OPERATION_ARGMAX_X},
        {"[1, 4, 9, 16]", "{'op': 'REDUCE_MIN', 'axes': [2]}", OPERATION_MIN_POOL},
        {"[1, 4, 9, 16]", "{'op': 'LESS', 'other': {'shape': [16]}}", OPERATION_GREATER},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Program program = exact_program(npus[i % COUNT_OF(npus)], cases[i].shape, "int8", cases[i].layers);
        cr_expect_gt(count_parts(&program, cases[i].kind), 0, "%s", cases[i].layers);
    }
}

Test(u85_compiler, searches_more_rows_than_one_operation_has) {
    Program program = exact_program(npus[1], "[70000, 9]", "int8", "{'op': 'ARG_MAX', 'axis': 1, 'type': 'int64'}");
    cr_assert_eq(count_parts(&program, OPERATION_ARGMAX_X), 2);
}

Test(u85_compiler, moves_the_innermost_axis_in_one_part) {
    Program turned = exact_program(npus[1], "[1, 20, 33, 24]", "int8", "{'op': 'TRANSPOSE', 'perm': [0, 3, 1, 2]}");
    cr_assert(turned.parts.count == 1 && turned.parts.items->arrangement == STORE_HCW);
    Program reversed = exact_program(npus[3], "[1, 20, 33, 24]", "int16", "{'op': 'REVERSE_V2', 'axes': [3]}");
    cr_assert(reversed.parts.count == 1 && reversed.parts.items->arrangement == STORE_REVERSED_C);
}

Test(u85_compiler, rescales_a_reversed_input_of_a_concatenation) {
    static const char *const axes[] = {"1", "2", "3", "1, 2"};
    for (int i = 0; i < COUNT_OF(axes); i++)
        exact_program(npus[1], "[1, 4, 5, 3]", "int8",
                      arena_printf(&arena,
                                   "{'op': 'REVERSE_V2', 'axes': [%s], 'name': 'r'}, {'op': 'CONCATENATION', "
                                   "'inputs': ['x', 'r'], 'axis': 3, 'scale': 0.07}",
                                   axes[i]));
}

Test(u85_compiler, reverses_one_axis_at_a_time) {
    exact_program(
        npus[2], "[1, 6, 7, 16]", "int8",
        "{'op': 'ADD', 'inputs': ['x', 'x']}, {'op': 'REVERSE_V2', 'axes': [1]}, {'op': 'REVERSE_V2', 'axes': [2]}");
}

Test(u85_compiler, chains_an_addition_to_its_convolution) {
    const char *layers = "{'op': 'CONV_2D', 'filters': 32, 'kernel': 3}, {'op': 'ADD', 'other': {'shape': [32]}}, "
                         "{'op': 'MEAN', 'axes': [1, 2]}";
    for (int disabled = 0; disabled < 2; disabled++) {
        int links = 0;
        const OperationList *operations = operations_of(disabled ? "chain" : NULL, "[1, 16, 16, 32]", layers);
        FOR_EACH (operation, operations)
            links += continues_chain(operation);
        cr_assert_eq(links > 0, !disabled);
    }
}

static bool always_pays(void *context, const Operation *joined, const Operation *apart, int count) {
    return context || joined || apart || count;
}

// A pool in two stripes, and then an addition of all its rows to another map.
static IssueList striped_sum(const NpuConfig *npu, int64_t other_offset) {
    IssueList issues = {0};
    FeatureMap whole = {{8, 4, 16},     REGION_ARENA,  1, .width0 = 4, .height0 = 8, .height1 = 8,
                        .stride_y = 64, .stride_x = 16};
    for (int stripe = 0; stripe < 2; stripe++) {
        Operation pool = {OPERATION_MAX_POOL, .ifm = whole, .arithmetic = {.y = ONE_TAP, .x = ONE_TAP}};
        pool.ifm.extent.height = pool.ifm.height0 = pool.ifm.height1 = 4;
        pool.ofm = pool.ifm;
        pool.ifm.base[0] = 4096;
        pool.ofm.base[0] = 256 * (int64_t)stripe;
        prepare_operation(npu, &pool);
        PUSH(&arena, &issues, (Issue){pool, .is_handed_on = true});
    }
    Operation add = {OPERATION_ADD, .ifm = whole, .ifm2 = whole, .ofm = whole,
                     .arithmetic = {.y = ONE_TAP, .x = ONE_TAP}};
    add.ifm2.base[0] = other_offset;
    prepare_operation(npu, &add);
    PUSH(&arena, &issues, (Issue){add, .part = 1});
    form_chains(&arena, npu, &issues, always_pays, NULL);
    return issues;
}

Test(u85_compiler, cuts_an_addition_like_its_producer) {
    const NpuConfig *npu = test_options(&arena, "ethos-u85-256", NULL).target.npu;
    IssueList issues = striped_sum(npu, 1024);
    cr_assert_eq(issues.count, 4);
    for (int stripe = 0; stripe < 2; stripe++) {
        const Operation *add = &issues.items[2 * stripe + 1].operation;
        cr_expect(add->ifm.is_chained && add->ifm2.base[0] == 1024 + 256 * stripe && add->ofm.base[0] == 256 * stripe);
    }
    cr_expect_eq(striped_sum(npu, 256).count, 3); // the other operand is not there before the second stripe
}

Test(u85_compiler, takes_the_fast_format_where_the_decoder_would_set_the_pace) {
    for (int disabled = 0; disabled < 2; disabled++) {
        int fast = 0;
        const OperationList *operations =
            operations_of(disabled ? "fast-weights" : NULL, "[1, 512]", "{'op': 'FULLY_CONNECTED', 'units': 256}");
        FOR_EACH (operation, operations)
            fast += operation->kind == OPERATION_CONV && operation->u85.fast_weights;
        cr_assert_eq(fast > 0, !disabled);
    }
}

Test(u85_compiler, a_first_layer_of_one_channel_loses_its_window) {
    Program program = exact_program("ethos-u85-256", "[1, 49, 10, 1]", "int8",
                                    "{'op': 'CONV_2D', 'filters': 140, 'kernel': [10, 4]}");
    cr_assert_eq(program.parts.count, 2);
    cr_assert_eq(program.parts.items[1].input.extent.depth, 40);
}

Test(u85_compiler, a_depthwise_layer_of_eight_channels_is_a_convolution) {
    Program program =
        exact_program("ethos-u85-256", "[1, 31, 31, 8]", "int8", "{'op': 'DEPTHWISE_CONV_2D', 'kernel': 3}");
    cr_assert_eq(count_parts(&program, OPERATION_DEPTHWISE), 0);
}

static Compilation compiled_exactly(const Model *model, const CompileOptions *options) {
    assert_exact(&arena, model, options);
    return test_compilation(&arena, model, options);
}

Test(u85_compiler, a_resize_and_its_search_run_in_stripes) {
    static const char *const resizes[] = {"'RESIZE_BILINEAR'", "'RESIZE_BILINEAR', 'half_pixel_centers': true",
                                          "'RESIZE_NEAREST_NEIGHBOR'"};
    for (int i = 0; i < COUNT_OF(resizes); i++) {
        Model model =
            network("[1, 8, 8, 21]", "int8",
                    arena_printf(&arena, "{'op': %s, 'size': [64, 64]}, {'op': 'ARG_MAX', 'axis': 3}", resizes[i]));
        CompileOptions options = test_options(&arena, npus[i], NULL);
        options.target = test_target(&arena, npus[i], "Ethos_U85_SYS_DRAM_Low", "Shared_Sram");
        options.optimise = OPTIMISE_SIZE;
        cr_expect_lt(compiled_exactly(&model, &options).arena_bytes, 64 * 64 * 21 * 2 / 3);
    }
}

Test(u85_compiler, thin_pieces_are_joined_before_they_go_to_slow_memory) {
    Model model =
        network("[1, 24, 24, 16]", "int8",
                "{'op': 'CONV_2D', 'name': 'a', 'filters': 2, 'scale': 0.1, 'zero_point': 0},"
                "{'op': 'CONV_2D', 'name': 'b', 'inputs': ['x'], 'filters': 2, 'scale': 0.1, 'zero_point': 0},"
                "{'op': 'CONCATENATION', 'name': 'both', 'inputs': ['a', 'b'], 'axis': 3},"
                "{'op': 'CONCATENATION', 'inputs': ['both', 'both'], 'axis': 1}");
    CompileOptions options = test_options(&arena, "ethos-u85-256", NULL);
    cr_assert(options.target.dedicated_cache);
    Program program = test_program(&arena, &model, &options);
    FOR_EACH (part, &program.parts)
        if (part->output.buffer == program.tensor_buffers.items[program.outputs.items[0]])
            cr_expect(view_is_dense(&part->output));
}

Test(u85_compiler, divides_the_lowest_value_by_minus_one) {
    Model model = test_model(
        &arena,
        "{'inputs': [{'name': 'x', 'type': 'int32', 'shape': [4, 6]}], 'constants': ["
        "{'name': 'low', 'type': 'int32', 'shape': [4, 1], 'values': [-2147483648, 2147483647, -9, 0]},"
        "{'name': 'by', 'type': 'int32', 'shape': [6], 'values': [-1, 1, 7, -3, 2147483647, -2147483648]}], 'layers': ["
        "{'op': 'MINIMUM', 'name': 'y', 'inputs': ['x', 'low']}, {'op': 'DIV', 'inputs': ['y', 'by']}]}");
    CompileOptions options = test_options(&arena, "ethos-u85-256", NULL);
    cr_expect_eq(compiled_exactly(&model, &options).cpu_operators.count, 0);
}

// It starts at these values.
static Model running_sum(const char *values) {
#define STATE "'type': 'int16', 'shape': [2], 'scale': 0.5, 'zero_point': 0"
#define HANDLE "{'op': 'VAR_HANDLE', 'name': 'v', 'shared_name': 'sum'}"
    return test_model_printf(
        &arena,
        "{'inputs': [{'name': 'x', " STATE "}], 'outputs': ['y'], 'layers': [{'op': 'CALL_ONCE', 'subgraph': 1}," HANDLE
        ", {'op': 'READ_VARIABLE', 'name': 'old', 'variable': 'v', 'outputs': [{" STATE "}]},"
        "{'op': 'ADD', 'name': 'y', 'inputs': ['x', 'old'], 'scale': 0.5, 'zero_point': 0},"
        "{'op': 'ASSIGN_VARIABLE', 'variable': 'v', 'input': 'y'}],"
        "'subgraphs': [{'inputs': [], 'outputs': [], 'constants': [{'name': 'start', " STATE
        ", 'values': %s}], 'layers': [" HANDLE ", {'op': 'ASSIGN_VARIABLE', 'variable': 'v', 'input': 'start'}]}]}",
        values);
}

static int cpu_operators_with_state(const char *values) {
    Model model = running_sum(values);
    CompileOptions options = test_options(&arena, "ethos-u85-256", NULL);
    VerifyOptions verify = {.threads = 1};
    Verdict verdict;
    Error error;
    cr_assert(trials_make(&arena, model.graphs.items, 1, 2, &verify.trials, &error) &&
                  verify_compilation(&arena, &model, &options, &verify, &verdict, &error),
              "%s", error.message);
    cr_assert(verdict.kind == VERDICT_EXACT && verdict.proof.is_whole, "%s", values);
    return verdict.cpu_operators;
}

Test(u85_compiler, a_held_variable_that_starts_elsewhere_is_not_proved) {
    Model model = running_sum("[0, 0]");
    CompileOptions options = test_options(&arena, "ethos-u85-256", NULL);
    Compilation compilation = compiled_exactly(&model, &options);
    Model other = running_sum("[257, 257]");
    Image image;
    VerifyOptions verify = {.threads = 1};
    Verdict verdict;
    Error error;
    cr_assert(
        image_from_model(&arena, &compilation.model, &(ImageRequest){.npu = options.target.npu}, &image, &error) &&
            trials_make(&arena, model.graphs.items, 1, 2, &verify.trials, &error) &&
            verify_compiled(&arena, &other, &image, NULL, &verify, &verdict, &error),
        "%s", error.message);
    cr_expect(verdict.kind == VERDICT_MISMATCH && !verdict.proof.is_whole);
}

Test(u85_compiler, holds_a_resource_variable_that_a_reset_can_start) {
    cr_expect_eq(cpu_operators_with_state("[0, 0]"), 0);
    cr_expect_eq(cpu_operators_with_state("[-258, -258]"), 0);
    cr_expect_gt(cpu_operators_with_state("[1, 1]"), 0);
}

Test(u85_compiler, random_networks_are_exact) {
    for (uint64_t seed = 1; seed <= 100; seed++) {
        FuzzResult result;
        Error error;
        const char *npu = npus[seed % COUNT_OF(npus)];
        cr_assert(fuzz_case(&arena, seed, &(FuzzOptions){.accelerator = npu}, &result, &error), "%s", error.message);
        cr_expect_null(result.fault, "npusim fuzz --count 1 --seed %" PRIu64 " --accelerator-config %s: %s", seed, npu,
                       result.fault);
        finish();
    }
}
