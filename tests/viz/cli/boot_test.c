// What needs no firmware. tests/firmware has the rest.
#include "tests/viz/cli/drive.h"
#include "viz/selftest/cases.h"

#define AS(name) "ln -sf \"$(command -v npusim)\" " name " && ./" name " "
#define FVP AS("FVP_Corstone_SSE-300_Ethos-U55")

TestSuite(boot, .init = sandbox_open, .fini = sandbox_close);

Test(boot, refuses_what_is_not_firmware) {
    assert_contains(fail_with(2, "npusim boot models/kws.json"), "not an ELF file for a 32-bit Arm");
    assert_contains(fail_with(2, "npusim boot \"$(command -v npusim)\""), "not an ELF file for a 32-bit Arm");
    assert_contains(fail_with(2, "npusim boot app.elf --load model.tflite"), "is not FILE@ADDRESS");
    assert_contains(fail_with(2, "npusim boot app.elf --dump out@0x100000000,4"), "is not FILE@ADDRESS,BYTES");
}

Test(boot, the_fvp_refuses_by_name_what_it_cannot_honour) {
    assert_contains(succeed(FVP "--version").out, "npusim");
    assert_contains(fail_with(2, FVP "-a app.elf -C cpu0.CFGDTCMSZ=15"), "cpu0.CFGDTCMSZ");
    assert_contains(fail_with(2, FVP "-a app.elf -C cpu0.FPU=0"), "cpu0.FPU");
    assert_contains(fail_with(2, FVP "-a app.elf --cyclelimit 5"), "--cyclelimit");
    assert_contains(fail_with(2, FVP "-a app.elf -C ethosu.num_macs=512"),
                    "ethosu.num_macs: there is no ethos-u55-512");
    assert_contains(fail_with(2, AS("FVP_Corstone_SSE-310") "-a app.elf"), "only the Corstone-300");
}

Test(boot, the_self_test_has_each_construct_on_some_npu) {
    const char *u55 = succeed("npusim selftest --accelerator-config ethos-u55-128").out;
    const char *u65 = succeed("npusim selftest --accelerator-config ethos-u65-512").out;
    for (const char *line = u55; (line = strstr(line, "Left out")); line++)
        cr_assert(!strstr(u65, arena_printf(sandbox_arena(), "%.*s", (int)strcspn(line, "\n"), line)), "%.70s", line);
    succeed("npusim selftest --accelerator-config ethos-u85-256");
    for (int i = 0; i < self_test_case_count; i++)
        if (self_test_cases[i].is_u85 && !self_test_cases[i].least_sram)
            assert_contains(sandbox_text("output/npusim_selftest.c"),
                            arena_printf(sandbox_arena(), "\"%s\"", self_test_cases[i].name));
    succeed("echo mine >output/npusim_selftest.c");
    assert_contains(fail_with(2, "npusim selftest"), "would be overwritten");
}
