#include "tests/viz/cli/drive.h"

TestSuite(runtime_notes, .init = sandbox_open_with_network, .fini = sandbox_close);

Test(runtime_notes, every_report_names_what_micro_refuses) {
    static const char *const commands[] = {"run", "compile", "verify", "export", "ref"};
    sandbox_write_network("gelu.json", "{'inputs': [{'shape': [1, 8]}], 'layers': [{'op': 'GELU', 'name': 'g'}]}");
    for (int i = 0; i < COUNT_OF(commands); i++) {
        assert_contains(succeed("npusim %s gelu.json", commands[i]).out, "TFLite Micro refuses GELU 'g'");
        const cJSON *report = report_of("%s gelu.json", commands[i]);
        cr_expect_str_eq(text_at(report, "runtime_differences.0.outcome"), "refuses");
    }
    assert_contains(succeed("npusim run gelu.json").out, "only in the uncompiled model");
    assert_contains(succeed("npusim compile gelu.json --ignore-ops GELU").out, "1 on the CPU");
    assert_contains(succeed("npusim run output/gelu_vela.tflite").out, "1 on the CPU");
    cr_expect_null(strstr(succeed("npusim run net.json").out, "Micro"));
}
