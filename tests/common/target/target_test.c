#include "common/target/target.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

static Arena arena;
static Error error;
static Target target;
static const char *folder;

static void start(void) {
    folder = test_folder(&arena);
}

static void finish(void) {
    test_folder_remove(folder);
    arena_free(&arena);
}

TestSuite(target, .init = start, .fini = finish);

// Resolves with the built-in file first and `text` second.
static bool resolve(const char *text, const char *system_config, const char *memory_mode) {
    TargetOptions options = {.system_config = system_config, .memory_mode = memory_mode};
    PUSH(&arena, &options.config_files, "Arm/vela.ini");
    PUSH(&arena, &options.config_files, test_file(&arena, folder, "board.ini", test_bytes(text)));
    return target_resolve(&arena, &options, &target, &error);
}

Test(target, has_velas_defaults) {
    cr_assert(target_resolve(&arena, &(TargetOptions){.memory_mode = "internal-default"}, &target, &error));
    cr_assert_str_eq(target.npu->name, "ethos-u55-256");
    cr_assert_str_eq(target.system_config, "Ethos_U55_High_End_Embedded");
    cr_assert(target.constants_port == 1 && target.arena_port == 0 && !target.dedicated_cache &&
              !target.has_arena_cache_size);
    target = test_target(&arena, "ethos-u65-512", NULL, NULL);
    cr_assert_str_eq(target.memory_mode, "Dedicated_Sram_384KB");
    cr_assert(target.dedicated_cache && target.arena_cache_size == 393216 && target.core_clock == 1e9);
    cr_assert_str_eq(memory_kind_name(target.memories[target.arena_port].kind), "Dram");
    cr_assert(target.platform.region_port[REGION_ARENA] == 1 && target.platform.region_port[REGION_CACHE] == 0);
}

Test(target, arms_configs_give_the_evaluation_kits_timing) {
    target = test_target(&arena, "ethos-u65-256", "Ethos_U65_High_End", NULL);
    Platform kit = platform_default(target.npu);
    cr_assert_arr_eq(target.platform.ports, kit.ports, sizeof kit.ports);
    target = test_target(&arena, NULL, NULL, NULL);
    kit = platform_default(target.npu);
    cr_assert_arr_eq(&target.platform.ports[1], &kit.ports[1], sizeof(PortTiming));
    target = test_target(&arena, NULL, NULL, "Sram_Only");
    cr_assert_arr_eq(&target.platform.ports[0], &target.platform.ports[1], sizeof(PortTiming));
}

#define LONG_NAME "A_Board_With_A_Name_That_Is_Longer_Than_Fifty_Letters_"

Test(target, reads_files_as_people_save_them) {
    cr_assert(resolve("\xEF\xBB\xBF; note\r\n[System_Config." LONG_NAME
                      "Slow]\r\ninherit=System_Config.Ethos_U65_Mid_End\r\n"
                      "  CORE_CLOCK : 4e8 ; inline\r\n\tdram_read_latency=  70\r\n# note\r\n"
                      "[System_Config." LONG_NAME "Fast]\r\ncore_clock=8e8\r\n"
                      "[System_Config.Another_Npu]\r\nunheard_of=1\r\n"
                      "[Memory_Mode.Dedicated_Sram_256KB]\r\narena_cache_size=1000",
                      LONG_NAME "Slow", "dedicated_sram_256kb"),
              "%s", error.message);
    cr_assert_eq(target.platform.clock_mhz, 400);
    cr_assert(target.memories[1].read_latency == 70 && target.memories[1].write_latency == 250);
    cr_assert(target.dedicated_cache && target.arena_cache_size == 1000);
    cr_assert_str_eq(target.memory_mode, "Dedicated_Sram_256KB");
}

// Each value is what Vela gets from configparser.
Test(target, reads_defaults_references_and_continued_values) {
    cr_assert(resolve(arena_printf(&arena,
                                   "[System_Config.B]\ninherit=System_Config.Ethos_U65_Mid_End\n"
                                   "core_clock=\n\n  ; note\n  %%(mhz)se6\nDram_write_latency=%%(dram_read_latency)s0\n"
                                   "[DEFAULT]\nmhz=300\nDram_read_latency=7\nDram_write_latency=8\n"
                                   "[Notes #1]\nabout=two\n  lines\nlong=%500s\n",
                                   "x"),
                      "B", NULL),
              "%s", error.message);
    cr_assert_eq(target.platform.clock_mhz, 300);
    cr_assert(target.memories[1].read_latency == 7 && target.memories[1].write_latency == 70);
}

Test(target, says_what_is_wrong_with_a_file) {
    static const char *const cases[][2] = {
        {"[System_Config.B]\nSram_read_latancy=3",
         "board.ini: line 2: unknown key 'Sram_read_latancy'; did you mean 'Sram_read_latency'?"},
        {"[System_Config.B]\ninheirt=x", "did you mean 'inherit'?"},
        {"[System_Config.B]\ncore_clock=0,5", "core_clock cannot be '0,5'"},
        {"[System_Config.B]\nSram_max_reads=-1", "whole number"},
        {"[System_Config.B]\naxi1_port=Flash", "axi1_port cannot be 'Flash'"},
        {"[System_Config.B]\naxi0_port=Dram", "must be in Sram"},
        {"[System_Config.B]\naxi0_port=OnChipFlash", "cannot be written"},
        {"[System_Config.B]\ncore_clock=1\ncore_clock=2", "already set on line 2"},
        {"[System_Config.B]\ninherit=C\n[C]\ninherit=System_Config.B", "in a circle"},
        {"[System_Config.B]\ninherit=System_Config.Ethos_U65_Embeded",
         "did you mean 'System_Config.Ethos_U65_Embedded'?"},
        {"[System_Config.Bb]", "did you mean 'Bb'?"},
        {"[System_Config.B]\ncore_clock=%(mhz)s", "core_clock cannot be '%(mhz)s'"},
        {"[System_Config.B]\ncore_clock=%(core_clock)s", "core_clock cannot be '%(core_clock)s'"},
        {"[System_Config.B]\ncore_clock=1\n  2", "core_clock cannot be '1 2'"},
        {"[System_Config.B]\ncore_clock=1\n2", "line 3: expected"},
        {"[System_Config.B\n", "line 1: expected"},
        {"\ncore_clock=1", "line 2: this key comes before"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_not(resolve(cases[i][0], "B", NULL), "%s", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
    cr_assert_not(resolve(arena_printf(&arena, ";%500s\n[System_Config.B]\nkey=%500s", "long", "long"), "B", NULL));
    assert_contains(error.message, "line 3: the line is too long");
}

Test(target, checks_the_options) {
    cr_assert(target_resolve(&arena, &(TargetOptions){.accelerator = "ethos-u85-1024"}, &target, &error));
    cr_assert_str_eq(target.system_config, "Ethos_U85_SYS_DRAM_Mid");
    cr_assert(target.dedicated_cache && target.platform.ports[0].count == 2 && target.platform.ports[1].count == 1);
    cr_assert_not(target_resolve(&arena, &(TargetOptions){.accelerator = "u55"}, &target, &error));
    assert_contains(error.message, "ethos-u55-128");
    TargetOptions options = {.accelerator = "ethos-u65-256", .has_arena_cache_size = true, .arena_cache_size = 5};
    cr_assert(target_resolve(&arena, &options, &target, &error) && target.arena_cache_size == 5);
    options.arena_cache_size = -1;
    cr_assert_not(target_resolve(&arena, &options, &target, &error));
    StringList names;
    cr_assert(config_sections(&arena, "Arm/vela.ini", &names, &error));
    cr_assert_str_eq(names.items[0], "System_Config.Ethos_U55_Deep_Embedded");
}
