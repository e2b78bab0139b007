// The U85's own mechanisms, on operations whose times and traffic can be worked out on paper.
#include "tests/sim/timing/sample.h"

#include <criterion/criterion.h>
#include <string.h>

#define U85_128 npu_config_named("ethos-u85-128")
#define U85_512 npu_config_named("ethos-u85-512")

enum { BEAT = 16, SRAM = 0, EXT = 1 };

static TimingCounters run(const NpuConfig *npu, const Operation *operations, int count, OperationTiming *records) {
    Platform platform = sample_no_adapters(npu);
    platform.region_port[REGION_ARENA] = SRAM;
    return sample_run(npu, &platform, operations, count, records);
}

static int64_t mac_cycles(const NpuConfig *npu, Operation operation) {
    int64_t overhead = job_grid(&operation).job_count * sample_parameter(npu, PARAMETER_MAC_JOB_CYCLES);
    return run(npu, &operation, 1, NULL).busy[UNIT_MAC] - overhead;
}

static int64_t bytes_read(const NpuConfig *npu, Operation operation) {
    return run(npu, &operation, 1, NULL).ports[SRAM].read_beats * BEAT;
}

Test(u85_timing, a_full_convolution_uses_every_mac) {
    for (const NpuConfig *npu = U85_128; npu < npu_configs + npu_config_count; npu++) {
        Operation conv = sample_kernel(npu, OPERATION_CONV, (Extent){8, 8, 128}, 128, 3, (Extent){4, 4, 64});
        int64_t macs = 8 * 8 * 128 * 128 * 9;
        cr_assert_eq(mac_cycles(npu, conv), macs / npu->macs, "%s", npu->name);
        conv.part_kernel_first = true;
        cr_assert_eq(mac_cycles(npu, conv), macs / npu->macs, "%s", npu->name);
        conv.u85.sparse_weights = true;
        cr_assert_eq(mac_cycles(npu, conv), macs / npu->macs / 2, "%s", npu->name);
    }
}

Test(u85_timing, the_array_skips_most_padding) {
    // 70 channels fill two steps of 64 in the stream, but only five passes of 16.
    Operation conv = sample_kernel(U85_512, OPERATION_CONV, (Extent){4, 4, 16}, 70, 1, (Extent){4, 4, 16});
    cr_assert_eq(mac_cycles(U85_512, conv), 4 * 4 * 16 * 80 / 512);
    conv.part_kernel_first = true; // and one tap counts as two
    cr_assert_eq(mac_cycles(U85_512, conv), 4 * 4 * 16 * 80 * 2 / 512);
}

Test(u85_timing, up_to_four_slices_stay_for_the_next_block) {
    enum { SLICE = 4 * 4 * 64 };
    Operation conv = sample_kernel(U85_512, OPERATION_CONV, (Extent){4, 4, 48}, 4 * 64, 1, (Extent){4, 4, 16});
    cr_assert_eq(bytes_read(U85_512, conv), 4 * SLICE);
    conv = sample_kernel(U85_512, OPERATION_CONV, (Extent){4, 4, 48}, 6 * 64, 1, (Extent){4, 4, 16});
    cr_assert_eq(bytes_read(U85_512, conv), (6 + 2 + 2) * SLICE);
    // Of slices seven times as large, the buffer holds two.
    conv = sample_kernel(U85_512, OPERATION_CONV, (Extent){8, 14, 32}, 3 * 64, 1, (Extent){8, 14, 16});
    cr_assert_eq(bytes_read(U85_512, conv), (3 + 1) * 7 * SLICE);
}

Test(u85_timing, strips_and_sub_kernels_read_each_row_once) {
    Operation depthwise = sample_kernel(U85_512, OPERATION_DEPTHWISE, (Extent){16, 8, 16}, 16, 3, (Extent){16, 8, 16});
    cr_assert_eq(bytes_read(U85_512, depthwise), 18 * 10 * 16);
    Operation tall = sample_kernel(U85_512, OPERATION_CONV, (Extent){4, 4, 16}, 16, 1, (Extent){4, 4, 16});
    tall.arithmetic.y.taps = 10;
    tall.ifm = sample_map((Extent){13, 4, 16}, LAYOUT_NHCWB16, 1);
    cr_assert_eq(bytes_read(U85_512, tall), 13 * 4 * 16);
}

Test(u85_timing, a_chain_is_one_operation_that_keeps_its_values_inside) {
    enum { BYTES = 16 * 16 * 32 };
    Extent map = {16, 16, 32}, block = {8, 8, 32};
    Operation links[] = {sample_kernel(U85_512, OPERATION_CONV, map, 32, 1, block),
                         {.kind = OPERATION_DMA_WAIT},
                         sample_kernel(U85_512, OPERATION_ADD, map, 32, 1, block)};
    TimingCounters apart = run(U85_512, links, 3, NULL);
    links[0].ofm.is_chained = links[2].ifm.is_chained = true;
    OperationTiming records[3];
    TimingCounters chained = run(U85_512, links, 3, records);
    cr_assert_eq(apart.ports[SRAM].read_beats * BEAT, 3 * BYTES);
    cr_assert_eq(chained.ports[SRAM].read_beats * BEAT, 2 * BYTES);
    cr_assert_eq(chained.ports[SRAM].write_beats * BEAT, BYTES);
    cr_assert_lt(chained.cycles, apart.cycles);
    cr_assert_geq(chained.busy[UNIT_OUTPUT], 2 * BYTES / sample_parameter(U85_512, PARAMETER_OUTPUT_LANES));
    cr_assert(records[2].cycles == 0 && records[2].end == records[0].end);
    cr_assert_eq(records[0].cycles + records[1].cycles, chained.cycles);
}

Test(u85_timing, a_matrix_product_reads_its_second_operand_for_each_position) {
    Operation product = sample_kernel(U85_512, OPERATION_MATMUL, (Extent){1, 32, 16}, 64, 1, (Extent){2, 16, 16});
    product.ifm2 = sample_map((Extent){1, 16, 64}, LAYOUT_NHWC, 1);
    cr_assert_eq(bytes_read(U85_512, product), 32 * 64 + 2 * 16 * 64);
}

Test(u85_timing, kept_accumulators_are_not_written) {
    Operation conv = sample_kernel(U85_512, OPERATION_CONV, (Extent){4, 4, 16}, 64, 1, (Extent){4, 4, 16});
    conv.ofm.is_absent = true;
    cr_assert_eq(run(U85_512, &conv, 1, NULL).ports[SRAM].write_beats, 0);
}

Test(u85_timing, the_fast_format_decodes_faster) {
    enum { WEIGHTS = 128 * 1024 };
    Operation layer = sample_kernel(U85_128, OPERATION_CONV, (Extent){1, 1, 16}, WEIGHTS / 16, 1, (Extent){1, 2, 16});
    layer.weights[0].length = WEIGHTS * 3 / 4;
    cr_assert_eq(run(U85_128, &layer, 1, NULL).busy[UNIT_DECODER], WEIGHTS / 8);
    layer.weights[0].length = WEIGHTS;
    layer.u85.fast_weights = true;
    cr_assert_eq(run(U85_128, &layer, 1, NULL).busy[UNIT_DECODER], WEIGHTS / 32);
    layer.weights[0].length = WEIGHTS / 4; // from a palette
    cr_assert_eq(run(U85_128, &layer, 1, NULL).busy[UNIT_DECODER], WEIGHTS / 64);
}

Test(u85_timing, a_read_buffer_limits_a_channel_to_its_size_for_each_round_trip) {
    enum { BYTES = 1 << 20, LATENCY = 1000 };
    Platform platform = sample_no_adapters(U85_512);
    platform.ports[EXT].rlatency = LATENCY;
    Operation copy = sample_copy(REGION_CONSTANTS, REGION_CACHE, BYTES);
    double least = (double)BYTES / (double)sample_parameter(U85_512, PARAMETER_COPY_BUFFER) * LATENCY;
    double cycles = (double)sample_run(U85_512, &platform, &copy, 1, NULL).cycles;
    cr_assert(least < cycles && cycles < 1.05 * least, "%g against %g", cycles, least);
}

Test(u85_timing, half_of_the_output_buffer_drains_in_each_round_trip) {
    enum { BYTES = 64 * 64 * 16, LATENCY = 1000 };
    Platform platform = sample_no_adapters(U85_512);
    platform.ports[EXT].wlatency = LATENCY;
    Operation pool = sample_kernel(U85_512, OPERATION_MAX_POOL, (Extent){64, 64, 16}, 16, 1, (Extent){8, 64, 16});
    platform.region_port[pool.ofm.region] = EXT;
    double least = (double)BYTES / (U85_512->output_buffer_bytes / 2.0) * LATENCY;
    double cycles = (double)sample_run(U85_512, &platform, &pool, 1, NULL).cycles;
    cr_assert(least < cycles && cycles < 1.15 * least, "%g against %g", cycles, least);
}

Test(u85_timing, two_ports_move_twice_the_beats) {
    enum { BYTES = 1 << 20 };
    Platform platform = sample_no_adapters(U85_512);
    Operation copy = sample_copy(REGION_CACHE, REGION_CACHE, BYTES);
    int64_t on_one = sample_run(U85_512, &platform, &copy, 1, NULL).cycles;
    platform.ports[SRAM].count = 2;
    int64_t last_piece = sample_parameter(U85_512, PARAMETER_COPY_BUFFER);
    cr_assert_eq(on_one - sample_run(U85_512, &platform, &copy, 1, NULL).cycles, (BYTES + last_piece) / BEAT / 2);
}

Test(u85_timing, the_counters_have_the_u85s_names) {
    TimingCounters counters = {.ports = {{1, 2, 0, 0}, {3, 4, 0, 0}}};
    PmuCounter events[PMU_COUNTER_COUNT];
    timing_model(U85_128)->pmu_counters(&counters, events);
    static const char *const keys[] = {"sram_rd_beats", "sram_wr_beats", "ext_rd_beats", "ext_wr_beats"};
    int found = 0;
    for (int i = 0; i < PMU_COUNTER_COUNT; i++)
        for (int key = 0; key < COUNT_OF(keys); key++)
            found += strcmp(events[i].key, keys[key]) == 0 && events[i].value == key + 1;
    cr_assert_eq(found, COUNT_OF(keys));
    cr_assert_str_eq(port_name(U85_128, EXT), "EXT");
}
