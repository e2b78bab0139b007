#include "tests/viz/cli/drive.h"

TestSuite(unknown_operator, .init = sandbox_open, .fini = sandbox_close);

#define FEATURES_AND_DECODED                                                      \
    "{'inputs':[{'shape':[1,4,4,2]}],'outputs':['decoded','features'],'layers':[" \
    "{'op':'CONV_2D','filters':4,'kernel':3,'name':'features'},"                  \
    "{'op':'CUSTOM','custom_code':'Mine','name':'decoded'}]}"

Test(unknown_operator, blocks_only_the_outputs_that_depend_on_it) {
    sandbox_write_network("net.json", FEATURES_AND_DECODED);
    assert_contains(succeed("npusim ref net.json --output-dir a").err, "output 0 is not computed");
    assert_contains(succeed("npusim run net.json --output-dir b").err, "(Mine)");
    succeed("test ! -e a/output_0.npy && test ! -e b/output_0.npy && cmp a/output_1.npy b/output_1.npy");
    assert_contains(succeed("npusim verify net.json").err, "output 0 is not judged");
}

Test(unknown_operator, every_report_names_the_blocked_output) {
    sandbox_write_network("net.json", FEATURES_AND_DECODED);
    Outcome run = succeed("npusim run net.json");
    assert_contains(run.err, "output 0 is not computed");
    assert_contains(run.out, "but for 1 output");
    const cJSON *report = report_of("verify net.json");
    cr_assert_str_eq(text_at(report, "verdict"), "exact");
    cr_assert_eq(cJSON_GetArraySize(json_at(report, "blocked_outputs")), 1);
    cr_assert_eq(number_at(report, "blocked_outputs.0.output"), 0);
    cr_assert_str_eq(text_at(report, "blocked_outputs.0.name"), "decoded");
    assert_contains(text_at(report, "blocked_outputs.0.blocked_by"), "(Mine)");
}

Test(unknown_operator, a_test_vector_expects_nothing_of_a_blocked_output) {
    sandbox_write_network("net.json", FEATURES_AND_DECODED);
    assert_contains(succeed("npusim export net.json").err, "output 0 is not computed");
    const char *const files[] = {"output/net.h", "output/net_test.c"};
    for (int i = 0; i < COUNT_OF(files); i++) {
        cr_assert_null(strstr(sandbox_text(files[i]), "net_test_output_0"));
        assert_contains(sandbox_text(files[i]), "net_test_output_1");
    }
}

Test(unknown_operator, an_npu_that_feeds_only_blocked_outputs_is_not_judged) {
    sandbox_write_network("net.json",
                          "{'inputs':[{'name':'x','shape':[1,4,4,2]}],'outputs':['decoded','real'],'layers':["
                          "{'op':'CONV_2D','filters':4,'kernel':3},"
                          "{'op':'CUSTOM','custom_code':'Mine','name':'decoded'},"
                          "{'op':'DEQUANTIZE','input':'x','name':'real'}]}");
    cr_assert(cJSON_IsNull(json_at(report_of("run net.json"), "exact")));
    Outcome verify = succeed("npusim verify net.json --json -");
    cr_assert_str_eq(text_at(parse_json(verify.out), "verdict"), "not-judged");
    assert_contains(verify.err, "no output that can be compared comes from the NPU");
}
