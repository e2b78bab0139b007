// Single operations and pairs, whose times can be worked out on paper.
#include "common/isa/u55/limits.h"
#include "tests/sim/timing/sample.h"

#include <criterion/criterion.h>
#include <string.h>

#define U55_32 (&npu_configs[0])
#define U55_128 (&npu_configs[2])
#define U55_256 (&npu_configs[3])
#define U65_256 (&npu_configs[4])
#define U65_512 (&npu_configs[5])

static TimingCounters run(const NpuConfig *npu, const Operation *operations, int count, OperationTiming *records) {
    Platform platform = sample_no_adapters(npu);
    return sample_run(npu, &platform, operations, count, records);
}

static int64_t mac_cycles(const NpuConfig *npu, Operation operation) {
    int64_t overhead = job_grid(&operation).job_count * sample_parameter(npu, PARAMETER_MAC_JOB_CYCLES);
    return run(npu, &operation, 1, NULL).busy[UNIT_MAC] - overhead;
}

static int64_t output_cycles(const NpuConfig *npu, Operation operation) {
    int64_t overhead = job_grid(&operation).block_count * sample_parameter(npu, PARAMETER_OUTPUT_BLOCK_CYCLES);
    return run(npu, &operation, 1, NULL).busy[UNIT_OUTPUT] - overhead;
}

Test(mac_array, a_full_convolution_uses_every_mac) {
    for (const NpuConfig *npu = npu_configs; npu <= U65_512; npu++) {
        Operation conv = sample_kernel(npu, OPERATION_CONV, (Extent){8, 8, 32}, 64, 3, (Extent){4, 4, 16});
        int64_t macs = 8 * 8 * 32 * 64 * 9;
        cr_assert_eq(mac_cycles(npu, conv), macs / npu->macs);
        conv.ifm = sample_map(conv.ifm.extent, LAYOUT_NHCWB16, 2);
        cr_assert_eq(mac_cycles(npu, conv), 2 * macs / npu->macs);
    }
}

Test(mac_array, padding_costs_as_much_as_work) {
    // 3 x 3 x 9 outputs fill 4 x 4 x 16, and 3 input channels fill 32, or 8 with 9 taps filling 12.
    Operation conv = sample_kernel(U55_256, OPERATION_CONV, (Extent){3, 3, 9}, 3, 3, (Extent){4, 4, 16});
    cr_assert_eq(mac_cycles(U55_256, conv), 4 * 4 * 16 * 32 * 9 / 256);
    conv.part_kernel_first = true;
    cr_assert_eq(mac_cycles(U55_256, conv), 4 * 4 * 16 * 8 * 12 / 256);
}

Test(mac_array, one_row_uses_the_whole_micro_block) {
    Operation conv = sample_kernel(U55_256, OPERATION_CONV, (Extent){1, 64, 8}, 32, 1, (Extent){2, 64, 8});
    cr_assert_eq(mac_cycles(U55_256, conv), 64 * 8 * 32 / 256);
}

Test(mac_array, depthwise_and_pooling_use_an_eighth) {
    Extent ofm = {8, 8, 16}, block = {8, 8, 16};
    cr_assert_eq(mac_cycles(U55_128, sample_kernel(U55_128, OPERATION_DEPTHWISE, ofm, 16, 3, block)), 1024 * 12 / 16);
    cr_assert_eq(mac_cycles(U55_128, sample_kernel(U55_128, OPERATION_MAX_POOL, ofm, 16, 3, block)), 1024 * 9 / 16);
    cr_assert_eq(mac_cycles(U55_128, sample_kernel(U55_128, OPERATION_AVERAGE_POOL, ofm, 16, 1, block)), 1024 * 4 / 16);
}

Test(output_unit, takes_eight_channels_at_a_time_even_on_the_smallest_npu) {
    Operation four = sample_kernel(U55_32, OPERATION_CONV, (Extent){8, 8, 4}, 8, 1, (Extent){8, 8, 4});
    Operation eight = sample_kernel(U55_32, OPERATION_CONV, (Extent){8, 8, 8}, 8, 1, (Extent){8, 8, 8});
    cr_assert_eq(2 * mac_cycles(U55_32, four), mac_cycles(U55_32, eight));
    cr_assert_eq(output_cycles(U55_32, four), output_cycles(U55_32, eight));
}

Test(output_unit, short_nhwc_writes_hold_it_up) {
    Operation copy = sample_kernel(U65_512, OPERATION_AVERAGE_POOL, (Extent){8, 8, 8}, 8, 1, (Extent){8, 8, 16});
    copy.ofm = sample_map((Extent){8, 8, 16}, LAYOUT_NHWC, 1);
    copy.ofm.extent.depth = 8;
    cr_assert_eq(output_cycles(U65_512, copy), 8 * 8 * sample_parameter(U65_512, PARAMETER_OFM_BURST_CYCLES));
}

Test(weight_decoder, paces_a_fully_connected_layer) {
    enum { WEIGHTS = 128 * 1024 };
    Operation layer = sample_kernel(U65_256, OPERATION_CONV, (Extent){1, 1, 128}, 1024, 1, (Extent){2, 2, 128});
    layer.weights[0].length = WEIGHTS / 2;
    OperationTiming record;
    cr_assert_eq(run(U65_256, &layer, 1, &record).busy[UNIT_DECODER], WEIGHTS / 8);
    cr_assert_eq(record.by_cause[CAUSE_DECODER], WEIGHTS / 8);
    layer.u55.cores = 2;
    cr_assert_eq(run(U65_512, &layer, 1, NULL).busy[UNIT_DECODER], WEIGHTS / 16);

    // Weights that compress badly are limited by the bytes that the decoder takes in.
    layer.weights[0].length = 2 * WEIGHTS;
    int64_t expected = 2 * WEIGHTS / sample_parameter(U65_256, PARAMETER_DECODER_INPUT_RATE);
    cr_assert_float_eq(run(U65_256, &layer, 1, NULL).busy[UNIT_DECODER], expected, 32);
}

Test(weight_decoder, waits_for_flash) {
    Operation layer = sample_kernel(U55_128, OPERATION_CONV, (Extent){1, 1, 128}, 1024, 1, (Extent){1, 2, 128});
    layer.weights[0].length = 250 * 7 * 64; // 250 periods of 7 bursts
    Platform kit = platform_default(U55_128);
    OperationTiming record;
    cr_assert_float_eq(sample_run(U55_128, &kit, &layer, 1, &record).cycles, 250 * 400, 1200);
    cr_assert_gt(record.by_cause[CAUSE_WEIGHT_READ], 80000);
}

Test(output_unit, rates_follow_the_operation) {
    Extent extent = {4, 4, 16};
    Operation add = sample_kernel(U55_256, OPERATION_ADD, extent, 16, 1, extent);
    cr_assert_eq(output_cycles(U55_256, add), 256 / 2);
    cr_assert_eq(output_cycles(U55_32, add), 256 * 4);
    add.arithmetic.operand_scaling = SCALE_A_32;
    cr_assert_eq(output_cycles(U55_256, add), 256 * 3 / 4);
    add.arithmetic.function = FUNCTION_TABLE;
    cr_assert_eq(output_cycles(U55_256, add), 256);
    add.ifm = add.ifm2 = sample_map(extent, LAYOUT_NHWC, 4);
    cr_assert_eq(output_cycles(U55_256, add), 256 * 9 / 8);

    Operation multiply = sample_kernel(U55_256, OPERATION_MUL, extent, 16, 1, extent);
    cr_assert_eq(output_cycles(U55_256, multiply), 256 * 3 / 8);
    multiply.ofm = sample_map(extent, LAYOUT_NHWC, 4);
    cr_assert_eq(output_cycles(U55_256, multiply), 256 / 2);
}

Test(timing, one_job_passes_through_every_stage_in_turn) {
    Operation conv = sample_kernel(U55_128, OPERATION_CONV, (Extent){4, 4, 16}, 32, 1, (Extent){4, 4, 16});
    OperationTiming record;
    run(U55_128, &conv, 1, &record);
    static const Parameter fixed[] = {PARAMETER_KERNEL_SETUP,  PARAMETER_INPUT_JOB_CYCLES,    PARAMETER_BUS_LATENCY,
                                      PARAMETER_READ_PIPELINE, PARAMETER_MAC_JOB_CYCLES,      PARAMETER_MAC_PIPELINE,
                                      PARAMETER_BUS_LATENCY,   PARAMETER_OUTPUT_BLOCK_CYCLES, PARAMETER_WRITE_PIPELINE};
    int64_t expected = 512 / 8 + 256 * 32 / 128 + 256 / 2 + 256 / 8; // read, multiply, scale, write
    for (int i = 0; i < COUNT_OF(fixed); i++)
        expected += sample_parameter(U55_128, fixed[i]);
    cr_assert_eq(record.end - record.issue, expected);
}

Test(timing, stages_overlap_so_that_the_slowest_sets_the_pace) {
    Extent block = {8, 8, 16};
    Operation few = sample_kernel(U55_128, OPERATION_CONV, (Extent){32, 8, 16}, 32, 3, block);
    Operation more = sample_kernel(U55_128, OPERATION_CONV, (Extent){40, 8, 16}, 32, 3, block);
    cr_assert_eq(run(U55_128, &more, 1, NULL).cycles - run(U55_128, &few, 1, NULL).cycles,
                 1024 * 32 * 9 / 128 + sample_parameter(U55_128, PARAMETER_MAC_JOB_CYCLES));
}

// Cost models have miscounted the blocks and bytes of such an edge.
Test(timing, one_element_past_a_block_edge_reads_the_weights_again) {
    Operation conv = sample_kernel(U55_128, OPERATION_CONV, (Extent){9, 9, 17}, 96, 1, (Extent){8, 8, 16});
    conv.weights[0].length = 1600;
    conv.scales[0].length = 176;
    conv.end_word = 2;
    OperationTiming record;
    TimingCounters counters = run(U55_128, &conv, 1, &record);
    cr_assert_eq(counters.ports[0].read_beats, 2 * 9 * 9 * 96 / 8);
    cr_assert_eq(counters.ports[0].write_beats, 9 * 9 * 32 / 8);
    cr_assert_eq(counters.ports[1].read_beats, 4 * (1600 + 176) / 8 + 1);
    cr_assert_eq(record.cycles, counters.cycles);

    Platform platform = sample_no_adapters(U55_128);
    OperationDemand demand = operation_demand(U55_128, &platform, &conv);
    cr_assert_eq(demand.ports[0], counters.ports[0].read_beats);
    cr_assert_eq(demand.ports[1], counters.ports[1].read_beats - 1);
    cr_assert_eq(demand.mac, counters.busy[UNIT_MAC]);
    cr_assert_eq(demand.output, counters.busy[UNIT_OUTPUT]);
}

Test(timing, two_slices_stay_loaded_and_three_do_not) {
    Extent ofm = {4, 4, 64}, block = {4, 4, 16};
    Operation two = sample_kernel(U55_128, OPERATION_CONV, ofm, 64, 1, block);
    Operation three = sample_kernel(U55_128, OPERATION_CONV, ofm, 96, 1, block);
    cr_assert_eq(run(U55_128, &two, 1, NULL).ports[0].read_beats, 16 * 64 / 8);
    cr_assert_eq(run(U55_128, &three, 1, NULL).ports[0].read_beats, 4 * 16 * 96 / 8);
}

Test(timing, blockdep_decides_whether_operations_overlap) {
    Operation pair[2];
    pair[0] = pair[1] = sample_kernel(U55_128, OPERATION_CONV, (Extent){32, 8, 16}, 32, 3, (Extent){8, 8, 16});
    OperationTiming records[2];
    cr_assert_gt(run(U55_128, pair, 2, records).unit_cycles[UNIT_INPUT][CAUSE_BLOCKDEP], 0);
    cr_assert_eq(records[1].input.start, records[0].output.end);
    pair[1].blockdep = LIMIT_BLOCKDEP;
    TimingCounters counters = run(U55_128, pair, 2, records);
    cr_assert_eq(records[1].cycles, counters.busy[UNIT_MAC] / 2);
}

Test(timing, new_input_buffers_wait_for_the_accumulators_under_them) {
    Extent extent = {32, 8, 16}, block = {8, 8, 16};
    Operation pair[] = {sample_kernel(U55_128, OPERATION_CONV, extent, 32, 1, block),
                        sample_kernel(U55_128, OPERATION_ABS, extent, 16, 1, block)};
    pair[1].blockdep = LIMIT_BLOCKDEP;
    cr_assert_gt(run(U55_128, pair, 2, NULL).unit_cycles[UNIT_INPUT][CAUSE_SHRAM], 0);
}

Test(timing, transfers_run_beside_kernels_unless_told_to_wait) {
    Operation conv = sample_kernel(U55_128, OPERATION_CONV, (Extent){8, 8, 16}, 32, 3, (Extent){8, 8, 16});
    Operation copy = sample_copy(REGION_CONSTANTS, REGION_ARENA, 8000);
    OperationTiming records[3];
    run(U55_128, (Operation[]){conv, {OPERATION_KERNEL_WAIT, .parameter = 1}, copy}, 3, records);
    cr_assert_lt(records[2].end, records[0].end);
    cr_assert_eq(records[2].ports[0].write_beats, 1000);
    run(U55_128, (Operation[]){conv, {.kind = OPERATION_KERNEL_WAIT}, copy}, 3, records);
    cr_assert_geq(records[2].start, records[0].end);
    run(U55_128, (Operation[]){copy, {.kind = OPERATION_DMA_WAIT}, conv}, 3, records);
    cr_assert_geq(records[2].start, records[0].end);
    cr_assert_gt(records[0].by_cause[CAUSE_COPY], 900);
}

Test(timing, a_transfer_to_memory_writes_its_last_kib_after_reading_it) {
    OperationTiming record;
    static const int64_t sizes[] = {256, 1024, 8192};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        Operation copy = sample_copy(REGION_CONSTANTS, REGION_ARENA, sizes[i]);
        run(U55_128, &copy, 1, &record);
        cr_assert_eq(record.end - record.input.end, min64(sizes[i], 1024) / 8 +
                                                        sample_parameter(U55_128, PARAMETER_BUS_LATENCY) +
                                                        sample_parameter(U55_128, PARAMETER_WRITE_PIPELINE));
    }
}

Test(timing, the_zeros_that_pad_a_thin_input_decode_faster) {
    Extent ofm = {1, 2, 16};
    Operation half = sample_kernel(U55_128, OPERATION_CONV, ofm, 16, 1, ofm);
    Operation thin = sample_kernel(U55_128, OPERATION_CONV, ofm, 2, 1, ofm);
    cr_assert_eq(run(U55_128, &half, 1, NULL).busy[UNIT_DECODER], 16 * 32 / 8);
    cr_assert_eq(run(U55_128, &thin, 1, NULL).busy[UNIT_DECODER], 16 * 32 / 32);
}

Test(timing, the_u65_queues_a_second_transfer) {
    Operation copies[] = {sample_copy(REGION_CONSTANTS, REGION_CACHE, 8000),
                          sample_copy(REGION_CONSTANTS, REGION_CACHE, 16)};
    OperationTiming records[2];
    run(U55_256, copies, 2, records);
    cr_assert_eq(records[1].issue, records[0].end);
    run(U65_256, copies, 2, records);
    cr_assert_lt(records[1].issue, records[0].end);
}

Test(timing, nothing_takes_no_time) {
    cr_assert_eq(run(U55_128, NULL, 0, NULL).cycles, 0);
}

Test(timing, counters_add_up_under_arms_names) {
    Operation copy = sample_copy(REGION_CONSTANTS, REGION_ARENA, 800);
    TimingCounters once = run(U55_128, &copy, 1, NULL), twice = once;
    timing_counters_add(&twice, &once);
    PmuCounter counters[PMU_COUNTER_COUNT];
    timing_model(npu_configs)->pmu_counters(&twice, counters);
    cr_assert_str_eq(counters[0].event, "NPU_ACTIVE");
    cr_assert_eq(counters[0].value, 2 * once.cycles);
    int64_t written = 0;
    for (int i = 0; i < PMU_COUNTER_COUNT; i++)
        if (strcmp(counters[i].event, "AXI0_WR_DATA_BEAT_WRITTEN") == 0)
            written = counters[i].value;
    cr_assert_eq(written, 200);
    cr_assert_str_eq(timing_model(npu_configs)->unit_names[UNIT_COUNT - 1], "AXI1");
    cr_assert_str_eq(channel_name(CHANNEL_COUNT - 1), "copy write");
    cr_assert_str_eq(timing_model(npu_configs)->cause_names[CAUSE_COUNT - 1], "SHRAM layout");
}
