#include "tests/compiler/verify/proof.h"

TestSuite(subgraphs, .fini = proof_finish);

#define MAP "'type':'int8','shape':[1,16,16,8],'scale':0.05,'zero_point':0"
#define COUNTER "'type':'int32','shape':[1]"
#define CONV(name, input) \
    "{'op':'CONV_2D','name':'" name "','input':'" input "','filters':8,'kernel':3,'scale':0.05,'zero_point':0}"
#define TAKES_X "{'inputs':[{'name':'x'," MAP "}],'layers':["
#define TAKES_BOTH "{'inputs':[{'name':'i'," COUNTER "},{'name':'x'," MAP "}],'layers':["
#define BELOW_3 TAKES_BOTH "{'op':'LESS','input':'i','other':{'values':[3]}}]}"
#define BODY                                                                                          \
    TAKES_BOTH "{'op':'ADD','name':'j','input':'i','other':{'values':[1]}}," CONV("a", "x") "," CONV( \
        "y", "a") "],"                                                                                \
                  "'outputs':['j','y']}"
#define LOOP(name, counter, input)                                                            \
    "{'op':'WHILE','inputs':['" counter "','" input "'],'cond_subgraph':1,'body_subgraph':2," \
    "'outputs':[{'name':'" name "_count'," COUNTER "},{'name':'" name "'," MAP "}]}"
#define MAIN(layers)                                                                                            \
    "{'inputs':[{'name':'x'," MAP "}],'constants':[{'name':'zero'," COUNTER ",'values':[0]}],'layers':[" layers \
    "],'subgraphs':[" BELOW_3 "," BODY "]}"
// `a` is needed after the loop.
#define LOOPING MAIN(CONV("a", "x") "," LOOP("b", "zero", "a") ",{'op':'ADD','inputs':['a','b']}")
#define POOL(name, input) "{'op':'MAX_POOL_2D','name':'" name "','input':'" input "','kernel':1}"
#define LSTM "{'op':'UNIDIRECTIONAL_SEQUENCE_LSTM','units':8}"
#define SEQUENCE "{'inputs':[{'shape':[1,3,8]}],'layers':["

static RunResult timing_of(const Image *compiled, bool skip_values) {
    Error error;
    Simulator *simulator = simulator_create(compiled, &(SimulatorOptions){.skip_values = skip_values}, &error);
    cr_assert(simulator && simulator_run(simulator, &error), "%s", error.message);
    RunResult result = {.counters = simulator_result(simulator)->counters};
    result.findings = findings_copy(proof_arena(), &simulator_result(simulator)->findings);
    simulator_destroy(simulator);
    return result;
}

Test(subgraphs, a_loop_counts_its_body_once_for_each_turn) {
    Proof *proof = proof_of("ethos-u55-128", LOOPING);
    proof_holds(proof, 2);
    cr_assert_eq(proof->compilation.cpu_operators.items[1].graph, 1);
    cr_assert_eq(compiled_cpu_operators(&proof->compiled), 2);
    TimingCounters whole = timing_of(&proof->compiled, false).counters;
    cr_assert_eq(whole.macs, (1 + 3 * 2) * 16 * 16 * 8 * 8 * 9);
    cr_assert_gt(whole.cycles, 3 * timing_of(compiled_subgraph(&proof->compiled, 2), true).counters.cycles);
    cr_assert_eq(timing_of(&proof->compiled, true).counters.cycles, whole.cycles);
}

#define FLOATS "'type':'float32','shape':[1,8]"
#define TAKES_FLOATS "{'inputs':[{'name':'i'," COUNTER "},{'name':'x'," FLOATS "}],'layers':["

Test(subgraphs, the_counter_of_a_float_loop_stays_on_the_cpu) {
    Proof *proof =
        proof_of("ethos-u55-128",
                 "{'inputs':[{'name':'x'," FLOATS "}],'constants':[{'name':'zero'," COUNTER ",'values':[0]}],'layers':["
                 "{'op':'WHILE','inputs':['zero','x'],'cond_subgraph':1,'body_subgraph':2,"
                 "'outputs':[{'name':'count'," COUNTER "},{'name':'y'," FLOATS "}]}],'subgraphs':[" TAKES_FLOATS
                 "{'op':'LESS','input':'i','other':{'values':[3]}}]}," TAKES_FLOATS
                 "{'op':'ADD','name':'j','input':'i','other':{'values':[1]}},"
                 "{'op':'TANH','name':'y','input':'x'}],'outputs':['j','y']}]}");
    proof_holds(proof, 4);
    cr_assert_eq(compiled_npu_operators(&proof->compiled), 0);
}

Test(subgraphs, two_loops_may_share_their_subgraphs) {
    proof_holds(proof_of("ethos-u65-512",
                         MAIN(LOOP("a", "zero", "x") "," LOOP("b", "zero", "a") ",{'op':'ADD','inputs':['a','b']}")),
                3);
}

Test(subgraphs, the_budget_is_for_the_whole_arena) {
    Proof *proof = proof_of("ethos-u55-128", LOOPING);
    Error error;
    proof->options.target.arena_cache_size = 4096;
    cr_assert_not(compile(proof_arena(), &proof->source, &proof->options, &proof->compilation, &error));
    int64_t least = proof->compilation.least_bytes;
    cr_assert_gt(least, 3 * 2048);
    for (int64_t budget = least; budget < least + 4000; budget += 1500) {
        proof->options.target.arena_cache_size = budget;
        proof_holds(proof, 2);
        cr_assert_leq(proof->compiled.arena_bytes, budget);
    }
}

Test(subgraphs, a_body_that_overwrites_its_callers_tensor_is_a_hazard) {
    Proof *proof = proof_of("ethos-u55-128", LOOPING);
    proof_compile(proof);
    const Image *body = compiled_subgraph(&proof->compiled, 2);
    int held = proof->compiled.graph->operators.items[1].inputs.items[1];
    ((Place *)body->places)[body->graph->inputs.items[1]] = proof->compiled.places[held];
    FindingList hazards = timing_of(&proof->compiled, true).findings.hazards;
    cr_assert_gt(hazards.count, 0);
    assert_contains(hazards.items[0].message, "subgraph 2 overwrites tensor 'a'");
}

static Proof *with_second_signature(const char *json) {
    Proof *proof = proof_of("ethos-u55-128", json);
    PUSH(proof_arena(), &proof->source.signatures, (Signature){.key = "first"});
    PUSH(proof_arena(), &proof->source.signatures, (Signature){.key = "second", .graph = 1});
    return proof;
}

Test(subgraphs, signatures_share_the_arena) {
    Proof *proof = with_second_signature(TAKES_X CONV("y", "x") "],'subgraphs':[" TAKES_X CONV("z", "x") "]}]}");
    Error error;
    proof->options.optimise = OPTIMISE_SIZE;
    proof_holds(proof, 0);
    cr_assert_leq(proof->compiled.arena_bytes, 2 * 2048 + 1024);
    cr_assert_not(model_choose_signature(&proof->source, "secnod", &error));
    assert_contains(error.message, "second");
    cr_assert(model_choose_signature(&proof->source, "second", &error));
    proof->compiled = *compiled_subgraph(&proof->compiled, 1);
    Verdict verdict = proof_verdict(proof);
    cr_assert(verdict.kind == VERDICT_EXACT && verdict.coverage.tests_npu);
}

Test(subgraphs, no_signature_overwrites_the_state_of_another) {
    Proof *proof = with_second_signature(SEQUENCE LSTM "],'subgraphs':[" TAKES_X CONV("z", "x") "]}]}");
    proof_holds(proof, 0);
    const Image *second = compiled_subgraph(&proof->compiled, 1);
    for (int t = 0; t < proof->compiled.graph->tensors.count; t++)
        if (proof->compiled.graph->tensors.items[t].is_variable)
            for (int side = 0; side < 2; side++)
                cr_assert_lt(proof->compiled.places[t].offset,
                             second->places[(side ? second->graph->outputs : second->graph->inputs).items[0]].offset);
}

Test(subgraphs, the_runtime_keeps_the_cpus_state_in_any_subgraph) {
    Proof *proof = with_second_signature(SEQUENCE "{'op':'TANH'}," LSTM "],'subgraphs':[" SEQUENCE LSTM "]}]}");
    PUSH(proof_arena(), &proof->options.ignored_operators, "UNIDIRECTIONAL_SEQUENCE_LSTM");
    proof_holds(proof, 2);
    int variables = 0;
    for (int g = 0; g < 2; g++) {
        const Image *part = compiled_subgraph(&proof->compiled, g);
        for (int t = 0; t < part->graph->tensors.count; t++)
            if (part->graph->tensors.items[t].is_variable) {
                variables++;
                cr_assert(part->places[t].store == NO_STORE && proof->compiled.places[t].store == NO_STORE);
            }
    }
    cr_assert_eq(variables, 4);
}

Test(subgraphs, the_arena_outlives_the_last_cpu_kernel_where_it_holds_state) {
    Proof *proof = proof_of("ethos-u55-128", SEQUENCE LSTM ",{'op':'MEAN','axes':[1]}]}");
    proof_holds(proof, 0);
    cr_assert_eq(proof->compiled.streams.count, 1);
    PUSH(proof_arena(), &proof->options.ignored_operators, "MEAN");
    proof_holds(proof, 1);
    cr_assert_eq(proof->compiled.streams.count, 2);
    cr_assert_eq(proof->compiled.streams.items[1].operator_index, 2);
    cr_assert_eq(proof->compiled.streams.items[1].operations.count, 1);
}

Test(subgraphs, each_tensor_has_one_writer) {
    Proof *proof = proof_of("ethos-u55-128",
                            TAKES_X CONV("g", "x") "," POOL("b", "x") "," CONV("f", "b") "," POOL("d", "b") "," CONV(
                                "e", "d") ",{'op':'CONCATENATION','inputs':['g','f','e'],'axis':3}]}");
    PUSH(proof_arena(), &proof->options.ignored_operators, "MAX_POOL_2D");
    proof->options.disabled[SWITCH_REORDER] = true;
    proof_holds(proof, 2);
    const Graph *graph = proof->compiled.graph;
    int *writers = NEW_ARRAY(proof_arena(), int, graph->tensors.count), handed_on = 0;
    FOR_EACH (op, &graph->operators) {
        FOR_EACH (input, &op->inputs)
            handed_on += is_partial_tensor(&graph->tensors.items[*input]) && writers[*input];
        FOR_EACH (output, &op->outputs)
            cr_assert_eq(++writers[*output], 1);
    }
    cr_assert_eq(handed_on, 2);
}

Test(subgraphs, a_loop_that_cannot_be_run_is_timed_once_with_a_warning) {
    Proof *proof =
        proof_of("ethos-u55-128", MAIN(LOOP("a", "zero", "x") ",{'op':'CUSTOM','custom_code':'mine','inputs':['a']}"));
    proof_compile(proof);
    RunResult result = timing_of(&proof->compiled, true);
    cr_assert_eq(result.counters.macs, 2 * 16 * 16 * 8 * 8 * 9);
    cr_assert_eq(result.findings.warnings.count, 1);
    assert_contains(result.findings.warnings.items[0].message, "each loop's body once");
}
