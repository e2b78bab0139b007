#include "common/target/npu_config.h"
#include "tests/viz/cli/drive.h"

#define SWEEP "npusim sweep net.json --accelerator-config ethos-u55-32,ethos-u55-128 --optimise Performance,Size"

TestSuite(sweep, .init = sandbox_open_with_network, .fini = sandbox_close);

Test(sweep, each_point_is_what_run_gives_and_the_best_are_unbeaten) {
    const cJSON *points = json_at(report_of("sweep net.json --optimise Performance,Size"), "points");
    const cJSON *run = report_of("run net.json --accelerator-config ethos-u55-64 --optimise Size");
    cr_assert_eq(cJSON_GetArraySize(points), 22);
    cr_assert_eq(number_at(points, "3.cycles"), number_at(run, "cycles"));
    cr_assert_eq(number_at(points, "3.sram_bytes"), number_at(run, "memory.arena_bytes"));
    for (int i = 0; i < 22; i++) {
        const cJSON *point = cJSON_GetArrayItem(points, i);
        bool beaten = false;
        for (int j = 0; j < 22; j++) {
            int size = npu_compare_sizes(&npu_configs[j / 2], &npu_configs[i / 2]);
            double time = number_at(cJSON_GetArrayItem(points, j), "seconds") - number_at(point, "seconds");
            double sram = number_at(cJSON_GetArrayItem(points, j), "sram_bytes") - number_at(point, "sram_bytes");
            beaten |= size <= 0 && time <= 0 && sram <= 0 && (time < 0 || sram < 0 || size < 0);
        }
        cr_assert_eq(number_at(point, "best"), !beaten, "point %d", i);
    }
}

Test(sweep, names_the_smallest_npu_within_the_limits) {
    const cJSON *points = json_at(parse_json(succeed(SWEEP " --json -").out), "points");
    double slow = number_at(points, "0.estimated_end_to_end_seconds"),
           fast = number_at(points, "2.estimated_end_to_end_seconds");
    cr_assert_lt(fast, slow);
    assert_contains(succeed(SWEEP " --max-latency %gs --max-sram 1M", 2 * slow).out, "is the ethos-u55-32:");
    const cJSON *report = parse_json(succeed(SWEEP " --max-latency %gus --json -", (slow + fast) / 2 * 1e6).out);
    cr_assert_str_eq(text_at(report, "smallest.0.npu"), "ethos-u55-128");
    assert_contains(fail_with(1, SWEEP " --max-sram 64"), "no point meets the limits");
    assert_contains(sandbox_text(".stdout"), "does not fit");
    assert_contains(fail_with(1, SWEEP " --max-latency 0.01us"), "the fastest takes");
    assert_contains(fail_with(2, SWEEP " --max-latency 10"), "with a unit");
    assert_contains(fail_with(2, SWEEP " --memory-mode Shared_Sram,Shard_Sram"), "Shard_Sram");
}

Test(sweep, says_what_each_platform_was_checked_against) {
    const char *out = succeed("npusim sweep net.json --platform himax-we2,alif-ensemble-he --json points.json").out;
    assert_contains(out, "himax-we2 was checked against no measurement.");
    assert_contains(out, "alif-ensemble-he was checked against ");
    cr_assert_str_eq(text_at(parse_json(sandbox_text("points.json")), "points.0.platform_checked"), "no measurement");
    out = succeed("npusim sweep net.json --accelerator-config ethos-u85-128,ethos-u85-512").out;
    assert_contains(out, "(with the ethos-u85-128) was checked against no measurement.");
    assert_contains(out, "(with the ethos-u85-512) was checked against cycles");
}

Test(sweep, resumes_and_never_reuses_a_stale_result) {
    succeed(SWEEP " --csv whole.csv && set -- output/sweep/* && test $# = 4 && rm $1 && echo '{\"cycles\": 1' >$2");
    assert_contains(succeed(SWEEP " --csv resumed.csv").err, "2 of the 4 points are done already");
    succeed("cmp whole.csv resumed.csv");
    cr_assert_str_empty(succeed(SWEEP " --disable cascade").err);
    cr_assert_str_empty(succeed("sed -i s/16/24/ net.json && " SWEEP).err);
    sandbox_write_network("board.json", "{'axi0': {'rlatency': 10}}");
    cr_assert_str_empty(
        succeed(SWEEP " --platform board.json && sed -i s/10/20/ board.json && " SWEEP " --platform board.json").err);
}

Test(sweep, gnu_parallel_runs_the_jobs_and_they_merge) {
    const char *sweep = SWEEP " \"it's a net.json\"";
    succeed("sed s/16/8/ net.json >\"it's a net.json\" && %s --output-dir here --csv whole.csv", sweep);
    succeed("%s --print-jobs >jobs && test $(wc -l <jobs) = 8 && head -n 1 jobs | sh", sweep);
    assert_contains(fail_with(2, "%s --merge", sweep), "only 1 of the 8 jobs");
    succeed("HOME=. parallel --will-cite --jobs 2 <jobs && %s --merge --csv merged.csv && cmp whole.csv merged.csv",
            sweep);
    assert_contains(fail_with(2, "%s --job 8", sweep), "jobs 0 to 7");
}

Test(sweep, takes_an_ini_file_that_has_none_of_arms_sections) {
    succeed("printf '%%s\\n' [System_Config.Board] core_clock=400e6 axi0_port=Sram axi1_port=OffChipFlash "
            "[Memory_Mode.Mine] const_mem_area=Axi1 arena_mem_area=Axi0 cache_mem_area=Axi0 >board.ini");
    const char *target =
        "--config board.ini --system-config Board --memory-mode Mine --accelerator-config ethos-u55-64";
    const cJSON *sweep = report_of("sweep net.json %s", target);
    const cJSON *run = report_of("run net.json %s", target);
    cr_assert_eq(number_at(sweep, "points.0.cycles"), number_at(run, "cycles"));
}

Test(sweep, plots_every_point) {
    succeed(SWEEP " --max-latency 1ms --max-sram 8K --plot plot.svg");
    cr_assert_str_eq(succeed("grep -c 'circle.*Shared_Sram' plot.svg").out, "4\n");
    cr_assert_str_eq(succeed("grep -c dasharray plot.svg").out, "2\n");
    succeed("! grep -E 'nan|inf' plot.svg");
}

Test(sweep, the_answer_tells_of_an_arena_outside_the_sram) {
    assert_contains(succeed("npusim sweep net.json --accelerator-config ethos-u65-256 --max-sram 8K").out,
                    "in external memory.");
}

Test(sweep, cpu_work_that_could_decide_a_limit_leaves_no_verdict) {
    assert_contains(fail_with(1, SWEEP " --ignore-ops CONV_2D --max-latency 30us --json report.json"), "no verdict");
    assert_contains(succeed(SWEEP " --ignore-ops CONV_2D --max-latency 1s").out, "with the CPU's work");
    const cJSON *report = parse_json(sandbox_text("report.json"));
    cr_assert(cJSON_IsNull(json_at(report, "points.0.within_limits")) &&
              cJSON_IsNull(json_at(report, "smallest.0.npu")));
    assert_contains(fail_with(1, SWEEP " --ignore-ops MAX_POOL_2D --max-latency 0.01us"), "no point meets the limits");
    assert_contains(succeed(SWEEP " --ignore-ops MAX_POOL_2D --max-sram 1M").out, "is the ethos-u55-32:");
    assert_contains(fail_with(1, SWEEP " --ignore-ops CONV_2D,MAX_POOL_2D,RESHAPE,FULLY_CONNECTED --max-sram 1M"),
                    "nothing runs on the NPU");
}

Test(sweep, constants_in_sram_count_and_the_arena_makes_room_for_them) {
    const char *sweep = "npusim sweep models/mobilenet.json --accelerator-config ethos-u55-128 --memory-mode Sram_Only";
    const cJSON *least = json_at(parse_json(succeed("%s --optimise Size --json -", sweep).out), "points.0");
    double file = number_at(least, "flash_bytes"), sram = number_at(least, "sram_bytes");
    cr_assert_eq(sram, number_at(least, "arena_bytes") + file);
    fail_with(1, "%s --max-sram %.0f", sweep, file);
    const cJSON *report = parse_json(succeed("%s --max-sram %.0f --json -", sweep, sram + 8192).out);
    cr_assert_leq(number_at(report, "points.0.sram_bytes"), sram + 8192);
}
