#include "tests/support/support.h"

#include <criterion/criterion.h>

static Arena arena;
static Error error;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(platform, .fini = free_arena);

static Platform parsed(const char *npu, const char *json) {
    Platform platform;
    cr_assert(platform_parse(&arena, test_json(&arena, json), npu_config_named(npu), &platform, &error), "%s",
              error.message);
    return platform;
}

Test(platform, missing_keys_mean_no_limit_and_the_kits_wiring) {
    Platform platform = parsed("ethos-u65-256", "{'axi0': {'maxr': 3}, 'axi1': {}}");
    cr_assert_arr_eq(platform.ports, ((PortTiming[]){{.maxr = 3}, {0}}), sizeof platform.ports);
    cr_assert(platform.burst_bytes == 128 && platform.region_port[REGION_ARENA] == 1 && platform.command_port == 1);
    cr_assert_null(platform.checked);
}

Test(platform, a_products_section_overrides_the_rest) {
    const char *json = "{'version': 1, 'clock_mhz': 200, 'axi0': {'maxr': 3, 'maxw': 4}, 'region_ports': [0, 1],"
                       " 'u65': {'axi0': {'maxr': 5}, 'command_port': 0, 'parameter_scales': {'job_queue': 1.25}}}";
    Platform u55 = parsed("ethos-u55-128", json), u65 = parsed("ethos-u65-512", json);
    cr_assert(u55.ports[0].maxr == 3 && u55.region_port[0] == 0 && u55.region_port[1] == 1 && u55.command_port == 1);
    cr_assert(u65.ports[0].maxr == 5 && u65.ports[0].maxw == 4 && u65.command_port == 0 && u65.clock_mhz == 200);
    cr_assert(u55.parameter_scales[PARAMETER_JOB_QUEUE] == 0 && u65.parameter_scales[PARAMETER_JOB_QUEUE] == 1.25F);
}

Test(platform, faults_name_the_key) {
    static const char *const cases[][2] = {
        {"{'axi0': {'rlatancy': 1}}", "rlatency"}, {"{'axi1': {'maxr': -1}}", "axi1"},
        {"{'axi1': {'bwcap': 50}}", "pulse_on"},   {"{'burst_bytes': 96}", "64, 128 or 256"},
        {"{'clock_mhz': 0}", "clock_mhz"},         {"{'region_ports': [2]}", "region_ports"},
        {"{'region_ports': 1}", "region_ports"},   {"{'parameter_scales': {'job_queue': 0}}", "factor"},
        {"{'u65': {'u55': {}}}", "u65"},           {"{'version': 2}", "version"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Platform platform;
        cr_assert_not(platform_parse(&arena, test_json(&arena, cases[i][0]), npu_configs, &platform, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

Test(platform, a_u85_has_sram_and_ext_ports_and_may_use_fewer_of_them) {
    const NpuConfig *npu = npu_config_named("ethos-u85-2048");
    Platform platform;
    Bytes json = test_bytes("{\"sram\": {\"rlatency\": 7}, \"ext\": {\"maxr\": 3, \"ports\": 1}}");
    cr_assert(platform_parse(&arena, json, npu, &platform, &error), "%s", error.message);
    cr_assert(platform.ports[0].rlatency == 7 && platform.ports[1].maxr == 3);
    cr_assert(port_beat_rate(&platform.ports[0]) == 4 && port_beat_rate(&platform.ports[1]) == 1);
    cr_assert_not(platform_parse(&arena, test_bytes("{\"sram\": {}, \"axi0\": {}}"), npu, &platform, &error));
    cr_assert_not_null(strstr(error.message, "two names for one port"));
    cr_assert(platform_load(&arena, "corstone-320", NULL, &platform, &error));
    cr_assert_str_eq(platform.npu->name, "ethos-u85-128");
}

Test(platform, every_built_in_one_loads_and_a_corstone_is_the_default) {
    StringList names = platform_names(&arena);
    cr_assert_geq(names.count, 10);
    for (const NpuConfig *npu = npu_configs; npu < npu_configs + npu_config_count; npu++) {
        Platform platform, usual = platform_default(npu);
        FOR_EACH (name, &names) {
            if (strncmp(*name, "corstone", 8) == 0 && strcmp(*name, usual.name) != 0) {
                cr_assert_not(platform_load(&arena, *name, npu, &platform, &error));
                cr_assert_not_null(strstr(error.message, usual.name), "%s", error.message);
                continue;
            }
            cr_assert(platform_load(&arena, *name, npu, &platform, &error), "%s", error.message);
            cr_assert_str_eq(platform.name, *name);
            cr_assert_str_not_empty(platform.description);
        }
        cr_assert(platform_load(&arena, usual.name, npu, &platform, &error));
        cr_assert_arr_eq(platform.ports, usual.ports, sizeof usual.ports);
        cr_assert_eq(platform.clock_mhz, usual.clock_mhz);
    }
}

Test(platform, loads_a_file_or_suggests_a_name) {
    const char *folder = test_folder(&arena);
    Platform platform;
    cr_assert(platform_load(&arena, test_file(&arena, folder, "board.json", test_bytes("{}")), npu_configs, &platform,
                            &error));
    cr_assert_str_eq(platform.name, "board");
    cr_assert_not(
        platform_load(&arena, test_file(&arena, folder, "bad.json", test_bytes("{")), npu_configs, &platform, &error));
    assert_contains(error.message, "bad.json");
    cr_assert_not(platform_load(&arena, "corstone300", npu_configs, &platform, &error));
    assert_contains(error.message, "corstone-300");
    test_folder_remove(folder);
}
