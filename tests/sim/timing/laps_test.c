// Skipping laps must change nothing. An observer hears every event, so a run that has one skips none.
#include "tests/sim/timing/sample.h"

#include <criterion/criterion.h>

enum { OPERATION_COUNT = 4, CASES = 200 };

static void ignore(void *context, const TimingEvent *event) {
    (void)context, (void)event;
}

static void check_against_every_job(const NpuConfig *npu, const Platform *platform, const Operation *operations,
                                    int64_t pause, int seed, int64_t *skipped) {
    Timing runs[2];
    OperationTiming records[2][OPERATION_COUNT];
    for (int i = 0; i < 2; i++) {
        timing_start(&runs[i], npu, platform, operations, OPERATION_COUNT);
        runs[i].records = records[i];
    }
    runs[1].observer = ignore;
    for (int64_t until = pause, has_ended = false; !has_ended; until = TIMING_FOREVER) {
        has_ended = timing_run(&runs[0], until);
        timing_run(&runs[1], until);
        TimingCounters counters[2] = {timing_counters(&runs[0]), timing_counters(&runs[1])};
        cr_assert_arr_eq(&counters[0], &counters[1], sizeof counters[0], "seed %d", seed);
        TimingProgress progress[2] = {timing_progress(&runs[0]), timing_progress(&runs[1])};
        for (int slot = 0; slot < PAIR; slot++)
            cr_assert(progress[0].inputs[slot].index == progress[1].inputs[slot].index &&
                          progress[0].accumulators[slot].index == progress[1].accumulators[slot].index,
                      "seed %d", seed);
    }
    cr_assert_arr_eq(records[0], records[1], sizeof records[0], "seed %d", seed);
    cr_assert_eq(timing_cycles(npu, platform, operations, OPERATION_COUNT, TIMING_FOREVER), timing_now(&runs[1]));
    *skipped = runs[0].pipeline.jobs_skipped;
}

// On-chip ports often have a cap and no pause, and then laps need not keep step with the adapter.
static Platform any_platform(Random *random, const NpuConfig *npu) {
    Platform platform = random_between(random, 0, 1) ? sample_platform(random, npu) : platform_default(npu);
    if (random_between(random, 0, 1)) {
        platform.ports[0].pulse_on = random_between(random, 100, 4000);
        platform.ports[0].pulse_off = 0;
        platform.ports[0].bwcap = platform.ports[0].pulse_on * random_between(random, 1, 10) / 8;
    }
    return platform;
}

Test(timing_laps, give_the_figures_of_a_run_through_every_job) {
    int with_laps = 0;
    for (int seed = 0; seed < CASES; seed++) {
        Random random = {seed};
        const NpuConfig *npu = &npu_configs[seed % npu_config_count];
        Platform platform = any_platform(&random, npu);
        Operation operations[OPERATION_COUNT] = {
            sample_copy(REGION_CONSTANTS, REGION_ARENA, 16 << random_between(&random, 0, 14)),
            sample_any_kernel(&random, npu, 80), sample_any(&random, npu), sample_any(&random, npu)};
        if (seed % 3 > 0) { // as weights that have been brought into the SRAM
            operations[1].weights[0].region = operations[1].scales[0].region = REGION_CACHE;
            platform.region_port[REGION_CACHE] = platform.region_port[REGION_ARENA] = 0;
        }
        int64_t skipped = 0;
        check_against_every_job(npu, &platform, operations, random_between(&random, 1, 200000), seed, &skipped);
        with_laps += skipped > 0;
    }
    cr_assert_gt(with_laps, CASES / 10);
}

Test(timing_laps, take_in_nearly_all_of_a_large_map) {
    for (const NpuConfig *npu = npu_configs; npu < npu_configs + npu_config_count; npu++) {
        Platform platform = platform_default(npu);
        Operation operations[OPERATION_COUNT] = {
            sample_copy(REGION_CONSTANTS, REGION_ARENA, 160),
            sample_kernel(npu, OPERATION_MAX_POOL, (Extent){512, 64, 16}, 16, 5, (Extent){4, 8, 16}),
            {.kind = OPERATION_KERNEL_WAIT},
            {.kind = OPERATION_STOP}};
        for (int region = 0; region < REGION_COUNT; region++)
            platform.region_port[region] = 0;
        int64_t skipped = 0;
        check_against_every_job(npu, &platform, operations, TIMING_FOREVER, 0, &skipped);
        cr_assert_gt(skipped, job_grid(&operations[1]).job_count * 3 / 4, "%s", npu->name);
    }
}
