// `boot` on the firmware in target/, which does what the first letter of its command line says.
#include "tests/support/support.h"
#include "tests/viz/cli/drive.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define ELF "\"$FIRMWARE\"/ethos-u55-128.elf"
#define BOOT "npusim boot " ELF " --time-limit 60s --command-line "
#define FVP "ln -sf \"$(command -v npusim)\" FVP_Corstone_SSE-300_Ethos-U55 && ./FVP_Corstone_SSE-300_Ethos-U55 "

TestSuite(firmware, .init = sandbox_open, .fini = sandbox_close);

// Returns how many lines there are.
static int assert_cycles_as_predicted(const char *text) {
    int count = 0;
    for (char *at; (at = strstr(text, "\npass ")); count++) {
        long measured = strtol(at + strlen("\npass "), &at, 10);
        cr_assert_eq(measured, strtol(at, &at, 10), "%.50s", at);
        text = at;
    }
    return count;
}

Test(firmware, the_self_test_passes_with_the_predicted_cycles) {
    static const char *const npus[] = {"ethos-u55-32", "ethos-u55-128", "ethos-u65-512"};
    for (int i = 0; i < COUNT_OF(npus); i++) {
        Outcome outcome = succeed("npusim boot \"$FIRMWARE\"/%s.elf --accelerator-config %s --platform corstone-300 "
                                  "--time-limit 60s --command-line s",
                                  npus[i], npus[i]);
        cr_assert_geq(assert_cycles_as_predicted(outcome.out), 15);
        assert_contains(outcome.err, "0 faults, 0 hazards, 0 warnings");
    }
}

Test(firmware, a_u85_passes_the_self_test_and_refuses_a_model_for_a_u55) {
    Outcome outcome = succeed("npusim boot \"$FIRMWARE\"/ethos-u85-256.elf --accelerator-config ethos-u85-256 "
                              "--platform corstone-320 --time-limit 60s --command-line s");
    cr_assert_geq(assert_cycles_as_predicted(outcome.out), 5);
    assert_contains(outcome.err, "0 faults, 0 hazards, 0 warnings");
    assert_contains(shell(BOOT "s --accelerator-config ethos-u85-256").err, "a model for another NPU");
}

Test(firmware, the_pmu_counts_the_instructions_between_accesses) {
    long cycles = strtol(succeed(BOOT "p").out, NULL, 10);
    cr_assert(cycles > 2000 && cycles < 2030, "%ld", cycles);
}

Test(firmware, the_timing_adapters_set_the_timing) {
    cr_assert_geq(assert_cycles_as_predicted(succeed(BOOT "a --json slow.json").out), 15);
    succeed(BOOT "s --json fast.json");
    cr_assert_lt(number_at(parse_json(sandbox_text("fast.json")), "cycles"),
                 number_at(parse_json(sandbox_text("slow.json")), "cycles"));
}

Test(firmware, streams_are_profiled_traced_and_saved) {
    Outcome outcome = succeed(BOOT "a --profile --trace trace.json --stream 0 --output-dir kept");
    assert_contains(outcome.out, "The inference with stream 0, which ran 1 time");
    assert_contains(sandbox_text("trace.json"), "traceEvents");
    succeed("npusim run kept/stream_0.bin --platform kept/stream_0_platform.json --region 0=kept/stream_0_region_0.bin "
            "--region 1=kept/stream_0_region_1.bin --json run.json");
    cr_assert_eq(number_at(parse_json(sandbox_text("run.json")), "cycles"),
                 strtod(strstr(outcome.out, "\npass ") + strlen("\npass "), NULL));
}

Test(firmware, a_model_for_another_npu_is_explained) {
    const char *errors = shell(BOOT "s --accelerator-config ethos-u55-256").err;
    assert_contains(errors, "a model for another NPU");
    assert_contains(errors, "ethos-u55-128");
}

Test(firmware, a_driver_for_another_product_is_explained) {
    succeed(BOOT "i");
    assert_contains(fail_with(1, BOOT "i --accelerator-config ethos-u65-256"),
                    "another product than the board's ethos-u65-256");
}

Test(firmware, files_are_loaded_and_dumped) {
    succeed("printf 0123456789abcdefXYZ >'in,put' && " BOOT "c --load in,put@0x90000000 --dump out@0x93000000,16");
    cr_assert_str_eq(sandbox_text("out"), "0123456789abcdef");
    assert_contains(fail_with(2, BOOT "c --load out@0x90000000 --dump out@0x93000000,4"), "out");
    assert_contains(fail_with(2, BOOT "c --load out@0x12000000"), "no memory for 16 bytes at 0x12000000");
    cr_assert_str_eq(sandbox_text("out"), "0123456789abcdef");
}

Test(firmware, a_bus_fault_names_the_command) {
    Outcome outcome = shell(BOOT "b");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "at word 8: a bus fault: it writes 0x30000000");
    assert_contains(outcome.out, "STATUS 36868, QREAD 36");
}

Test(firmware, any_load_or_store_reaches_the_registers) {
    cr_assert_eq(atoi(succeed(BOOT "o").out), 1 + 2 + 10 + 0xFF14 - 1);
}

Test(firmware, instructions_are_counted_exactly) {
    const cJSON *report = parse_json(succeed(BOOT "m --measure count_down --json -").out);
    cr_assert_eq(number_at(report, "calls.0.instructions"), 2001);
    cr_assert_eq(number_at(report, "calls.1.instructions"), 11);
    assert_contains(fail_with(2, BOOT "m --measure absent"), "has no function 'absent'");
}

Test(firmware, semihosting_gives_a_command_line_and_takes_a_status) {
    Outcome outcome = shell(BOOT "'x one,two three'");
    cr_assert_eq(outcome.status, 42);
    cr_assert_str_eq(outcome.out, "x one,two three");
}

Test(firmware, the_uart_works_both_ways_and_ends_the_run) {
    cr_assert_str_eq(succeed("printf hello. | " BOOT "u --uart-input -").out, "HELLO");
    cr_assert_str_eq(succeed(BOOT "h --until hang").out, "hang");
}

Test(firmware, firmware_that_is_stuck_is_ended_and_explained) {
    assert_contains(fail_with(1, BOOT "h --time-limit 1s"), "the time limit ended the run, with the CPU at 0x");
    const char *errors = fail_with(1, BOOT "w");
    assert_contains(errors, "nothing answers at 0x46000000");
    assert_contains(errors, "stuck in a fault's handler");
}

Test(firmware, qemu_dies_with_npusim) {
    succeed(
        BOOT
        "h >log & parent=$!; until grep -q hanging log; do sleep 0.1; done; "
        "child=$(cat /proc/$parent/task/$parent/children) && test -n \"$child\" && kill -9 $parent && "
        "for i in $(seq 100); do grep -qs '^State:.[^Z]' /proc/$((child))/status || exit 0; sleep 0.1; done; exit 1");
}

Test(firmware, a_missing_qemu_is_named) {
    assert_contains(fail_with(2, "program=$(command -v npusim) && PATH=/nowhere \"$program\" boot " ELF),
                    "install the package qemu-system-arm");
}

Test(firmware, gdb_stops_steps_and_sees_the_npu) {
    Outcome outcome =
        succeed(BOOT "c --gdb socket >log & until test -S socket; do sleep 0.1; done; stat -c %%a socket; "
                     "gdb-multiarch -nx -batch " ELF " -ex 'target remote socket' "
                     "-ex 'break ethosu_invoke_async' -ex continue -ex 'print size' -ex finish "
                     "-ex 'print/x *0x58102080' -ex stepi -ex continue; wait $! && test ! -e socket");
    assert_contains(outcome.out, "600\n");
    assert_contains(outcome.out, "$1 = 60");
    assert_contains(outcome.out, "= 0x90000000");
    assert_contains(outcome.out, "exited normally");
    assert_contains(sandbox_text("log"), "STATUS 32, QREAD 44");
}

Test(firmware, gdbs_socket_is_taken_over_only_from_a_run_that_has_ended) {
    Outcome outcome = succeed(BOOT "c --gdb socket & until test -S socket; do sleep 0.1; done; " BOOT
                                   "c --gdb socket; kill -9 $!; wait; test -S socket");
    assert_contains(outcome.err, "socket: it exists already");
    assert_contains(fail_with(1, BOOT "c --gdb socket --time-limit 100ms"), "the time limit ended the run");
    assert_contains(fail_with(2, "echo mine >socket && " BOOT "c --gdb socket"), "it exists already");
    cr_assert_str_eq(sandbox_text("socket"), "mine\n");
}

Test(firmware, the_fvps_command_line_works) {
    sandbox_write("settings", (Bytes){(const uint8_t *)"# a comment\r\nethosu.num_macs=128 # more\r\n", 41});
    Outcome outcome = succeed("printf 0123456789abcdef >in && " FVP "-a cpu0=" ELF " -f settings --data in@0x90000000 "
                              "--dump cpu0=out@Memory:0x93000000,0x10 -C \"cpu0.semihosting-cmd_line='c'\" "
                              "-C mps3_board.uart0.out_file=uart.log --timelimit 60 --stat");
    cr_assert_str_eq(sandbox_text("out"), "0123456789abcdef");
    assert_contains(sandbox_text("uart.log"), "STATUS 32");
    assert_contains(outcome.err, "in 1 stream");
    assert_contains(succeed(FVP ELF " -C cpu0.semihosting-cmd_line=h --timelimit 1").err, "the time limit");
}
