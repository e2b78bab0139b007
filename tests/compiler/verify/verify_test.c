#include "common/ref/tflite/tflite_reference.h"
#include "compiler/ir/program.h"
#include "compiler/verify/attribution.h"
#include "tests/compiler/verify/proof.h"

TestSuite(verify, .fini = proof_finish);

// clang-format off
static const char *const mobile_block = JSON({"inputs": [{"shape": [1, 24, 24, 3]}], "layers": [
    {"op": "CONV_2D", "name": "stem", "filters": 8, "activation": "relu6"},
    {"op": "CONV_2D", "filters": 40, "kernel": 1, "activation": "relu6"},
    {"op": "DEPTHWISE_CONV_2D", "activation": "relu6"},
    {"op": "CONV_2D", "name": "projection", "filters": 8, "kernel": 1},
    {"op": "ADD", "inputs": ["stem", "projection"]},
    {"op": "CONV_2D", "filters": 20, "stride": 2}]});
// clang-format on

// Where the first core's weights or scale records lie among the constants, if they are read from there.
static uint8_t *constant_bytes(const Proof *proof, Span span) {
    Place place = proof->compiled.streams.items->regions[span.region];
    cr_assert_eq(span.region, REGION_CONSTANTS);
    return (uint8_t *)proof->compiled.stores.items[place.store].contents + place.offset + span.offset;
}

static Proof *compiled_block(Optimise optimise) {
    Proof *proof = proof_of("ethos-u55-128", mobile_block);
    proof->options.optimise = optimise;
    proof->options.disabled[SWITCH_PREFETCH_WEIGHTS] = true;
    proof->verify.trials.count = 1;
    proof_compile(proof);
    return proof;
}

static void assert_blames(const Proof *proof, const Verdict *verdict, int source, const int *sources) {
    const Mismatch *mismatch = &verdict->mismatch;
    cr_assert_eq(verdict->kind, VERDICT_MISMATCH);
    cr_assert_eq(mismatch->operator_index, source, "not operator %d: %s", source, verdict->message);
    cr_assert_eq(mismatch->tensor, proof->source.graphs.items->operators.items[source].outputs.items[0]);
    cr_assert_eq(sources[mismatch->operation], source);
    cr_assert_neq(mismatch->actual, mismatch->expected);
    cr_assert_eq(mismatch->unchecked.count, 0);
}

// Some changes make a weight stream illegal, and some change nothing.
static Verdict verdict_with_a_wrong_byte(Proof *proof, uint8_t *bytes, int64_t count) {
    Verdict verdict = {0};
    for (int64_t i = count / 2; i < count && verdict.kind != VERDICT_MISMATCH; i++) {
        bytes[i] ^= 0x24;
        verdict = proof_verdict(proof);
        bytes[i] ^= 0x24;
    }
    return verdict;
}

Test(verify, one_wrong_weight_byte_is_traced_to_its_layer_with_or_without_a_source_map) {
    for (int variant = 0; variant < 4; variant++) {
        Proof *proof = compiled_block(variant / 2 ? OPTIMISE_SIZE : OPTIMISE_PERFORMANCE);
        Stream *stream = proof->compiled.streams.items;
        const int *sources = stream->sources;
        stream->sources = variant % 2 ? NULL : sources;
        int tried = 0;
        for (int i = 0; i < stream->operations.count; i++) {
            const Operation *operation = &stream->operations.items[i];
            if (!has_weights(operation->kind) || tried >> sources[i] & 1)
                continue;
            tried |= 1 << sources[i];
            Verdict verdict = verdict_with_a_wrong_byte(proof, constant_bytes(proof, operation->weights[0]),
                                                        operation->weights[0].length);
            assert_blames(proof, &verdict, sources[i], sources);
        }
        cr_assert_eq(tried, 0x2F);
    }
}

Test(verify, an_output_with_no_likeness_to_the_reference_is_placed_by_its_shape) {
    Proof *proof = compiled_block(OPTIMISE_SIZE);
    Stream *stream = proof->compiled.streams.items;
    const int *sources = stream->sources;
    stream->sources = NULL;
    FOR_EACH (operation, &stream->operations)
        if (operation->kind == OPERATION_DEPTHWISE)
            operation->arithmetic.min = operation->arithmetic.max;
    Verdict verdict = proof_verdict(proof);
    assert_blames(proof, &verdict, 2, sources);
    cr_assert_eq(verdict.mismatch.actual, 127);
}

Test(verify, matches_every_stripe_of_a_cascade_to_its_elements) {
    Proof *proof = compiled_block(OPTIMISE_SIZE);
    const Graph *graph = proof->source.graphs.items;
    Error error;
    Reference *reference = tflite_reference(proof_arena(), &proof->source, NULL, &error);
    Simulator *simulator = simulator_create(&proof->compiled, NULL, &error);
    const void *input = proof->verify.trials.items[0].inputs[0];
    memcpy(reference_input(reference, 0), input, 24 * 24 * 3);
    memcpy(simulator_input(simulator, 0), input, 24 * 24 * 3);
    Matching matching;
    cr_assert(reference_run(reference, &error) && match_operations(proof_arena(), &proof->source, reference,
                                                                   &proof->compiled, simulator, &matching, &error));
    simulator_destroy(simulator);
    cr_assert_not(matching.differs);
    const Stream *stream = proof->compiled.streams.items;
    cr_assert_gt(stream->operations.count, 12);
    for (int i = 0; i < stream->operations.count; i++) {
        const Match *match = &matching.streams[0][i];
        cr_assert_eq(match->kind, is_kernel_operation(stream->operations.items[i].kind) ? MATCH_EXACT : MATCH_NONE);
        if (match->kind == MATCH_EXACT)
            cr_assert_eq(match->tensor, graph->operators.items[stream->sources[i]].outputs.items[0]);
    }
}

Test(verify, finds_the_operators_of_a_file_that_is_slightly_wrong_inside) {
    static const char network[] =
        "{'inputs': [{'shape': [1, 8, 8, 8]}], 'layers': [{'op': 'CONV_2D'}, {'op': 'CONV_2D'},"
        " {'op': 'CONV_2D'}, {'op': 'MEAN', 'axes': [1, 2], 'scale': 50}]}";
    Proof *proof = proof_of("ethos-u55-128", network);
    const Graph *graph = proof->source.graphs.items;
    *(int8_t *)operator_input(graph, graph->operators.items, 1)->data ^= 1;
    proof_compile(proof);
    proof->source = test_model(proof_arena(), network);
    proof->compiled.source_map = (SourceMap){0};
    proof->compiled.streams.items->sources = NULL;

    Image attributed;
    Error error;
    cr_assert(attribute_if_exact(proof_arena(), &proof->source, &proof->compiled, &attributed, &error), "%s",
              error.message);
    unsigned seen = 0;
    for (int i = 0; i < attributed.streams.items->operations.count; i++)
        if (attributed.streams.items->sources[i] != NO_SOURCE)
            seen |= 1U << attributed.streams.items->sources[i];
    cr_assert_eq(seen, 0xF);
}

// The compiled model is of one network, and the source of another.
static Verdict verdict_against(const char *compiled_layers, const char *source_layers) {
    static const char *const start = "{'inputs': [{'shape': [1, 8, 8, 8], 'scale': 0.1}], 'layers': [";
    Proof *proof = proof_of("ethos-u55-128", arena_printf(proof_arena(), "%s%s]}", start, compiled_layers));
    proof->options.disabled[SWITCH_TABULATE_FLOATS] = true;
    proof_compile(proof);
    proof->source = test_model_printf(proof_arena(), "%s%s]}", start, source_layers);
    return proof_verdict(proof);
}

Test(verify, says_which_fused_operators_it_cannot_rule_out) {
    Verdict verdict = verdict_against(
        "{'op': 'PAD', 'paddings': [[0, 0], [2, 0], [1, 1], [0, 0]]}, {'op': 'CONV_2D', 'padding': 'valid'}",
        "{'op': 'PAD', 'paddings': [[0, 0], [0, 2], [1, 1], [0, 0]]}, {'op': 'CONV_2D', 'padding': 'valid'}");
    cr_assert_eq(verdict.mismatch.operator_index, 1);
    cr_assert(verdict.mismatch.unchecked.count == 1 && verdict.mismatch.unchecked.items[0] == 0);
}

Test(verify, blames_a_cpu_operator) {
    Verdict verdict = verdict_against(
        "{'op': 'ABS'}, {'op': 'DEQUANTIZE'}, {'op': 'SOFTMAX', 'name': 's'}, {'op': 'QUANTIZE'}, {'op': 'RELU', "
        "'scale': 0.005, 'zero_point': -128}",
        "{'op': 'ABS'}, {'op': 'DEQUANTIZE'}, {'op': 'L2_NORMALIZATION', 'name': 's'}, {'op': 'QUANTIZE'}, {'op': "
        "'RELU', 'scale': 0.005, 'zero_point': -128}");
    cr_assert_eq(verdict.mismatch.operator_index, 2, "%s", verdict.message);
    cr_assert_eq(verdict.mismatch.stream, NO_STREAM);
}

Test(verify, ignores_axes_of_one) {
    Verdict verdict = verdict_against("{'op': 'RESHAPE', 'shape': [8, 64, 1]}", "{'op': 'RESHAPE', 'shape': [8, 64]}");
    cr_assert_eq(verdict.kind, VERDICT_EXACT, "%s", verdict.message);
}

Test(verify, refuses_outputs_of_another_shape) {
    Verdict verdict = verdict_against("{'op': 'RELU'}", "{'op': 'RESHAPE', 'shape': [8, 64]}");
    cr_assert_eq(verdict.kind, VERDICT_INTERFACE);
    assert_contains(verdict.message, "int8 [1,8,8,8], where the source has int8 [8,64]");
}

Test(verify, finds_a_fault_that_shows_only_in_a_later_inference) {
    static const char *const network =
        "{'inputs': [{'shape': [1, 8], 'scale': 1}], 'outputs': ['sum'], 'layers': [{'op': 'VAR_HANDLE', 'name': 'v'},"
        " {'op': 'READ_VARIABLE', 'name': 'old', 'inputs': ['v'], 'outputs': [{'name': 'old', 'shape': [1, 8], "
        "'scale': 1}]},"
        " {'op': 'ADD', 'name': 'sum', 'inputs': ['input', 'old'], 'scale': 1},"
        " {'op': 'ASSIGN_VARIABLE', 'inputs': ['v', '";
    Proof *proof = proof_of("ethos-u55-128", arena_printf(proof_arena(), "%sinput']}]}", network));
    proof_compile(proof);
    proof->source = test_model_printf(proof_arena(), "%ssum']}]}", network);
    Verdict verdict = proof_verdict(proof);
    cr_assert_eq(verdict.kind, VERDICT_MISMATCH);
    cr_assert_eq(verdict.inference, 2);
}

Test(verify, passes_over_made_up_inputs_that_the_network_refuses) {
    Proof *proof =
        proof_of("ethos-u55-128", "{'inputs': [{'name': 'i', 'type': 'int32', 'shape': [3]}],"
                                  " 'layers': [{'op': 'GATHER', 'inputs': [{'shape': [4, 8]}, 'i']}, {'op': 'RELU'}]}");
    proof_compile(proof);
    Verdict verdict = proof_verdict(proof);
    cr_assert_eq(verdict.kind, VERDICT_EXACT);
    cr_assert_eq(verdict.compared, 2);
    proof->verify.trials.items[1].made_up = false;
    Error error;
    cr_assert_not(
        verify_compiled(proof_arena(), &proof->source, &proof->compiled, NULL, &proof->verify, &verdict, &error));
    assert_contains(error.message, "on random input 2: operator 0 (GATHER)");
}

// Takes one step off the top of the clamp of the last part.
static void damage(void *culprit, const char *pass, Program *program) {
    if (strcmp(pass, culprit) == 0)
        program->parts.items[program->parts.count - 1].arithmetic.max--;
}

static PassVerdicts verdicts_with_damage_in(const char *pass) {
    Proof *proof = proof_of("ethos-u55-128",
                            "{'inputs': [{'shape': [1, 4, 4, 4]}], 'layers': [{'op': 'CONV_2D', 'scale': 0.001}]}");
    proof->options.after_pass = damage;
    proof->options.context = (void *)pass;
    proof->verify.trials.count = 1;
    PassVerdicts verdicts;
    Error error;
    cr_assert(verify_each_pass(proof_arena(), &proof->source, &proof->options, &proof->verify, &verdicts, &error), "%s",
              error.message);
    return verdicts;
}

Test(verify, each_pass_names_the_pass_that_was_broken_on_purpose) {
    cr_assert_null(verdicts_with_damage_in("none").failure);
    static const char *const passes[] = {"remove-identity", "fold-stride"};
    for (int i = 0; i < COUNT_OF(passes); i++) {
        PassVerdicts verdicts = verdicts_with_damage_in(passes[i]);
        cr_assert_str_eq(verdicts.culprit, passes[i]);
        cr_assert_not(verdicts.needed);
        cr_assert(verdicts.failure->mismatch.actual == 126 && verdicts.failure->mismatch.expected == 127);
        FOR_EACH (pass, &verdicts.passes)
            if (strcmp(pass->name, passes[i]) == 0)
                cr_assert(pass->after.kind == VERDICT_MISMATCH && pass->without.kind == VERDICT_EXACT);
    }
}

Test(verify, a_stream_that_cannot_run_and_a_hazard_are_verdicts_too) {
    Proof *proof = compiled_block(OPTIMISE_PERFORMANCE);
    Stream *stream = proof->compiled.streams.items;
    FOR_EACH (operation, &stream->operations)
        operation->weights[0].length = operation->weights[0].length / 32 * 16;
    Verdict verdict = proof_verdict(proof);
    cr_assert_eq(verdict.kind, VERDICT_BROKEN);
    assert_contains(verdict.message, "CONV at word");

    proof =
        proof_of("ethos-u55-128", "{'inputs': [{'shape': [1, 4, 4, 4], 'type': 'int16'}], 'layers': [{'op': 'EXP'}]}");
    proof_compile(proof);
    stream = proof->compiled.streams.items;
    for (int i = 0; i < stream->operations.count; i++)
        if (stream->operations.items[i].kind == OPERATION_DMA_WAIT)
            stream->operations.items[i].kind = ((Operation *)stream->unaliased)[i].kind = OPERATION_KERNEL_WAIT;
    verdict = proof_verdict(proof);
    cr_assert_eq(verdict.kind, VERDICT_HAZARD);
    assert_contains(verdict.message, "DMA_WAIT");
}
