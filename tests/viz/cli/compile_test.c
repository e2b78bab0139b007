#include "common/formats/arrays/npy.h"
#include "tests/viz/cli/drive.h"
#include "viz/cli/options.h"

#include <stdlib.h>

TestSuite(compile_command, .init = sandbox_open_with_network, .fini = sandbox_close);

static const char *summary_field(const char *path, const char *key) {
    StringList lines = split_words(sandbox_arena(), sandbox_text(path), "\r\n");
    cr_assert_eq(lines.count, 2);
    StringList keys = split_words(sandbox_arena(), lines.items[0], ",");
    StringList values = split_words(sandbox_arena(), lines.items[1], ",");
    cr_assert(keys.count == 52 && values.count == 52, "%d and %d columns", keys.count, values.count);
    for (int i = 0; i < keys.count; i++)
        if (strcmp(keys.items[i], key) == 0)
            return values.items[i];
    cr_assert_fail("there is no column %s", key);
    return "";
}

static double summary_number(const char *path, const char *key) {
    return strtod(summary_field(path, key), NULL);
}

Test(compile_command, has_velas_defaults_names_and_columns) {
    const char *csv = "output/net_summary_Ethos_U55_High_End_Embedded.csv";
    succeed("ln -s \"$(command -v npusim)\" vela && ./vela net.json");
    const cJSON *run = report_of("run output/net_vela.tflite");
    cr_assert_str_eq(summary_field(csv, "accelerator_configuration"), "Ethos_U55_256");
    cr_assert_str_eq(summary_field(csv, "memory_mode"), "Shared_Sram");
    cr_assert_str_eq(summary_field(csv, "core_clock"), "500000000.0");
    cr_assert_str_eq(summary_field(csv, "weights_storage_area"), "Off-chip Flash");
    cr_assert_eq(summary_number(csv, "cycles_total"), number_at(run, "cycles"));
    cr_assert_eq(summary_number(csv, "sram_memory_used") * 1024, number_at(run, "memory.arena_bytes"));
    cr_assert_eq(summary_number(csv, "off_chip_flash_total_bytes"), 8 * number_at(run, "counters.axi1_rd_beats"));
    // This flash moves a beat in every eighth cycle.
    cr_assert_eq(summary_number(csv, "cycles_off_chip_flash_access"), 8 * number_at(run, "counters.axi1_rd_beats"));
    cr_assert_eq(summary_number(csv, "sram_feature_map_write_bytes") + summary_number(csv, "sram_weight_write_bytes"),
                 8 * number_at(run, "counters.axi0_wr_beats"));
}

Test(compile_command, the_last_value_wins_in_either_spelling) {
    succeed("npusim compile --accelerator-config=ethos-u55-32 net.json --output-dir a --config=Arm/vela.ini "
            "--accelerator-config ethos-u65-512 --system-config Ethos_U65_High_End --memory-mode=Dedicated_Sram_384KB "
            "--output-dir=b/c && test ! -e a");
    const char *csv = "b/c/net_summary_Ethos_U65_High_End.csv";
    cr_assert_str_eq(summary_field(csv, "accelerator_configuration"), "Ethos_U65_512");
    cr_assert_str_eq(summary_field(csv, "arena_cache_size"), "384.0");
    cr_assert_str_eq(summary_field(csv, "feature_map_storage_area"), "DRAM");
}

Test(compile_command, a_budget_that_cannot_be_met_writes_nothing_and_names_the_least) {
    const char *least = arena_printf(sandbox_arena(), "%.0f",
                                     number_at(report_of("run net.json --optimise Size"), "memory.arena_bytes"));
    assert_contains(fail_with(1, "npusim compile net.json --arena-cache-size 64"), least);
    succeed("test ! -e output && npusim compile net.json --arena-cache-size %s", least);
}

Test(compile_command, velas_switches_are_mapped_or_get_a_note) {
    Outcome outcome = succeed("npusim compile net.json --verbose-all --tensor-allocator Greedy --debug-force-regor");
    assert_contains(outcome.err, "--tensor-allocator has no effect");
    assert_contains(outcome.out, "AXI1: OffChipFlash");
    assert_contains(outcome.out, "encoded as");
    assert_contains(sandbox_text("output/net_per-layer.csv"), "FULLY_CONNECTED");
    succeed("npusim compile net.json --disable-cascading --disable-buffering --disable-ifm-reuse --output-dir a && "
            "npusim compile net.json --disable cascade,prefetch-weights --disable reuse-inputs --output-dir b && "
            "cmp a/net_vela.tflite b/net_vela.tflite");
    succeed("npusim compile --supported-ops-report && grep -q CONV_2D SUPPORTED_OPS.md");
    cr_assert_str_eq(succeed("npusim compile --list-config-files").out, "Arm/vela.ini\n");
    assert_contains(succeed("npusim compile --list-configs Arm/vela.ini").out, "Memory_Mode.Shared_Sram\n");
    assert_contains(fail_with(2, "npusim compile net.json --cop-format COP1 --separate-io-regions"), "COP2");
    assert_contains(fail_with(2, "npusim compile output/net_vela.tflite"), "compiled already");
}

Test(compile_command, dumps_the_program_after_a_pass) {
    succeed("npusim compile net.json --dump-after remove-identity");
    assert_contains(sandbox_text("output/net_remove-identity.txt"), "pool");
    assert_contains(sandbox_text("output/net_remove-identity.dot"), "digraph");
    assert_contains(fail_with(2, "npusim compile net.json --dump-after remove-identiy"), "did you mean");
}

Test(compile_command, raw_output_computes_the_same) {
    static const char *const variants[] = {"", "--separate-io-regions", "--accelerator-config ethos-u65-256"};
    succeed("npusim ref net.json --output-dir expected");
    for (int i = 0; i < COUNT_OF(variants); i++) {
        succeed("npusim compile net.json --output-format raw %s && npusim run output/net_vela.npz --output-dir got",
                variants[i]);
        cr_assert_arr_eq(sandbox_read_array("got/output_0.npy").data, sandbox_read_array("expected/output_0.npy").data,
                         10);
        TensorList arrays;
        Error error;
        cr_assert(npz_read(sandbox_arena(), sandbox_read("output/net_vela.npz"), &arrays, &error), "%s", error.message);
        cr_assert_arr_eq(npz_find(&arrays, "input_shape")->data, ((int64_t[]){1, 1, 1, 8, 8, 3}), 6 * sizeof(int64_t));
        cr_assert_eq(*(const int64_t *)npz_find(&arrays, "output_region")->data, i == 1 ? 4 : 1);
    }
    assert_contains(fail_with(2, "npusim compile net.json --output-format raw --ignore-ops MAX_POOL_2D"),
                    "MAX_POOL_2D is one");
}

// With no constants at all, and with a payload that is run bare.
Test(compile_command, a_lone_add_has_raw_output_and_its_payload_runs_on_regions) {
    sandbox_write_network("add.json", "{'inputs': [{'name': 'a', 'shape': [1, 16]}, {'name': 'b', 'shape': [1, 16]}],"
                                      "'layers': [{'op': 'ADD', 'inputs': ['a', 'b']}]}");
    succeed("npusim compile add.json --output-format raw && head -c 16 /dev/zero >zeros.bin && head -c 256 /dev/zero "
            ">arena.bin");
    TensorList arrays;
    Error error;
    cr_assert(npz_read(sandbox_arena(), sandbox_read("output/add_vela.npz"), &arrays, &error), "%s", error.message);
    const Tensor *payload = npz_find(&arrays, "cmd_data");
    sandbox_write("stream.bin", (Bytes){payload->data, (size_t)tensor_bytes(payload)});
    succeed("npusim run stream.bin --region 1=arena.bin --output-dir after && "
            "npusim ref add.json --input zeros.bin --input zeros.bin --output-dir expected");
    int64_t offset = *(const int64_t *)npz_find(&arrays, "output_offset")->data;
    cr_assert_arr_eq(sandbox_read("after/region_1.bin").data + offset, sandbox_read_array("expected/output_0.npy").data,
                     16);

    Outcome unmapped = shell("npusim run stream.bin --json -");
    cr_assert_eq(unmapped.status, 1);
    assert_contains(text_at(parse_json(unmapped.out), "hazards.0.message"), "region 1");
}

Test(compile_command, the_table_of_layers_has_velas_columns_and_adds_up) {
    const cJSON *report = report_of("compile net.json --verbose-performance --ignore-ops MAX_POOL_2D");
    const char *table = sandbox_text("output/net_per-layer.csv");
    assert_contains(table, "Original Operator,NNG Operator,Target,Staging Usage,Peak% (Staging),Op Cycles,");
    assert_contains(table, "MAX_POOL_2D,MAX_POOL_2D,CPU,");
    const char *sum =
        succeed("awk -F, 'NR > 1 && NF == 16 { sum += $6 } END { print sum }' output/net_per-layer.csv").out;
    cr_assert_eq(strtod(sum, NULL), number_at(report, "cycles"));
}

Test(compile_command, under_the_name_vela_it_prints_the_lines_that_scripts_parse) {
    succeed("ln -s \"$(command -v npusim)\" vela");
    assert_contains(succeed("./vela --api-version").out, "Version: 1.5");
    const char *out = succeed("./vela net.json --ignore-ops ARGMAX,MAX_POOL_2D --json report.json").out;
    double arena = number_at(parse_json(sandbox_text("report.json")), "memory.arena_bytes");
    assert_contains(out, arena_printf(sandbox_arena(), "\nTotal SRAM used %37.2f KiB\n", arena / 1024));
    assert_contains(out, "\nCPU operators = 1 (25.0%)\nNPU operators = 3 (75.0%)\n");
}

Test(compile_command, saves_a_schedule_to_a_file_or_standard_output) {
    assert_contains(succeed("npusim compile net.json --save-schedule s.json").out, "Wrote     s.json");
    Outcome again = succeed("npusim compile net.json --schedule s.json --optimise Size --save-schedule -");
    cr_assert_str_eq(again.out, sandbox_text("s.json"));
    assert_contains(again.err, "--optimise has no effect");
}
