#include "tests/viz/cli/drive.h"

TestSuite(export, .init = sandbox_open_with_network, .fini = sandbox_close);

// Stands in for firmware: it checks the header's claims, and writes the arrays out as files.
static const char firmware[] =
    "#include \"net.h\"\n"
    "#include <stdint.h>\n"
    "#include <stdio.h>\n"
    "static void save(const char *name, const unsigned char *data, size_t size) {\n"
    "    FILE *file = fopen(name, \"wb\"); fwrite(data, 1, size, file); fclose(file);\n"
    "}\n"
    "extern const unsigned char __start_nn_model[];\n"
    "int main(void) {\n"
    "    const int shape[] = NET_INPUT_0_SHAPE;\n"
    "    save(\"model.bin\", net_model, sizeof net_model);\n"
    "    save(\"input.bin\", net_test_input_0, sizeof net_test_input_0);\n"
    "    save(\"output.bin\", net_test_output_0, sizeof net_test_output_0);\n"
    "    printf(\"%s %d %g %d %d %d\", NET_NPU, shape[3], NET_INPUT_0_SCALE, 1-NET_INPUT_0_ZERO_POINT,\n"
    "           (int)((uintptr_t)net_model % 256), (uintptr_t)net_model == (uintptr_t)__start_nn_model);\n"
    "    return NET_ARENA_BYTES <= NET_PLANNED_BYTES;\n"
    "}\n";

Test(export, arrays_for_two_npus_compile_as_c_and_cxx_and_match_their_test_vectors) {
    static const char *const builds[][2] = {{"ethos-u55-128", "cc -std=c99"},
                                            {"ethos-u55-256", "c++ -x c++ -std=c++11"}};
    sandbox_write("main.c", test_bytes(firmware));
    for (int i = 0; i < COUNT_OF(builds); i++) {
        succeed("npusim export net.json --accelerator-config %s --section nn_model --alignment 256 --output-dir .",
                builds[i][0]);
        cr_assert_str_eq(
            succeed("%s -Wall -Wextra -pedantic -Werror main.c net.c net_test.c && ./a.out", builds[i][1]).out,
            arena_printf(sandbox_arena(), "%s 3 0.5 4 0 1", builds[i][0]));
        succeed("npusim compile net.json --accelerator-config %s && cmp model.bin output/net_vela.tflite",
                builds[i][0]);
        // The C file is itself a model that npusim reads.
        succeed("npusim run net.c --input input.bin --output-dir got");
        cr_assert_arr_eq(sandbox_read_array("got/output_0.npy").data, sandbox_read("output.bin").data, 10);
    }
}

Test(export, lists_every_resolver_entry_once) {
    succeed("npusim export net.json --ignore-ops MAX_POOL_2D --symbol detector");
    const char *header = sandbox_text("output/detector.h");
    assert_contains(header, "#define DETECTOR_OPERATOR_COUNT 2\n");
    assert_contains(header,
                    "do { \\\n        (resolver).AddEthosU(); \\\n        (resolver).AddMaxPool2D(); \\\n    } while");
    assert_contains(fail_with(2, "npusim export net.json --symbol 3d-net"), "try 'model_3d_net'");
}

Test(export, warns_of_an_operator_that_the_runtime_lacks) {
    sandbox_write_network("gelu.json", "{'inputs': [{'shape': [1, 16]}], 'layers': [{'op': 'GELU'}]}");
    Outcome outcome = succeed("npusim export gelu.json --ignore-ops GELU");
    assert_contains(outcome.out, "TFLite Micro refuses GELU");
    cr_assert_null(strstr(outcome.err, "GELU"), "it is said twice");
}

// A transposed convolution on the CPU sums into 32-bit scratch memory, which is no part of the compiler's plan.
Test(export, the_arena_has_room_for_what_cpu_kernels_ask_for) {
    sandbox_write_network("up.json", "{'inputs': [{'shape': [1, 32, 32, 4]}], 'layers': ["
                                     "{'op': 'TRANSPOSE_CONV', 'filters': 8, 'kernel': [2, 2], 'stride': 2}]}");
    const cJSON *report = report_of("export up.json --ignore-ops TRANSPOSE_CONV");
    double tensors = 32 * 32 * 4 + 64 * 64 * 8, scratch = 4 * 64 * 64 * 8;
    cr_assert_gt(number_at(report, "runtime_arena_bytes"), tensors + scratch);
    cr_assert_lt(number_at(report, "runtime_arena_bytes"), tensors + scratch + 4096);
}

// The runtime widens all of a layer's int4 weights at once, in scratch memory.
Test(export, the_arena_has_room_for_widened_int4_weights) {
    sandbox_write_network("int4.json", "{'inputs': [{'shape': [1, 256]}], 'layers': ["
                                       "{'op': 'FULLY_CONNECTED', 'weights': {'type': 'int4'}}]}");
    const cJSON *report = report_of("export int4.json --ignore-ops FULLY_CONNECTED");
    cr_assert_gt(number_at(report, "runtime_arena_bytes"), 256 * 256 + 2 * 256);
    cr_assert_lt(number_at(report, "runtime_arena_bytes"), 256 * 256 + 8192);
}

Test(export, the_arena_has_room_for_the_scratch_memory_of_cmsis_nn) {
    sandbox_write_network("wide.json", "{'inputs': [{'shape': [1, 7, 7, 28]}], 'layers': "
                                       "[{'op': 'DEPTHWISE_CONV_2D', 'kernel': 7, 'padding': 'valid'}]}");
    const cJSON *report = report_of("export wide.json --ignore-ops DEPTHWISE_CONV_2D");
    cr_assert_gt(number_at(report, "runtime_arena_bytes"), 4 * 124 * 7 * 7 + 7 * 7 * 28);
}
