#include "tests/viz/cli/drive.h"

#include <math.h>

TestSuite(profile, .init = sandbox_open, .fini = sandbox_close);

static const cJSON *profile_of(const char *arguments) {
    return report_of("profile %s", arguments);
}

static double sum_of(const cJSON *rows, const char *key) {
    double sum = 0;
    const cJSON *row;
    cJSON_ArrayForEach(row, rows) sum += cJSON_IsNumber(json_at(row, key)) ? number_at(row, key) : 0;
    return sum;
}

Test(profile, operators_and_bounds_add_up_to_what_run_counts) {
    const char *arguments = "models/resnet.json --accelerator-config ethos-u65-512 --ignore-ops ADD";
    const cJSON *report = profile_of(arguments), *operators = json_at(report, "operators");
    const cJSON *run = report_of("run %s --timing-only", arguments);
    double cycles = number_at(run, "cycles");
    cr_assert_eq(sum_of(operators, "cycles"), cycles);
    cr_assert_eq(sum_of(json_at(report, "bounds"), "cycles"), cycles);
    cr_assert_eq(number_at(report, "pmu.NPU_ACTIVE"), cycles);
    cr_assert_eq(sum_of(operators, "axi1_bytes"),
                 16 * (number_at(run, "counters.axi1_rd_beats") + number_at(run, "counters.axi1_wr_beats")));
    const char *text = succeed("npusim profile %s --csv table.csv", arguments).out;
    assert_contains(text, "on the CPU: not timed");
    assert_contains(text, "3 operators on the CPU is not included");
    assert_contains(sandbox_text("table.csv"), "operator,kind,name,cycles,share");
}

Test(profile, the_verdict_follows_the_bottleneck) {
    sandbox_write_network("dense.json",
                          "{'inputs': [{'shape': [1, 256]}], 'layers': [{'op': 'FULLY_CONNECTED', 'units': 256}]}");
    const cJSON *report = profile_of("dense.json --platform corstone-300 --accelerator-config ethos-u55-128");
    assert_contains(text_at(report, "verdict.0"), "waiting for flash, so a larger NPU will not help");
    assert_contains(text_at(report, "operators.0.bound"), "flash bandwidth");

    sandbox_write("slow.json", test_bytes(JSON({"axi0" : {}, "axi1" : {"maxr" : 1, "rlatency" : 500}})));
    assert_contains(text_at(profile_of("dense.json --platform slow.json"), "operators.0.bound"), "flash latency");
    sandbox_write("free.json", test_bytes(JSON({"axi0" : {}, "axi1" : {}})));
    assert_contains(text_at(profile_of("dense.json --platform free.json"), "verdict.0"), "weight decoder");

    sandbox_write_network("conv.json",
                          "{'inputs': [{'shape': [1, 32, 32, 32]}], 'layers': [{'op': 'CONV_2D', 'filters': 32}]}");
    assert_contains(text_at(profile_of("conv.json"), "verdict.0"), "the MAC array sets the pace");
}

static const cJSON *three_convolutions(int channels) {
    const char *layer = arena_printf(sandbox_arena(), "{'op': 'CONV_2D', 'filters': %d}", channels);
    sandbox_write_network("net.json", arena_printf(sandbox_arena(),
                                                   "{'inputs': [{'shape': [1, 32, 32, 16]}], "
                                                   "'layers': [%s, %s, %s]}",
                                                   layer, layer, layer));
    return profile_of("net.json --accelerator-config ethos-u55-128 --disable pack-pixels");
}

Test(profile, explains_the_cliff_from_16_channels_to_17) {
    const cJSON *even = three_convolutions(16), *odd = three_convolutions(17);
    cr_assert_eq(number_at(even, "total.padding_macs") + number_at(even, "total.padding_bytes"), 0);
    cr_assert_geq(number_at(odd, "operators.1.padding_macs"), 32 * 32 * 9 * (24 * 24 - 17 * 17));
    assert_contains(text_at(odd, "verdict.3"), "pads 17 channels to ");
}

Test(profile, slices_on_a_track_of_the_trace_follow_one_another) {
    const cJSON *report = profile_of("models/kws.json --ignore-ops AVERAGE_POOL_2D --trace trace.json"), *event;
    double ends[64] = {0}, last = 0;
    bool ordered = true;
    cJSON_ArrayForEach(event, json_at(parse_json(sandbox_text("trace.json")), "traceEvents")) {
        if (!cJSON_HasObjectItem(event, "ts"))
            continue;
        double *end = &ends[cJSON_GetObjectItem(event, "tid")->valueint];
        double start = cJSON_GetObjectItem(event, "ts")->valuedouble;
        ordered &= start > *end - 1e-6;
        *end = start + cJSON_GetObjectItem(event, "dur")->valuedouble;
        last = fmax(last, *end);
    }
    cr_assert(ordered);
    cr_assert_float_eq(last, 1e6 * number_at(report, "seconds"), 0.5);
    assert_contains(sandbox_text("trace.json"), "\"weight decoder\"");
    assert_contains(sandbox_text("trace.json"), "\"waits for MAC array\"");
}

Test(profile, the_page_stands_alone_and_keeps_names_as_text) {
    sandbox_write_network("net.json",
                          "{'inputs': [{'shape': [1, 32, 32, 8]}], 'layers': [{'op': 'CONV_2D', 'filters': 64, "
                          "'name': '</script><img>'}, {'op': 'CONV_2D', 'filters': 8}]}");
    const cJSON *curve = json_at(profile_of("net.json --html page.html"), "sram_curve");
    cr_assert_lt(number_at(curve, "0.sram_bytes"), number_at(curve, "1.sram_bytes"));
    cr_assert_gt(number_at(curve, "0.cycles"), number_at(curve, "1.cycles"));
    const char *page = sandbox_text("page.html");
    assert_contains(page, "\"rectangles\":[[");
    cr_assert(!strstr(page, "<img") && !strstr(page, "src=") && !strstr(page, "href="));
}

Test(profile, each_pass_compares_with_compiling_without_it) {
    sandbox_write_network("net.json",
                          "{'inputs': [{'shape': [1, 16, 16, 16]}], 'layers': [{'op': 'PAD', 'paddings': "
                          "[[0, 0], [1, 1], [1, 1], [0, 0]]}, {'op': 'CONV_2D', 'filters': 16, 'padding': 'valid'}]}");
    const cJSON *report = profile_of("net.json --each-pass"), *row;
    double saved = 0;
    cJSON_ArrayForEach(row, json_at(report, "passes")) {
        if (strcmp(text_at(row, "pass"), "fold-pad") == 0)
            saved = number_at(row, "cycles_saved");
    }
    cr_assert_gt(saved, 0);
    cr_assert_eq(saved, number_at(profile_of("net.json --disable fold-pad"), "cycles") - number_at(report, "cycles"));
    succeed("npusim compile net.json");
    assert_contains(fail_with(2, "npusim profile output/net_vela.tflite --each-pass"), "give the source network");
}

Test(profile, a_file_without_a_map_gets_its_operators_from_the_source) {
    sandbox_write_network("net.json", "{'inputs': [{'shape': [1, 16, 16, 8]}], 'layers': ["
                                      "{'op': 'CONV_2D', 'name': 'first', 'filters': 32}, {'op': 'TANH'},"
                                      "{'op': 'DEPTHWISE_CONV_2D', 'name': 'second'},"
                                      "{'op': 'MAX_POOL_2D', 'name': 'pool', 'kernel': 2},"
                                      "{'op': 'CONV_2D', 'name': 'third', 'filters': 8}, {'op': 'SOFTMAX'}]}");
    const char *options = "--optimise Size --ignore-ops MAX_POOL_2D";
    succeed("npusim compile net.json --no-source-map %s", options);
    const cJSON *wanted = json_at(profile_of(arena_printf(sandbox_arena(), "net.json %s", options)), "operators");
    const cJSON *got = json_at(profile_of("net.json --compiled output/net_vela.tflite"), "operators");
    cr_assert_eq(cJSON_GetArraySize(got), 5);
    cr_assert_eq(sum_of(got, "cycles"), sum_of(wanted, "cycles"));
    static const char *const keys[] = {"operator", "kind", "name", "macs"};
    for (int row = 0; row < 5; row++)
        for (int i = 0; i < COUNT_OF(keys); i++) {
            const char *path = arena_printf(sandbox_arena(), "%d.%s", row, keys[i]);
            cr_assert(cJSON_Compare(json_at(got, path), json_at(wanted, path), true), "%s", path);
        }
    assert_contains(fail_with(2, "npusim profile models/kws.json --compiled output/net_vela.tflite"), "input 0");
    succeed("sed 's/TANH/LOGISTIC/' net.json >other.json");
    assert_contains(fail_with(1, "npusim profile other.json --compiled output/net_vela.tflite"), "values differ");
}

Test(profile, memories_have_the_system_configs_names_and_the_page_has_no_folders) {
    const cJSON *report = profile_of("models/kws.json --accelerator-config ethos-u65-256 --html page.html "
                                     "--system-config Ethos_U65_Embedded --memory-mode Shared_Sram");
    cr_assert_str_eq(text_at(report, "bounds.6.name"), "flash bandwidth");
    cr_assert_str_eq(text_at(report, "file"), "models/kws.json");
    succeed("grep -q kws.json page.html && ! grep -q models/ page.html");
}

// The second convolution of each pair starts while the first is finishing, and is charged less than its MACs take.
Test(profile, no_layer_uses_more_than_all_of_the_macs) {
    sandbox_write_network(
        "pairs.json",
        "{'inputs': [{'shape': [1, 1, 128, 32]}], 'layers': ["
        "{'op': 'CONV_2D', 'kernel': [1, 3]}, {'op': 'CONV_2D', 'kernel': [1, 3]}, {'op': 'TANH'}, {'op': 'ABS'},"
        "{'op': 'CONV_2D', 'kernel': [1, 3]}, {'op': 'CONV_2D', 'kernel': [1, 3]}]}");
    const cJSON *row, *report = profile_of("pairs.json --accelerator-config ethos-u55-128 --memory-mode Sram_Only");
    int overlapped = 0;
    cJSON_ArrayForEach(row, json_at(report, "operators")) {
        if (!cJSON_IsNumber(json_at(row, "mac_use")))
            continue;
        cr_assert_leq(number_at(row, "mac_use"), 100);
        overlapped += number_at(row, "macs") > 128 * number_at(row, "cycles");
    }
    cr_assert_gt(overlapped, 0);
}
