#include "tests/viz/cli/drive.h"

static void set_up(void) {
    sandbox_open_with_network();
    sandbox_write("board.ini", test_bytes("[System_Config.Base]\ncore_clock=1e8\naxi1_port=OffChipFlash\n"
                                          "[System_Config.Mine] ; private\ninherit=System_Config.Base\n"
                                          "OffChipFlash_clock_scale=0.01\n[Memory_Mode.Flash]\nconst_mem_area=Axi1\n"));
    sandbox_write_network("board.json", "{'comment': 'private', 'clock_mhz': 77, 'u55': {'axi1': {'rlatency': 900}}}");
}

TestSuite(recorded_target, .init = set_up, .fini = sandbox_close);

#define OWN_CONFIG "--config board.ini --system-config Mine --memory-mode Flash"

Test(recorded_target, a_compiled_file_is_timed_as_it_was_compiled_without_the_users_files) {
    static const char *const targets[] = {"--memory-mode Sram_Only", "--platform himax-we2", OWN_CONFIG,
                                          "--platform board.json"};
    static const char *const commands[] = {"run output/net_vela.tflite", "run output/net_vela.npz",
                                           "profile output/net_vela.tflite"};
    for (int i = 0; i < COUNT_OF(targets); i++) {
        const cJSON *compiled = report_of("compile net.json %s", targets[i]);
        succeed("npusim compile net.json --output-format raw %s && mkdir away && mv board.* away && "
                "! grep -a -e private -e 'board\\.' output/net_vela.*",
                targets[i]);
        for (int j = 0; j < COUNT_OF(commands); j++) {
            const cJSON *report = report_of("%s", commands[j]);
            cr_assert_eq(number_at(report, "seconds"), number_at(compiled, "seconds"), "%s", targets[i]);
            cr_assert_str_eq(text_at(report, "platform"), text_at(compiled, "platform"));
            cr_assert_str_eq(text_at(report, "timing"), "recorded");
        }
        succeed("mv away/* . && rmdir away");
    }
}

Test(recorded_target, an_option_replaces_only_what_it_names) {
    const char *run = "run output/net_vela.tflite";
    double slow = number_at(report_of("compile net.json " OWN_CONFIG), "cycles");
    const cJSON *report = report_of("%s --memory-mode Sram_Only", run);
    cr_assert_lt(number_at(report, "cycles"), slow);
    cr_assert_eq(number_at(report, "clock_mhz"), 100);
    cr_assert_str_eq(text_at(report, "timing"), "requested");
    cr_assert_eq(number_at(report_of("%s --accelerator-config ethos-u55-256 --system-config Mine", run), "cycles"),
                 slow);
    cr_assert_eq(number_at(report_of("%s --platform board.json", run), "clock_mhz"), 77);
    succeed("sed -i s/1e8/2e8/ board.ini");
    cr_assert_eq(number_at(report_of("%s --config board.ini", run), "clock_mhz"), 200);
}

Test(recorded_target, a_file_with_no_usable_record_runs_and_its_timing_is_called_assumed) {
    static const char *const edits[] = {"s/npusim_target/another_entry/", "s/\"version\":1/\"version\":9/",
                                        "s/Sram_Only/Sram_Gone/", "s/corstone-300/..\\/board.jsn/"};
    succeed("npusim compile net.json --memory-mode Sram_Only --platform corstone-300");
    for (int i = 0; i < COUNT_OF(edits); i++) {
        Outcome outcome = succeed("LC_ALL=C sed '%s' output/net_vela.tflite >old && npusim run old", edits[i]);
        assert_contains(outcome.out, "timing is assumed");
        cr_assert_eq(strstr(outcome.err, "its record of its target") != NULL, i > 0);
        cr_assert_str_eq(text_at(report_of("run old"), "timing"), "assumed");
    }
}

Test(recorded_target, a_port_keeps_to_its_bandwidth_and_comes_close_to_it) {
    static const double scales[] = {0.0003, 0.0025, 0.026, 0.0625, 0.11, 0.3};
    sandbox_write_network("wide.json",
                          "{'inputs': [{'shape': [1, 512]}], 'layers': [{'op': 'FULLY_CONNECTED', 'units': 256}]}");
    succeed("npusim compile wide.json");
    for (int i = 0; i < COUNT_OF(scales); i++) {
        succeed("sed -i s/scale=.*/scale=%g/ board.ini", scales[i]);
        const cJSON *report = report_of("run output/wide_vela.tflite --timing-only " OWN_CONFIG);
        double allowed = scales[i] * number_at(report, "cycles"), beats = number_at(report, "counters.axi1_rd_beats");
        cr_assert(beats <= allowed + 8 && beats >= 0.95 * allowed, "%g of %g at %g", beats, allowed, scales[i]);
    }
}
