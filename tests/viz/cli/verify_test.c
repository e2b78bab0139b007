#include "tests/viz/cli/drive.h"

TestSuite(verify_command, .init = sandbox_open, .fini = sandbox_close);

static void write_network(const char *name, double alpha) {
    sandbox_write_network(name, arena_printf(sandbox_arena(),
                                             "{'inputs': [{'shape': [1, 6, 6, 8]}], 'layers': [{'op': 'CONV_2D'}, "
                                             "{'op': 'LEAKY_RELU', 'name': 'leak', 'alpha': %g, 'scale': 0.03},"
                                             " {'op': 'MAX_POOL_2D', 'kernel': 2}]}",
                                             alpha));
}

Test(verify_command, proves_a_network_and_each_pass) {
    write_network("net.json", 0.2);
    assert_contains(succeed("npusim verify net.json --count 3").out,
                    "bit-exact against the reference, on 7 random or extreme inputs");
    const cJSON *report = report_of("verify net.json --count 1 --each-pass");
    cr_assert_str_eq(text_at(report, "verdict"), "exact");
    cr_assert_str_eq(text_at(report, "passes.0.without"), "exact");
    assert_contains(fail_with(1, "npusim verify net.json --each-pass --arena-cache-size 16"), "the least that fits");
}

Test(verify_command, names_the_operator_element_values_and_commands) {
    write_network("net.json", 0.2);
    write_network("other.json", 0.5);
    succeed("npusim compile other.json --output-dir . && head -c 288 models/kws.json > x.bin");
    assert_contains(succeed("npusim verify other.json --compiled other_vela.tflite --input x.bin").out,
                    "1 given input");
    Outcome outcome = shell("npusim verify net.json --compiled other_vela.tflite --json report.json");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.out, "First at  operator 1 (LEAKY_RELU 'leak')");
    assert_contains(outcome.out, "operator 0 (CONV_2D");
    assert_contains(outcome.out, "output elements differ");
    assert_contains(outcome.err, "other_vela.tflite does not compute net.json");
    const cJSON *report = parse_json(sandbox_text("report.json"));
    cr_assert_str_eq(text_at(report, "mismatch.tensor"), "leak");
    cr_assert_lt(number_at(report, "mismatch.actual"), number_at(report, "mismatch.expected"));
    cr_assert_lt(number_at(report, "mismatch.writer.first_word"), number_at(report, "mismatch.writer.last_word"));
}

Test(verify_command, says_what_is_proved_and_saves_what_shows_a_difference) {
    write_network("net.json", 0.2);
    write_network("other.json", 0.21);
    assert_contains(succeed("npusim verify net.json").out, "proved equal for every input: all 3 operators");
    cr_assert_null(strstr(succeed("npusim verify net.json --no-proof").out, "proved"));
    succeed("npusim compile other.json --output-dir .");
    fail_with(1, "npusim verify net.json --compiled other_vela.tflite --output-dir found");
    fail_with(1, "npusim verify net.json --compiled other_vela.tflite --input found/witness_0.npy");
    const cJSON *report = report_of("verify net.json --compiled other_vela.tflite --tolerance 9");
    cr_assert_str_eq(text_at(report, "verdict"), "within-tolerance");
    cr_assert_gt(number_at(report, "tested_operators"), 0);
    assert_contains(succeed("npusim verify net.json --compiled other_vela.tflite --tolerance 9").out,
                    "a larger one behind it is seen only if an output showed it");
}

// Only an input that is near one corner of its range gets through the second layer.
static void write_hidden_network(const char *name, double alpha) {
    const char *weights = "1, -1";
    for (int i = 0; i < 5; i++)
        weights = arena_printf(sandbox_arena(), "%s, %s", weights, weights);
    sandbox_write_network(
        name,
        arena_printf(sandbox_arena(),
                     "{'inputs': [{'shape': [1, 64], 'scale': 1}], 'layers': [{'op': 'LEAKY_RELU', 'alpha': %g, "
                     "'scale': 1}, {'op': 'FULLY_CONNECTED', 'units': 1, 'weights': {'values': [%s], 'scale': 1}, "
                     "'bias': {'values': -4800}, 'activation': 'relu', 'scale': 1}]}",
                     alpha, weights));
}

Test(verify_command, opens_the_viewer_on_the_operators_own_input_if_no_other_shows_its_difference) {
    write_hidden_network("net.json", 0.2);
    write_hidden_network("other.json", 0.21);
    succeed("npusim compile other.json --output-dir .");
    Outcome outcome = shell("npusim verify net.json --count 2 --compiled other_vela.tflite --seed=5");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.out, "npusim view net.json --compiled other_vela.tflite --seed 5 --difference\n");
}

Test(verify_command, removes_the_witnesses_of_an_earlier_run_and_no_other_files) {
    write_network("net.json", 0.2);
    write_network("other.json", 0.3);
    succeed("npusim compile other.json --output-dir . && npusim run net.json --output-dir found");
    fail_with(1, "npusim verify net.json --compiled other_vela.tflite --output-dir found");
    succeed("test -e found/witness_0.npy && echo mine >found/witness_7.npy");
    assert_contains(succeed("npusim verify net.json --output-dir found").err, "witness_7.npy is no result of this run");
    cr_assert_str_eq(succeed("ls found").out, "output_0.npy\nwitness_7.npy\n");
    succeed("npusim verify net.json --output-dir unneeded && test ! -e unneeded");
}

Test(verify_command, refuses_files_in_the_wrong_places) {
    write_network("net.json", 0.2);
    succeed("npusim compile net.json --output-dir .");
    assert_contains(fail_with(2, "npusim verify net_vela.tflite"), "give the source network");
    assert_contains(fail_with(2, "npusim verify net.json --compiled net.json"), "has no command stream");
    assert_contains(fail_with(2, "npusim verify net.json --compiled net_vela.tflite --each-pass"), "cannot go with");
    assert_contains(fail_with(1, "npusim verify models/kws.json --compiled net_vela.tflite"), "where the source has");
}

Test(verify_command, fuzz_does_not_depend_on_threads) {
    const cJSON *one = report_of("fuzz --seed 500 --count 12 --threads 1");
    const cJSON *three = report_of("fuzz --seed 500 --count 12 --threads 3");
    cr_assert_eq(number_at(one, "networks"), 12);
    cr_assert(cJSON_Compare(one, three, true));
}

Test(verify_command, equal_bytes_under_another_quantisation_are_another_interface) {
    static const char pool[] =
        "{'inputs': [{'shape': [1, 4, 4, 8], %s}], 'layers': [{'op': 'MAX_POOL_2D', 'kernel': 2}]}";
    static const char *const kinds[] = {"'scale': 0.5, 'zero_point': 1", "'scale': 0.25, 'zero_point': 1",
                                        "'scale': 0.5, 'zero_point': 2"};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        sandbox_write_network(i ? "other.json" : "net.json", arena_printf(sandbox_arena(), pool, kinds[i]));
        for (int raw = 0; i && raw < 2; raw++) {
            succeed("npusim compile other.json --output-format %s", raw ? "raw" : "tflite");
            assert_contains(
                fail_with(1, "npusim verify net.json --compiled output/other_vela.%s", raw ? "npz" : "tflite"),
                "where the source has scale 0.5 and zero point 1");
        }
    }
}

Test(verify_command, nothing_is_called_exact_if_nothing_ran_on_the_npu) {
    static const char *const commands[] = {"run", "verify --each-pass", "verify"};
    write_network("net.json", 0.2);
    for (int i = 0; i < COUNT_OF(commands); i++) {
        Outcome outcome =
            succeed("npusim %s net.json --ignore-ops CONV_2D,LEAKY_RELU,MAX_POOL_2D --json report.json", commands[i]);
        cr_assert(!strstr(outcome.out, "exact") && strstr(outcome.out, "judged"), "%s", outcome.out);
        const cJSON *report = parse_json(sandbox_text("report.json"));
        cr_assert(i ? strcmp(text_at(report, "verdict"), "not-judged") == 0 : cJSON_IsNull(json_at(report, "exact")));
    }
}

Test(verify_command, prints_a_view_command_that_can_be_pasted_and_opens_at_the_mismatch) {
    write_network("net.json", 0.2);
    write_network("other.json", 0.3);
    succeed("npusim compile other.json --output-dir .");
    Outcome outcome = shell("npusim verify net.json --compiled other_vela.tflite --output-dir \"it's here\"");
    assert_contains(outcome.out, "--input 'it'\\''s here/witness_0.npy' --script 'it'\\''s here/witness.script'");
    cr_assert_str_eq(sandbox_text("it's here/witness.script"), "goto mismatch\n");
}

Test(verify_command, a_converters_long_name_does_not_crowd_out_the_cause) {
    static const char *const names[] = {"net.json", "other.json"};
    for (int i = 0; i < COUNT_OF(names); i++)
        sandbox_write_network(names[i],
                              arena_printf(sandbox_arena(),
                                           "{'inputs': [{'shape': [1, 1], 'scale': 1}], 'layers': [{'op': "
                                           "'FULLY_CONNECTED', 'name': 'model/dense/MatMul;%0600d', 'units': 1, "
                                           "'weights': {'values': [%d], 'scale': 1}, 'scale': 1}]}",
                                           0, 2 + i));
    succeed("npusim compile other.json --output-dir .");
    assert_contains(fail_with(1, "npusim verify net.json --compiled other_vela.tflite"),
                    "(FULLY_CONNECTED 'dense'), weight [0,0] is 3, the source has 2");
}
