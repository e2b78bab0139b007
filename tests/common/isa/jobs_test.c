#include "common/isa/u55/shram.h"
#include "tests/sim/timing/sample.h"

#include <criterion/criterion.h>
#include <string.h>

#define U55_32 (&npu_configs[0])
#define U55_128 (&npu_configs[2])
#define U55_256 (&npu_configs[3])

static void assert_box(Box actual, Box expected) {
    cr_assert_arr_eq(&actual, &expected, sizeof actual, "got %dx%dx%d at (%d, %d, %d)", actual.extent.height,
                     actual.extent.width, actual.extent.depth, actual.y, actual.x, actual.c);
}

Test(jobs, blocks_go_by_depth_then_width_then_height) {
    Operation conv = sample_kernel(U55_256, OPERATION_CONV, (Extent){5, 6, 20}, 70, 1, (Extent){4, 4, 16});
    JobGrid grid = job_grid(&conv);
    cr_assert(grid.block_count == 8 && grid.slices == 3 && grid.job_count == 24);
    assert_box(block_at(&conv, &grid, 1), (Box){0, 0, 16, {4, 4, 4}});
    assert_box(block_at(&conv, &grid, 2), (Box){0, 4, 0, {4, 2, 16}});
    assert_box(block_at(&conv, &grid, 7), (Box){4, 4, 16, {1, 2, 4}});
    assert_box(slice_input(&conv, &grid, 2), (Box){0, 0, 64, {4, 4, 6}});
}

Test(jobs, a_large_kernel_is_cut_into_sub_kernels) {
    Operation conv = sample_kernel(U55_256, OPERATION_CONV, (Extent){2, 2, 8}, 8, 10, (Extent){2, 2, 8});
    JobGrid grid = job_grid(&conv);
    cr_assert_eq(grid.job_count, 4);
    Job job = job_at(&conv, &grid, 1);
    assert_box(job_input(&conv, &job), (Box){0, 8, 0, {9, 3, 8}});
    assert_box(slice_input(&conv, &grid, 0), (Box){0, 0, 0, {11, 11, 8}});
    conv.arithmetic.x.dilation = 2;
    cr_assert_eq(job_grid(&conv).sub_columns, 3);
}

Test(jobs, inputs_leave_out_padding_and_undo_upscaling) {
    Operation pool = sample_kernel(U55_256, OPERATION_MAX_POOL, (Extent){8, 8, 32}, 32, 3, (Extent){2, 2, 16});
    pool.arithmetic.y.pad_before = 5;
    assert_box(box_input(&pool, (Box){0, 0, 16, {2, 2, 16}}), (Box){0, 0, 16, {0, 4, 16}});
    assert_box(box_input(&pool, (Box){2, 0, 0, {2, 2, 16}}), (Box){0, 0, 0, {1, 4, 16}});
    pool.arithmetic.y.pad_before = 0;
    pool.arithmetic.upscale = UPSCALE_NEAREST; // positions 3 to 6
    assert_box(box_input(&pool, (Box){3, 3, 0, {2, 2, 1}}), (Box){1, 1, 0, {3, 3, 1}});
    pool.arithmetic.upscale = UPSCALE_ZEROS;
    assert_box(box_input(&pool, (Box){3, 3, 0, {2, 2, 1}}), (Box){2, 2, 0, {2, 2, 1}});
}

Test(jobs, a_broadcast_axis_is_read_at_0) {
    Operation add = sample_kernel(U55_256, OPERATION_ADD, (Extent){8, 8, 32}, 32, 1, (Extent){2, 2, 16});
    add.ifm2.extent = (Extent){1, 8, 1};
    assert_box(box_input2(&add, (Box){2, 4, 16, {2, 2, 16}}), (Box){0, 4, 0, {1, 2, 1}});
}

Test(jobs, advancing_equals_indexing) {
    Random random = {3};
    for (int i = 0; i < 200; i++) {
        Operation operation = sample_any(&random, U55_256);
        if (!is_kernel_operation(operation.kind))
            continue;
        JobGrid grid = job_grid(&operation);
        int64_t elements = 0, differences = 0;
        for (Job job = job_at(&operation, &grid, 0); job.index < grid.job_count; job_advance(&operation, &grid, &job)) {
            Job indexed = job_at(&operation, &grid, job.index);
            differences +=
                memcmp(&job, &indexed, offsetof(Job, ends_block)) != 0 || job.ends_block != indexed.ends_block;
            elements += job.ends_block ? job.block.extent.height * job.block.extent.width * job.block.extent.depth : 0;
        }
        cr_assert_eq(differences, 0);
        cr_assert_eq(elements, operation.ofm.extent.height * operation.ofm.extent.width * operation.ofm.extent.depth);
    }
}

Test(shram, holds_two_of_each_buffer_in_whole_granules) {
    // 10 x 10 x 32 inputs take 4 banks, and 8 x 8 x 16 accumulators 4.
    Operation conv = sample_kernel(U55_128, OPERATION_CONV, (Extent){16, 16, 32}, 64, 3, (Extent){8, 8, 16});
    cr_assert(conv.u55.ib_end == 10 && conv.u55.ab_start == 14);
    conv.arithmetic.accumulator = ACCUMULATOR_INT40;
    cr_assert_eq(shram_layout(U55_128, &conv).accumulator_banks, 12);
    conv.block.depth = 32;
    cr_assert_not(assign_buffers(U55_128, &conv));
    cr_assert_eq(conv.u55.ab_start, 14);
}

Test(shram, a_small_npu_keeps_table_banks_only_for_a_table) {
    Operation add = sample_kernel(U55_32, OPERATION_ADD, (Extent){16, 16, 16}, 16, 1, (Extent){12, 16, 16});
    cr_assert(add.u55.ib2_start == 8 && add.u55.ib_end == 16);
    add.arithmetic.function = FUNCTION_TABLE;
    cr_assert_eq(shram_layout(U55_32, &add).top, 14);
    add.block.height = 16;
    cr_assert_not(shram_layout(U55_32, &add).fits);
    add.arithmetic.uses_scalar = true;
    cr_assert(shram_layout(U55_32, &add).fits);
}

Test(shram, blocks_are_whole_micro_blocks_within_the_limits) {
    cr_assert(block_shape_is_legal(U55_256, (Extent){32, 64, 128}));
    cr_assert_not(block_shape_is_legal(U55_256, (Extent){3, 2, 8}));
    cr_assert_not(block_shape_is_legal(U55_256, (Extent){2, 66, 8}));
    cr_assert_not(block_shape_is_legal(U55_256, (Extent){2, 2, 0}));
}
