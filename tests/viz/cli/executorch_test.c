// The programs are ExecuTorch's own exports, and PyTorch gave their bundled outputs: see tests/evidence/executorch.
#include "common/base/file.h"
#include "tests/viz/cli/drive.h"

static void open_with_programs(void) {
    static const char *const names[] = {"kernels.bpte", "delegates.bpte", "branch.bpte",
                                        "state.pte",    "state.ptd",      "owned.pte"};
    sandbox_open();
    for (int i = 0; i < COUNT_OF(names); i++) {
        Bytes contents;
        Error error;
        cr_assert(file_read(sandbox_arena(), path_join(sandbox_arena(), "tests/evidence/executorch", names[i]),
                            &contents, &error),
                  "%s", error.message);
        sandbox_write(names[i], contents);
    }
}

TestSuite(executorch, .init = open_with_programs, .fini = sandbox_close);

// Writes a copy in which each `old` has become `new`, which is as long.
static void write_changed(const char *name, const char *copy_name, const char *old, const char *new) {
    Bytes file = sandbox_read(name);
    uint8_t *copy = arena_copy(sandbox_arena(), file.data, file.size), *at;
    cr_assert(memmem(copy, file.size, old, strlen(old)));
    while ((at = memmem(copy, file.size, old, strlen(old))))
        memcpy(at, new, strlen(old));
    sandbox_write(copy_name, (Bytes){copy, file.size});
}

Test(executorch, cpu_kernels_give_what_pytorch_does) {
    const cJSON *tests = json_at(report_of("verify kernels.bpte"), "tests"), *test;
    cr_assert_eq(cJSON_GetArraySize(tests), 8);
    cJSON_ArrayForEach(test, tests) {
        cr_assert_lt(number_at(test, "largest_error"), 1e-4, "%s", text_at(test, "method"));
    }
}

Test(executorch, delegates_and_branches_give_what_pytorch_does) {
    cr_assert(cJSON_IsTrue(json_at(report_of("verify delegates.bpte"), "exact")));
    cr_assert(cJSON_IsTrue(json_at(report_of("verify branch.bpte"), "exact")));
}

Test(executorch, a_wrong_program_fails_its_tests) {
    write_changed("kernels.bpte", "wrong.bpte", "aten::erf", "aten::cos");
    Outcome outcome = shell("npusim verify wrong.bpte");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.out, "reals: FAILED; output 0 has");
    assert_contains(outcome.err, "1 of its 8 tests failed");
    succeed("npusim verify wrong.bpte --signature moves");
    assert_contains(fail_with(2, "npusim verify state.pte"), "holds no tests");
}

Test(executorch, the_target_and_the_ram_come_from_the_file) {
    const cJSON *report = report_of("inspect delegates.bpte");
    cr_assert_str_eq(text_at(report, "npu"), "ethos-u65-256");
    cr_assert_str_eq(text_at(report, "memory_mode"), "Dedicated_Sram");
    cr_assert_str_eq(text_at(report, "timing"), "recorded");
    cr_assert_eq(cJSON_GetArraySize(json_at(report, "streams")), 2);
    cr_assert_eq(cJSON_GetArraySize(json_at(report, "cpu_operators")), 5);
    cr_assert_gt(number_at(report, "memory.cache_bytes"), 0);
    cr_assert_eq(number_at(report, "memory.ram_bytes"), number_at(report, "memory.planned_bytes") +
                                                            number_at(report, "memory.scratch_bytes") +
                                                            number_at(report, "memory.cache_bytes"));
    assert_contains(succeed("npusim inspect delegates.bpte").out, "of planned buffers");
}

Test(executorch, a_config_file_that_it_lacks_is_named) {
    write_changed("delegates.bpte", "own.bpte", "Arm/vela.ini", "my_board.ini");
    Outcome outcome = succeed("npusim run own.bpte");
    assert_contains(outcome.err, "give --config my_board.ini --system-config Ethos_U65_High_End");
    assert_contains(outcome.out, "This timing is assumed");
}

Test(executorch, only_the_branch_that_is_taken_counts) {
    sandbox_write_array("up.npy", TYPE_INT32, (Shape){2, {2, 3}}, (int32_t[]){1, 2, 3, 4, 5, 6});
    sandbox_write_array("down.npy", TYPE_INT32, (Shape){2, {2, 3}}, (int32_t[]){-1, -2, -3, -4, -5, -6});
    double one_operation = number_at(report_of("run branch.bpte --input up.npy --input up.npy"), "cycles");
    double two_operations = number_at(report_of("run branch.bpte --input down.npy --input up.npy"), "cycles");
    cr_assert_lt(one_operation, two_operations);
    cr_assert_eq(number_at(report_of("run branch.bpte --timing-only"), "cycles"), two_operations);
    cr_assert_eq(number_at(report_of("profile branch.bpte"), "cycles"), two_operations);
}

Test(executorch, state_and_external_constants) {
    sandbox_write_array("x.npy", TYPE_FLOAT32, (Shape){2, {2, 2}}, (float[]){1, 2, 10, 20});
    succeed("npusim run state.pte --input x.npy --output-dir apart");
    cr_assert_arr_eq(sandbox_read_array("apart/output_0.npy").data, ((float[]){104, 208, 122, 244}), 16);
    succeed("npusim run state.pte --input x.npy --keep-state --output-dir together");
    cr_assert_arr_eq(sandbox_read_array("together/output_0.npy").data, ((float[]){104, 208, 124, 248}), 16);
    fail_with(2, "npusim run state.pte --json state.ptd");
    assert_contains(fail_with(2, "npusim run state.ptd"), "give the .pte");
    assert_contains(fail_with(2, "rm state.ptd && npusim run state.pte"), "its data is in a .ptd file");
}

Test(executorch, a_delegate_keeps_its_own_state) {
    sandbox_write_array("x.npy", TYPE_INT8, (Shape){2, {3, 2}}, (int8_t[]){1, 2, 3, 4, 5, 6});
    succeed("npusim run owned.pte --input x.npy --keep-state --output-dir together");
    cr_assert_arr_eq(sandbox_read_array("together/output_0.npy").data, ((int8_t[]){7, -9, 100, 1, 2, 3}), 6);
    succeed("npusim run owned.pte --input x.npy --output-dir apart");
    cr_assert_arr_eq(sandbox_read_array("apart/output_0.npy").data, ((int8_t[]){7, -9, 7, -9, 7, -9}), 6);
    cr_assert_eq(number_at(report_of("inspect owned.pte"), "memory.state_bytes"), 16);
}

Test(executorch, what_npusim_lacks_is_named) {
    write_changed("delegates.bpte", "kernel.bpte", "upsample_nearest2d", "upsample_bicubic2d");
    assert_contains(fail_with(2, "npusim run kernel.bpte"), "no CPU kernel for aten::upsample_bicubic2d.vec_out");
    succeed("npusim run kernel.bpte --timing-only");
    write_changed("delegates.bpte", "backend.bpte", "EthosUBackend", "VulkanBackend");
    assert_contains(fail_with(2, "npusim run backend.bpte"), "is for 'VulkanBackend'");
    write_changed("delegates.bpte", "block.bpte", "scratch_size", "scratch_more");
    assert_contains(fail_with(2, "npusim run block.bpte"), "block 'scratch_more'");
    write_changed("state.pte", "later.pte", "ET12", "ET13");
    assert_contains(fail_with(2, "npusim run later.pte"), "format ET13");
    assert_contains(fail_with(2, "npusim run kernels.bpte --signature window"), "did you mean 'windows'");
    assert_contains(fail_with(2, "head -c 2000 delegates.bpte > cut.bpte && npusim run cut.bpte"), "cut short");
}

Test(executorch, the_other_commands_take_programs) {
    assert_contains(succeed("npusim disasm delegates.bpte").out, "= CONV");
    assert_contains(succeed("npusim profile delegates.bpte").out, "upsample_nearest2d");
    succeed("npusim export state.pte --output-dir . && cc -std=c11 -Wall -Werror -c state.c state_test.c");
    assert_contains(sandbox_text("state.h"), "STATE_PLANNED_BUFFER_BYTES {");
    assert_contains(sandbox_text("state.h"), "state_data[");
}

#define RUNNER(fvp, options, line)                                                              \
    "ln -sf \"$(command -v npusim)\" " fvp " && ./" fvp " -C cpu0.semihosting-cwd=run " options \
    " -C \"cpu0.semihosting-cmd_line='executor_runner " line "'\""

Test(executorch, the_fvps_names_run_a_program_without_firmware) {
    succeed("mkdir run && mv branch.bpte run && touch runner");
    sandbox_write("run/i0.bin", (Bytes){(const uint8_t *)(int32_t[]){1, 2, 3, 4, 5, 6}, 24});
    Outcome outcome = succeed(RUNNER("FVP_Corstone_SSE-300_Ethos-U55", "-a runner -C ethosu.num_macs=64",
                                     "-m branch.bpte -o out -i i0.bin -i i0.bin"));
    assert_contains(outcome.out, "ran this program directly. No firmware ran");
    cr_assert_arr_eq(sandbox_read("run/out-0.bin").data, ((int32_t[]){2, 4, 6, 8, 10, 12}), 24);
    assert_contains(fail_with(2, RUNNER("FVP_Corstone_SSE-300_Ethos-U55", "", "-m branch.bpte -i i0.bin -i i0.bin")),
                    "compiled for ethos-u55-64");
    assert_contains(
        fail_with(2, RUNNER("FVP_Corstone_SSE-300_Ethos-U55", "-C ethosu.num_macs=64", "-m branch.bpte -i i0.bin")),
        "it has 2 inputs, and -i gives 1");
    assert_contains(fail_with(2, RUNNER("FVP_Corstone_SSE-310", "-C ethosu.num_macs=64",
                                        "-m branch.bpte -i i0.bin -i branch.bpte")),
                    "input 1 is int32 [2,3]");
}
