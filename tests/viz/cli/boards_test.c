#include "tests/viz/cli/drive.h"

TestSuite(boards, .init = sandbox_open_with_network, .fini = sandbox_close);

static void write_board(const char *name, int macs, int megahertz, const char *keys) {
    sandbox_write_network(
        arena_printf(sandbox_arena(), "%s.json", name),
        arena_printf(sandbox_arena(), "{'npu':'ethos-u55-%d','clock_mhz':%d,%s}", macs, megahertz, keys));
}

Test(boards, a_model_that_is_too_large_does_not_fit) {
    write_board("sram", 128, 400, "'capacity':{'sram':64}");
    write_board("flash", 128, 400, "'capacity':{'sram':'1M','flash':'1K'}");
    assert_contains(fail_with(1, "npusim compile net.json --platform sram.json --arena-cache-size 1M"), "not fit sram");
    assert_contains(fail_with(1, "npusim compile net.json --platform flash.json"), "of flash, which is");
    succeed("test ! -e output && npusim compile net.json --accelerator-config ethos-u55-128");
    assert_contains(fail_with(1, "npusim run output/net_vela.tflite --platform sram.json --json report.json"),
                    "of SRAM");
    cr_assert(cJSON_IsFalse(json_at(parse_json(sandbox_text("report.json")), "capacity.fits")));
    fail_with(1, "npusim profile output/net_vela.tflite --platform flash.json");
    fail_with(1, "npusim export output/net_vela.tflite --platform flash.json");
    sandbox_write_network("large.json", "{'inputs':[{'shape':[1,384,384,16]}],'layers':[{'op':'RELU6'}]}");
    assert_contains(fail_with(1, "npusim compile large.json --platform nuvoton-m55m1"), "does not fit nuvoton-m55m1");
}

Test(boards, the_compiler_keeps_within_the_chip) {
    double least = number_at(report_of("compile models/kws.json --optimise Size"), "memory.arena_bytes");
    write_board("tight", 256, 400,
                arena_printf(sandbox_arena(), "'axi1':{'rlatency':200},'capacity':{'sram':%.0f}", least));
    const cJSON *report = report_of("compile models/kws.json --platform tight.json --arena-cache-size 1M");
    cr_assert(number_at(report, "memory.arena_bytes") <= least && cJSON_IsTrue(json_at(report, "capacity.fits")));
}

Test(boards, faults_in_the_new_keys_are_named) {
    write_board("a", 128, 400, "'capacity':{'sram':'lots'}");
    write_board("b", 128, 400, "'energy':{'mac_pj':-1}");
    assert_contains(fail_with(2, "npusim run net.json --platform a.json"), "capacity: sram");
    assert_contains(fail_with(2, "npusim run net.json --platform b.json"), "energy: mac_pj");
}

Test(boards, energy_is_the_sum_of_its_parts_and_only_with_coefficients) {
    write_board("a", 128, 400,
                "'energy':{'cycle_pj':2,'mac_pj':0.5,'sram_read_pj':3,'sram_write_pj':5,'ext_read_pj':70}");
    const cJSON *run = report_of("run net.json --platform a.json"), *counters = json_at(run, "counters");
    double picojoules = 2 * number_at(run, "cycles") + 0.5 * number_at(run, "macs") +
                        8 * (3 * number_at(counters, "axi0_rd_beats") + 5 * number_at(counters, "axi0_wr_beats") +
                             70 * number_at(counters, "axi1_rd_beats"));
    cr_assert_float_eq(number_at(run, "joules") * 1e12, picojoules, 1);
    const cJSON *points = json_at(report_of("sweep net.json --platform a.json,himax-we2"), "points");
    cr_assert_float_eq(number_at(points, "0.joules") * 1e12, picojoules, 1);
    cr_assert(cJSON_IsNull(json_at(points, "1.joules")));
    cr_assert_not(cJSON_HasObjectItem(report_of("run net.json --platform himax-we2"), "joules"));
}

Test(boards, a_sweep_names_them_and_marks_only_the_front) {
    write_board("fast", 128, 1000, "'capacity':{'sram':'1M'}");
    write_board("slow", 128, 500, "'capacity':{'sram':'1M'}");
    write_board("small", 32, 10, "'capacity':{'sram':'1M'}");
    write_board("tiny", 32, 1000, "'capacity':{'sram':64}");
    const char *sweep = "sweep net.json --platform fast.json,slow.json,small.json,tiny.json";
    const cJSON *report = report_of("%s", sweep), *points = json_at(report, "points");
    for (int i = 0; i < 4; i++)
        cr_assert_eq(number_at(cJSON_GetArrayItem(points, i), "best"), i % 2 == 0, "point %d", i);
    cr_assert_str_eq(text_at(report, "smallest.0.platform"), "small");
    const char *out = succeed("npusim %s --fps %.0f --plot plot.svg", sweep, number_at(points, "1.fps") - 1).out;
    assert_contains(out, "is the ethos-u55-128 of fast:");
    assert_contains(out, "does not fit tiny: it needs");
    assert_contains(out, "will do: fast, slow.");
    succeed("grep -q '>tiny<' plot.svg && grep -q 'does not fit' plot.svg && ! grep -E 'nan|inf' plot.svg");
    // Each bar's figures are also there with no outline, which some renderers would paint over them.
    cr_assert_str_eq(succeed("grep 'of SRAM<' plot.svg | grep -vc stroke").out, "3\n");
    assert_contains(fail_with(2, "npusim %s --fps 0", sweep), "--fps");
    assert_contains(succeed("npusim sweep net.json --platform boards").out, "renesas-ra8p1");
}

Test(boards, a_sweeps_advice_works_when_it_is_followed) {
    const char *sweep = "sweep models/kws.json --accelerator-config ethos-u55-256";
    double tight = number_at(report_of("%s --optimise Size", sweep), "points.0.seconds");
    const char *message = fail_with(1, "npusim %s --optimise Size --max-latency %gs", sweep, tight * 0.95);
    const char *advice = strstr(message, "--optimise Performance");
    cr_assert_not_null(advice, "%s", message);
    succeed("npusim %s --max-latency %gs %.*s", sweep, tight * 0.95, (int)(strstr(advice, " it takes") - advice),
            advice);
    cr_assert_null(strstr(fail_with(1, "npusim %s --max-latency 1us", sweep), "--"));
    sandbox_write_network("tiny.json", "{'inputs':[{'shape':[1,4]}],'layers':[{'op':'TANH'}]}");
    assert_contains(fail_with(1, "npusim sweep tiny.json --accelerator-config ethos-u55-32 --max-latency 0.001us"),
                    "more SRAM does not make it faster");
}

Test(boards, a_profile_tries_a_larger_npu_before_it_speaks_of_one) {
    sandbox_write("free.json", test_bytes(JSON({"axi0" : {}, "axi1" : {}})));
    const char *on_u55 = "models/kws.json --platform free.json --accelerator-config ethos-u55";
    double small = number_at(report_of("run %s-64", on_u55), "cycles");
    double large = number_at(report_of("run %s-128", on_u55), "cycles");
    assert_contains(succeed("npusim profile %s-64", on_u55).out,
                    arena_printf(sandbox_arena(), "ethos-u55-128, with the same memories, it takes %.0f%% fewer",
                                 100 - 100 * large / small));
    cr_assert_null(strstr(succeed("npusim profile %s-256", on_u55).out, "larger NPU"));
    succeed("npusim compile %s-64", on_u55);
    cr_assert_null(strstr(succeed("npusim profile output/kws_vela.tflite").out, "larger NPU"));
}

Test(boards, a_profile_advises_more_sram_only_if_it_helps) {
    assert_contains(succeed("npusim profile models/kws.json --optimise Size").out, "More SRAM would help");
    assert_contains(succeed("npusim profile models/kws.json --platform himax-we2 --arena-cache-size 1M").out,
                    "More SRAM would not help");
}

Test(boards, are_chips_and_not_virtual_platforms) {
    Outcome swept = succeed("npusim sweep net.json --platform boards");
    assert_contains(swept.out, "renesas-ra8p1");
    cr_assert_null(strstr(swept.out, "corstone"));
    cr_assert_null(strstr(swept.err, "leaving out"));
}
