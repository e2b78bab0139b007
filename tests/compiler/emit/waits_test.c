#include "common/isa/decoder.h"
#include "common/isa/dependency.h"
#include "common/isa/jobs.h"
#include "common/isa/u55/limits.h"
#include "compiler/emit/waits.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <string.h>

static const Window one_tap = {.taps = 1, .stride = 1, .dilation = 1};

// Eight rows of 256 bytes, one block each.
static Operation pool(int64_t from, int64_t to) {
    FeatureMap map = {{8, 16, 16}, REGION_ARENA, 1, .width0 = 16, .height0 = 8, .stride_y = 256, .stride_x = 16};
    Operation operation = {OPERATION_MAX_POOL, .ifm = map, .ofm = map, .arithmetic = {.y = one_tap, .x = one_tap},
                           .block = {1, 16, 16}};
    operation.ifm.base[0] = from;
    operation.ofm.base[0] = to;
    return operation;
}

static Operation with_table(Operation operation) {
    operation.arithmetic.function = FUNCTION_TABLE;
    return operation;
}

static Operation load(uint8_t region, int64_t to) {
    return (Operation){OPERATION_DMA, .dma = {.source = {REGION_CONSTANTS, 0, 256}, .destination = {region, to, 256}}};
}

// "DMA DMA_WAIT0 MAX_POOL3": waits with their parameter, and kernel operations with their BLOCKDEP.
static void assert_schedule(const char *npu, Operation *operations, int count, const char *wanted) {
    Arena arena = {0};
    OperationList result = insert_waits(&arena, npu_config_named(npu), &(OperationList){operations, count, count});
    const char *text = "";
    FOR_EACH (operation, &result) {
        text = arena_printf(&arena, "%s %s", text, operation_name(operation->kind));
        if (operation->kind != OPERATION_DMA)
            text = arena_printf(&arena, "%s%d", text, operation->blockdep + operation->parameter);
    }
    cr_assert_str_eq(text + 1, wanted);
    arena_free(&arena);
}

#define SCHEDULE(npu, wanted, ...) \
    assert_schedule(npu, (Operation[]){__VA_ARGS__}, COUNT_OF(((Operation[]){__VA_ARGS__})), wanted)

enum { A = 0, B = 4096, C = 8192, D = 12288 };

Test(waits, come_as_late_and_as_leniently_as_they_can) {
    SCHEDULE("ethos-u55-128", "DMA MAX_POOL0 DMA_WAIT0 MAX_POOL3 MAX_POOL3", load(1, A), pool(B, C), pool(A, D),
             pool(A, B));
    SCHEDULE("ethos-u65-256", "DMA DMA DMA_WAIT1 MAX_POOL0", load(1, A), load(1, B), pool(A, C));
    SCHEDULE("ethos-u55-128", "MAX_POOL0 MAX_POOL3 KERNEL_WAIT1 DMA", pool(A, B), pool(C, D), load(1, A));
    SCHEDULE("ethos-u65-256", "DMA DMA_WAIT0 DMA", load(1, A), load(1, A));
}

Test(waits, never_trust_the_depth_of_the_dma_queue) {
    SCHEDULE("ethos-u55-128", "DMA DMA_WAIT0 DMA MAX_POOL0", load(1, A), load(1, B), pool(A, C));
    SCHEDULE("ethos-u65-256", "DMA DMA DMA_WAIT1 DMA MAX_POOL0", load(1, A), load(1, B), load(1, C), pool(A, D));
}

Test(waits, a_small_npu_loads_no_table_beside_one_in_use) {
    SCHEDULE("ethos-u55-64", "MAX_POOL0 KERNEL_WAIT0 DMA", with_table(pool(A, B)), load(REGION_INTERNAL, 15 * 1024));
    SCHEDULE("ethos-u55-128", "MAX_POOL0 DMA", with_table(pool(A, B)), load(REGION_INTERNAL, 23 * 1024));
}

Test(waits, a_broadcast_result_is_finished_first) {
    Operation add = pool(C, D);
    add.kind = OPERATION_ADD;
    add.ifm2 = pool(A, B).ofm;
    SCHEDULE("ethos-u55-128", "MAX_POOL0 ADD3", pool(A, B), add);
    add.ifm2.extent.height = 1;
    SCHEDULE("ethos-u55-128", "MAX_POOL0 ADD0", pool(A, B), add);
}

// Only the second half of the sum's channels is in the last block, and a job may well take both halves.
Test(waits, blockdep_holds_if_a_job_is_a_whole_block) {
    Operation producer = pool(A, B), sum = pool(B, C);
    producer.ofm.extent = producer.ifm.extent = sum.ifm.extent = (Extent){1, 1, 128};
    producer.block = (Extent){1, 1, 64};
    sum.kind = OPERATION_REDUCE_SUM;
    sum.ofm.extent = (Extent){1, 1, 1};
    cr_assert_eq(largest_blockdep(npu_config_named("ethos-u55-128"), &producer, &sum, NULL), 1);
    SCHEDULE("ethos-u55-128", "MAX_POOL0 REDUCE_SUM0", producer, sum);
}

Test(waits, a_full_kernel_queue_needs_none) {
    SCHEDULE("ethos-u55-128", "MAX_POOL0 MAX_POOL3 MAX_POOL3 DMA", pool(A, B), pool(C, D), pool(C, D), load(1, A));
}

Test(waits, tables_share_banks_with_buffers_only_on_small_npus) {
    SCHEDULE("ethos-u55-128", "MAX_POOL0 DMA DMA_WAIT0 MAX_POOL3 MAX_POOL3", pool(A, B),
             load(REGION_INTERNAL, 22 * 1024), with_table(pool(A, C)), pool(A, D));
    SCHEDULE("ethos-u55-32", "MAX_POOL0 KERNEL_WAIT0 DMA DMA_WAIT0 MAX_POOL0 MAX_POOL0", pool(A, B),
             load(REGION_INTERNAL, 14 * 1024), with_table(pool(A, C)), pool(A, D));
}

Test(waits, computed_scales_wait_for_their_producer) {
    Operation consumer = pool(C, D);
    consumer.scales[0] = (Span){REGION_ARENA, B, 160};
    SCHEDULE("ethos-u55-128", "MAX_POOL0 KERNEL_WAIT0 MAX_POOL0", pool(A, B), consumer);
}

Test(waits, blockdep_is_the_distance_to_the_first_row_read) {
    SCHEDULE("ethos-u55-128", "MAX_POOL0 MAX_POOL3", pool(A, B), pool(B, C));
    SCHEDULE("ethos-u55-128", "MAX_POOL0 MAX_POOL2", pool(A, B), pool(B + 5 * 256, C));
    SCHEDULE("ethos-u55-128", "MAX_POOL0 MAX_POOL0", pool(A, B), pool(B + 7 * 256, C));
}

static Operation random_operation(Random *random) {
    Operation operation = {random_between(random, 0, 1) ? OPERATION_ADD : OPERATION_CONV,
                           .arithmetic = {.y = one_tap, .x = one_tap}};
    Extent extent = random_extent(random);
    operation.ofm = random_map(random, extent);
    operation.ifm2 = random_map(random, extent);
    extent.depth = operation.kind == OPERATION_CONV ? (int32_t)random_between(random, 1, 40) : extent.depth;
    operation.ifm = random_map(random, extent);
    operation.block = (Extent){(int32_t)random_between(random, 1, 2), 2, 8};
    return operation;
}

static bool step_reads_block(const Operation *previous, const Operation *next, int step, int from_last) {
    JobGrid producer = job_grid(previous), consumer = job_grid(next);
    if (from_last >= producer.block_count || step >= consumer.block_count * consumer.slices)
        return false;
    uint8_t written[RANDOM_MAP_REACH] = {0}, read[RANDOM_MAP_REACH] = {0};
    Box block = block_at(previous, &producer, producer.block_count - 1 - from_last);
    if (previous->ofm.layout == LAYOUT_NHCWB16 && block.c + block.extent.depth == previous->ofm.extent.depth)
        block.extent.depth += -previous->ofm.extent.depth & 15;
    mark_box(written, &previous->ofm, block);
    mark_box(read, &next->ifm, slice_input(next, &consumer, step));
    if (next->kind == OPERATION_ADD)
        mark_box(read, &next->ifm2, block_at(next, &consumer, step));
    uint8_t shared = 0;
    for (int i = 0; i < RANDOM_MAP_REACH; i++)
        shared |= written[i] & read[i];
    return shared;
}

Test(waits, blockdep_agrees_with_the_rule_byte_for_byte) {
    Random random = {4};
    int seen[LIMIT_BLOCKDEP + 1] = {0};
    for (int round = 0; round < 1500; round++) {
        Operation previous = random_operation(&random), next = random_operation(&random);
        int wanted = LIMIT_BLOCKDEP;
        for (int i = 0; i < wanted; i++)
            for (int j = 0; i + j < wanted; j++)
                wanted = step_reads_block(&previous, &next, i, j) ? i + j : wanted;
        if (largest_blockdep(npu_config_named("ethos-u55-128"), &previous, &next, NULL) != wanted)
            cr_assert_fail("round %d", round);
        seen[wanted]++;
    }
    for (int blockdep = 0; blockdep <= LIMIT_BLOCKDEP; blockdep++)
        cr_assert_gt(seen[blockdep], 20);
}
