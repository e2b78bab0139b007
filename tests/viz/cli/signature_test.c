#include "common/formats/tflite/tflite.h"
#include "tests/viz/cli/drive.h"

#define GRAPH(layer) "{'inputs':[{'shape':[1,8,8,4]}],'layers':[" layer "]"

// JSON networks have no signatures, so they are added here.
static void open_with_two_signatures(void) {
    sandbox_open();
    Arena *arena = sandbox_arena();
    Model model = test_model(arena, GRAPH("{'op':'CONV_2D','filters':8,'kernel':1}") ",'subgraphs':[" GRAPH(
                                        "{'op':'CONV_2D','filters':16,'kernel':1},{'op':'DEQUANTIZE'}") "}]}");
    PUSH(arena, &model.signatures, (Signature){.key = "detect"});
    PUSH(arena, &model.signatures, (Signature){.key = "classify", .graph = 1});
    Bytes file;
    Error error;
    cr_assert(tflite_write(arena, &model, &file, &error));
    sandbox_write("two.tflite", file);
}

TestSuite(signature, .init = open_with_two_signatures, .fini = sandbox_close);

Test(signature, chooses_what_runs_and_cpu_operators_count_everywhere) {
    const cJSON *first = report_of("run two.tflite");
    const cJSON *second = report_of("run two.tflite --signature classify");
    cr_assert_eq(number_at(first, "macs"), 8 * 8 * 4 * 8);
    cr_assert_eq(number_at(first, "cpu_operators.0.subgraph"), 1);
    cr_assert_eq(number_at(second, "macs"), 8 * 8 * 4 * 16);
    cr_assert(cJSON_IsTrue(json_at(second, "exact")));
    assert_contains(fail_with(2, "npusim ref two.tflite --signature find"), "classify");
}

Test(signature, every_one_is_verified_and_listed) {
    succeed("npusim compile two.tflite");
    assert_contains(succeed("npusim verify two.tflite --compiled output/two_vela.tflite").out, "Signature classify");
    assert_contains(succeed("npusim disasm output/two_vela.tflite").out, "Stream 0 in subgraph 1");
    assert_contains(succeed("npusim inspect output/two_vela.tflite").out, "Subgraph 1");
    assert_contains(fail_with(2, "npusim compile two.tflite --output-format raw"), "one signature");
}
