#include "common/base/random.h"
#include "common/formats/arrays/npy.h"
#include "tests/support/support.h"
#include "tests/viz/cli/drive.h"

enum { INPUT_BYTES = 8 * 8 * 3, CLASSES = 10, SAMPLES = 5 };

TestSuite(run, .init = sandbox_open_with_network, .fini = sandbox_close);

static const int8_t *random_samples(void) {
    int8_t *data = NEW_ARRAY(sandbox_arena(), int8_t, SAMPLES * INPUT_BYTES);
    Random random = {7};
    for (int i = 0; i < SAMPLES * INPUT_BYTES; i++)
        data[i] = (int8_t)random_between(&random, -128, 127);
    return data;
}

// No network, licence, display or home folder is needed.
Test(run, the_main_job_works_with_an_empty_environment) {
    Outcome outcome = succeed("env -u DISPLAY -u HOME -u TERM npusim run models/kws.json");
    cr_assert_str_empty(outcome.err);
    static const char *const parts[] = {"ethos-u55-256",         "Cycles ",  " MHz)", "MAC use", "SRAM ", "Flash ",
                                        "0 hazards, 0 warnings", "bit-exact"};
    for (int i = 0; i < COUNT_OF(parts); i++)
        assert_contains(outcome.out, parts[i]);
}

Test(run, a_compiled_file_gives_the_same_cycles_and_outputs_as_its_source) {
    const cJSON *source = report_of("run net.json --output-dir a");
    succeed("npusim compile net.json && npusim ref net.json --output-dir c");
    const cJSON *compiled = report_of("run output/net_vela.tflite --output-dir b --repeat 3");
    succeed("cmp a/output_0.npy b/output_0.npy && cmp a/output_0.npy c/output_0.npy");
    cr_assert(cJSON_IsTrue(json_at(source, "exact")) && cJSON_IsNull(json_at(compiled, "exact")));
    cr_assert_gt(number_at(source, "cycles"), 0);
    cr_assert_eq(number_at(source, "cycles"), number_at(compiled, "cycles"));
    cr_assert_gt(number_at(compiled, "counters.axi1_rd_beats"), 0);
    cr_assert_eq(cJSON_GetArraySize(json_at(compiled, "hazards")) + cJSON_GetArraySize(json_at(compiled, "warnings")),
                 0);
    succeed("npusim ref net.json --seed 2 --output-dir d && ! cmp -s c/output_0.npy d/output_0.npy");
}

Test(run, each_half_runs_alone) {
    double cycles = number_at(report_of("run net.json --output-dir a"), "cycles");
    const cJSON *timing = report_of("run net.json --timing-only --output-dir b");
    const cJSON *values = report_of("run net.json --no-timing --kernels portable --output-dir c");
    cr_assert_eq(number_at(timing, "cycles"), cycles);
    cr_assert_eq(number_at(values, "cycles"), 0);
    succeed("test ! -e b/output_0.npy && cmp a/output_0.npy c/output_0.npy");
}

Test(run, a_slower_platform_takes_longer_and_is_named) {
    sandbox_write_network("slow.json", "{'axi0': {'rlatency': 500}, 'axi1': {'rlatency': 500}}");
    succeed("npusim compile net.json");
    const cJSON *usual = report_of("run output/net_vela.tflite");
    const cJSON *slow = report_of("run output/net_vela.tflite --platform slow.json");
    cr_assert_gt(number_at(slow, "cycles"), number_at(usual, "cycles"));
    assert_contains(text_at(slow, "platform"), "slow");
}

Test(run, a_file_for_another_npu_is_refused_with_both_names) {
    succeed("npusim compile net.json --accelerator-config ethos-u65-256");
    const char *message =
        shell("npusim run output/net_vela.tflite --accelerator-config ethos-u65-512 && echo >&2 ran").err;
    assert_contains(message, "ethos-u65-256");
    assert_contains(message, "ethos-u65-512");
}

Test(run, cpu_operators_are_named_with_their_reason) {
    const char *summary = succeed("npusim run net.json --ignore-ops MAX_POOL_2D").out;
    assert_contains(summary, "1 operator, whose time is not in the cycles");
    assert_contains(summary, "end to end, with about");
    assert_contains(summary, "MAX_POOL_2D 'pool': ");
    assert_contains(summary, "bit-exact");
}

Test(run, a_data_set_gives_what_its_samples_give_one_by_one) {
    const int8_t *data = random_samples();
    sandbox_write_array("batch.npy", TYPE_INT8, (Shape){4, {SAMPLES, 8, 8, 3}}, data);
    sandbox_write_array("stack.npy", TYPE_INT8, (Shape){5, {SAMPLES, 1, 8, 8, 3}}, data);
    sandbox_write("last.bin", (Bytes){(const uint8_t *)data + (SAMPLES - 1) * INPUT_BYTES, INPUT_BYTES});
    assert_contains(succeed("npusim run net.json --input batch.npy --threads 3 --output-dir a").out, "on 5 samples");
    succeed(
        "npusim ref net.json --input stack.npy --output-dir b && npusim run net.json --input last.bin --output-dir c");
    Tensor batch = sandbox_read_array("a/output_0.npy"), stack = sandbox_read_array("b/output_0.npy");
    cr_assert(shape_equal(&batch.shape, &(Shape){2, {SAMPLES, CLASSES}}));
    cr_assert(shape_equal(&stack.shape, &(Shape){3, {SAMPLES, 1, CLASSES}}));
    cr_assert_arr_eq(batch.data, stack.data, SAMPLES * CLASSES);
    cr_assert_arr_eq((const int8_t *)batch.data + (SAMPLES - 1) * CLASSES, sandbox_read_array("c/output_0.npy").data,
                     CLASSES);
    cr_assert_arr_neq(batch.data, (const int8_t *)batch.data + CLASSES, CLASSES);
}

Test(run, floats_are_quantised_and_outputs_dequantised) {
    const int8_t *data = random_samples();
    double reals[INPUT_BYTES];
    for (int i = 0; i < INPUT_BYTES; i++)
        reals[i] = 0.5 * (data[i] + 3) + (i % 2 ? 0.2 : -0.2);
    sandbox_write_array("stored.npy", TYPE_INT8, (Shape){4, {1, 8, 8, 3}}, data);
    sandbox_write_array("real.npy", TYPE_FLOAT64, (Shape){3, {8, 8, 3}}, reals);
    const cJSON *report = report_of("run net.json --input stored.npy --output-dir a");
    cr_assert_str_empty(succeed("npusim run net.json --input real.npy --dequantise --output-dir b").err);
    Tensor stored = sandbox_read_array("a/output_0.npy"), real = sandbox_read_array("b/output_0.npy");
    cr_assert_eq(real.type, TYPE_FLOAT32);
    for (int i = 0; i < CLASSES; i++) {
        double steps = ((const int8_t *)stored.data)[i] - number_at(report, "outputs.0.zero_point");
        cr_assert_eq(((const float *)real.data)[i], (float)((float)number_at(report, "outputs.0.scale") * steps));
    }
    for (int i = 0; i < INPUT_BYTES; i++)
        reals[i] *= 100;
    sandbox_write_array("loud.npy", TYPE_FLOAT64, (Shape){3, {8, 8, 3}}, reals);
    assert_contains(succeed("npusim ref net.json --input loud.npy").err, "clamped to the input's range, -62.5 to 65");
}

Test(run, a_wrong_input_is_explained_with_both_shapes_and_types) {
    const int8_t *data = random_samples();
    sandbox_write_array("nchw.npy", TYPE_INT8, (Shape){4, {1, 3, 8, 8}}, data);
    sandbox_write_array("unsigned.npy", TYPE_UINT8, (Shape){4, {1, 8, 8, 3}}, data);
    sandbox_write("floats.bin", (Bytes){(const uint8_t *)data, 4 * INPUT_BYTES});
    assert_contains(fail_with(2, "npusim run net.json --input nchw.npy"),
                    "nchw.npy: it holds int8 [1,3,8,8], but the model's input 'x' is int8 [1,8,8,3]");
    assert_contains(fail_with(2, "npusim ref net.json --input unsigned.npy"), "holds uint8 [1,8,8,3], but");
    assert_contains(fail_with(2, "npusim run net.json --input floats.bin"), "768 bytes");
    assert_contains(fail_with(2, "npusim run net.json --input nchw.npy --input nchw.npy"), "has 1 input, but");
}

Test(run, inputs_of_a_data_set_agree_in_count_or_serve_every_sample) {
    const int8_t *data = random_samples();
    sandbox_write_network("add.json", "{'inputs': [{'name': 'a', 'shape': [1, 4]}, {'name': 'b', 'shape': [1, 4]}],"
                                      "'layers': [{'op': 'ADD', 'inputs': ['a', 'b']}]}");
    for (int count = 1; count <= 3; count++)
        sandbox_write_array(arena_printf(sandbox_arena(), "%d.npy", count), TYPE_INT8, (Shape){2, {count, 4}}, data);
    cr_assert_eq(number_at(report_of("run add.json --input 1.npy --input 3.npy"), "samples"), 3);
    assert_contains(fail_with(2, "npusim run add.json --input 2.npy --input 3.npy"),
                    "3 samples, but an earlier input holds 2");
}

Test(run, a_chips_platform_brings_its_npu_and_warns_of_another) {
    Outcome outcome = succeed("npusim run net.json --platform nxp-imx93 --json -");
    cr_assert_str_eq(text_at(parse_json(outcome.out), "npu"), "ethos-u65-256");
    cr_assert(!strstr(outcome.err, "warning:"));
    assert_contains(succeed("npusim run net.json --platform himax-we2 --accelerator-config ethos-u55-32").err,
                    "himax-we2 has an ethos-u55-64");
    assert_contains(succeed("npusim compile net.json && npusim run output/net_vela.tflite --platform himax-we2").err,
                    "are not that chip's");
    assert_contains(succeed("npusim run net.json --platform nxp-imx93 --memory-mode Shared_Sram").err,
                    "puts the arena on AXI1");
    assert_contains(succeed("echo '{\"npu\": \"ethos-u55-32\"}' | npusim run net.json --platform /dev/stdin").out,
                    "ethos-u55-32");
    const cJSON *points = json_at(report_of("sweep net.json --platform himax-we2,nxp-imx93"), "points");
    cr_assert_eq(cJSON_GetArraySize(points), 2);
    cr_assert_str_eq(text_at(points, "0.npu"), "ethos-u55-64");
}

Test(run, an_archive_gives_its_only_array_or_the_one_with_the_inputs_name) {
    int8_t values[2][192] = {{0}, {100, -100, 50}};
    Tensor arrays[] = {{"other", TYPE_INT8, {3, {8, 8, 3}}, .data = values[0]},
                       {"x", TYPE_INT8, {3, {8, 8, 3}}, .data = values[1]}};
    Bytes file;
    Error error;
    for (int count = 1; count <= 2; count++) {
        cr_assert(npz_write(sandbox_arena(), &(TensorList){arrays, count, count}, &file, &error));
        sandbox_write("x.npz", file);
        sandbox_write("x.bin", (Bytes){(const uint8_t *)values[count - 1], sizeof *values});
        succeed("npusim ref net.json --input x.npz --output-dir a && npusim ref net.json --input x.bin --output-dir b "
                "&& cmp a/output_0.npy b/output_0.npy");
    }
    assert_contains(fail_with(2, "npusim ref models/kws.json --input x.npz"), "2 arrays, and none is named");
}
