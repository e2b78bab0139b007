#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(check_memory, .fini = release);

enum { SPARE = 1 << 16 }; // an offset that nothing uses

static Image *roomy_model(const char *npu, const char *json) {
    CompileOptions options = test_options(&arena, npu, NULL);
    // The tests edit whole operations, and either of these may cut a part into stripes.
    options.disabled[SWITCH_CASCADE] = options.disabled[SWITCH_REUSE_INPUTS] = true;
    Image *compiled = test_compiled(&arena, &options, json);
    compiled->stores.items[compiled->arena_store].size = 2 * SPARE;
    FOR_EACH (stream, &compiled->streams)
        stream->regions[REGION_ARENA].size = 2 * SPARE;
    return compiled;
}

static Image *two_pools(void) {
    return roomy_model(NULL, "{'inputs': [{'shape': [1, 9, 9, 24]}], 'layers': [{'op': 'MAX_POOL_2D', 'kernel': 2, "
                             "'stride': 1}, {'op': 'MAX_POOL_2D', 'name': 'y', 'kernel': 2}]}");
}

static const Finding *must_find(const Image *compiled, FindingKind kind, bool is_hazard) {
    Findings findings = test_findings(&arena, compiled);
    const Finding *finding = finding_of_kind(is_hazard ? &findings.hazards : &findings.warnings, kind);
    cr_assert(finding, "no %s", finding_kind_name(kind));
    return finding;
}

static void assert_clean(const Image *compiled) {
    Findings findings = test_findings(&arena, compiled);
    cr_assert_eq(findings.hazards.count, 0, "%s", findings.hazards.items[0].message);
    cr_assert_eq(findings.warnings.count, 0, "%s", findings.warnings.items[0].message);
}

Test(check_memory, accesses_stay_in_their_regions) {
    Image *compiled = two_pools();
    Operation *op = test_operation(compiled, OPERATION_MAX_POOL, 1), good = *op;
    op->ofm.base[0] = 2 * SPARE - 16;
    assert_contains(must_find(compiled, FINDING_OUT_OF_BOUNDS, true)->message, "which has only 131072");
    *op = good;
    op->ifm.stride_y = -SPARE;
    assert_contains(must_find(compiled, FINDING_OUT_OF_BOUNDS, true)->message, "reads its IFM at bytes -0x");
    *op = good;
    op->ifm.region = 7;
    assert_contains(must_find(compiled, FINDING_OUT_OF_BOUNDS, true)->message, "region 7, which is not mapped");
    *op = good;
    op->ofm.region = REGION_CONSTANTS;
    assert_contains(must_find(compiled, FINDING_WRITES_CONSTANTS, true)->message, "(operator 1, MAX_POOL_2D 'y')");
}

Test(check_memory, an_output_written_elsewhere_is_missed) {
    Image *compiled = two_pools();
    ((Place *)compiled->places)[compiled->graph->outputs.items[0]].offset = SPARE;
    const Finding *finding = must_find(compiled, FINDING_UNWRITTEN_OUTPUT, true);
    cr_assert(finding->bytes.start == SPARE && finding->bytes.end == SPARE + 4 * 4 * 24);
    assert_contains(finding->message, "output 'y'");
}

// The first pool writes its 8x8x24 result to spare memory, and the second reads it there.
static void reroute(Operation *first, Operation *second, Layout layout, int64_t stride_y) {
    FeatureMap *map = &first->ofm;
    *map = (FeatureMap){map->extent, REGION_ARENA,    1,        true, layout, map->zero_point, 8, 8,
                        8,           .base = {SPARE}, stride_y, 32,   128};
    second->ifm = *map;
    second->blockdep = 0;
}

Test(check_memory, rows_that_a_stride_skips_may_be_unwritten) {
    Image *compiled = two_pools();
    Operation *first = test_operation(compiled, OPERATION_MAX_POOL, 0),
              *second = test_operation(compiled, OPERATION_MAX_POOL, 1);
    reroute(first, second, LAYOUT_NHWC, 256);
    assert_clean(compiled);
    first->ofm.stride_y = 512; // only the even rows
    cr_assert_eq(must_find(compiled, FINDING_UNDEFINED_READ, true)->bytes.start, SPARE + 256);
    second->arithmetic.y.taps = 1;
    second->ifm.extent.height = 7;
    assert_clean(compiled);
}

Test(check_memory, unused_brick_channels_hold_nothing) {
    Image *compiled = two_pools();
    Operation *first = test_operation(compiled, OPERATION_MAX_POOL, 0),
              *second = test_operation(compiled, OPERATION_MAX_POOL, 1);
    reroute(first, second, LAYOUT_NHCWB16, 256);
    assert_clean(compiled);
    first->ofm.extent.depth = first->ifm.extent.depth = 20;
    const Finding *finding = must_find(compiled, FINDING_OVERWRITES_LIVE, false);
    cr_assert(finding->bytes.start == SPARE + 128 + 4 && finding->bytes.end == SPARE + 128 + 8);
    cr_assert_eq(finding->other, first - compiled->streams.items[0].operations.items);
}

Test(check_memory, a_copy_may_carry_undefined_bytes_until_they_are_used) {
    Image *compiled = roomy_model(NULL, "{'inputs': [{'shape': [1, 32, 32, 16]}], 'layers': [{'op': 'TANH'}]}");
    Operation *dma = test_operation(compiled, OPERATION_DMA, 0);
    dma->dma.source = (Span){REGION_ARENA, SPARE, 256};
    const Finding *finding = must_find(compiled, FINDING_UNDEFINED_READ, true);
    assert_contains(finding->message, "reads its table");
    assert_contains(finding->message, "copied from bytes that nothing had written");
}

Test(check_memory, small_npus_lose_their_tables) {
    Image *compiled =
        roomy_model("ethos-u55-32", "{'inputs': [{'name': 'x', 'shape': [1, 8, 8, 16]}], 'layers': [{'op': 'TANH'}, "
                                    "{'op': 'MAX_POOL_2D', 'name': 'p', 'kernel': 3, 'stride': 1, 'padding': 'same'}, "
                                    "{'op': 'TANH', 'name': 't'}], 'outputs': ['p', 't']}");
    assert_clean(compiled);
    *test_operation(compiled, OPERATION_DMA, 1) = (Operation){.kind = OPERATION_IRQ};
    assert_contains(must_find(compiled, FINDING_UNDEFINED_READ, true)->message, "load the table again");
}

Test(check_memory, tensors_that_outlive_a_stream_are_left_alone) {
    CompileOptions options = test_options(&arena, NULL, NULL);
    PUSH(&arena, &options.ignored_operators, "ADD");
    Image *compiled = test_compiled(&arena, &options,
                                    "{'inputs': [{'name': 'x', 'shape': [1, 8, 8, 16]}], 'layers': [{'op': "
                                    "'MAX_POOL_2D', 'name': 'p', 'kernel': 3, "
                                    "'stride': 1, 'padding': 'same'}, {'op': 'ADD', 'inputs': ['x', 'p']}]}");
    assert_clean(compiled);
    Operation *op = test_operation(compiled, OPERATION_MAX_POOL, 0);
    op->ofm.base[0] = op->ifm.base[0];
    assert_contains(must_find(compiled, FINDING_OVERWRITES_LIVE, true)->message, "tensor 'x'");
}

Test(check_memory, an_output_may_replace_its_input_only_element_for_element) {
    Image *compiled = roomy_model(NULL, "{'inputs': [{'shape': [1, 32, 32, 32]}], 'layers': [{'op': 'ABS'}]}");
    Operation *op = compiled->streams.items[0].operations.items;
    while (!is_kernel_operation(op->kind))
        op++;
    Place *output = &((Place *)compiled->places)[compiled->graph->outputs.items[0]];
    ((Place *)compiled->places)[compiled->graph->inputs.items[0]].offset = op->ifm.base[0] = SPARE;
    output->offset = op->ofm.base[0] = SPARE;
    assert_clean(compiled);
    output->offset = op->ofm.base[0] = SPARE - 16384; // over rows that were read long before
    assert_contains(must_find(compiled, FINDING_SELF_OVERLAP, false)->message, "only by luck");
    output->offset = op->ofm.base[0] = SPARE + 16384; // over rows that are still to be read
    must_find(compiled, FINDING_SELF_OVERLAP, true);
}

Test(check_memory, a_stream_may_read_what_an_earlier_one_left_unlisted) {
    CompileOptions options = test_options(&arena, NULL, NULL);
    PUSH(&arena, &options.ignored_operators, "TANH");
    Image *compiled = test_compiled(
        &arena, &options,
        "{'inputs': [{'shape': [1, 8, 8, 16]}], 'layers': [{'op': 'CONV_2D', 'name': 'c', 'filters': 16}, "
        "{'op': 'TANH', 'name': 't'}, {'op': 'MUL', 'inputs': ['t', 'c']}]}");
    FOR_EACH (input, &compiled->operators.items[2].inputs)
        if (*input == compiled->operators.items[0].outputs.items[0])
            *input = NO_TENSOR;
    assert_clean(compiled);
}

// The concatenation is begun by one stream and finished by the next.
static Image *joins_across_streams(void) {
    CompileOptions options = test_options(&arena, NULL, NULL);
    PUSH(&arena, &options.ignored_operators, "TANH");
    return test_compiled(
        &arena, &options,
        "{'inputs': [{'shape': [1, 4, 4, 8]}], 'layers': [{'op': 'CONV_2D', 'name': 'a', 'filters': 8}, "
        "{'op': 'CONV_2D', 'filters': 8}, {'op': 'TANH'}, {'op': 'CONV_2D', 'name': 'b', 'filters': 8}, "
        "{'op': 'CONCATENATION', 'inputs': ['a', 'b'], 'axis': 1}]}");
}

Test(check_memory, a_later_stream_may_finish_an_output_without_listing_it) {
    Image *compiled = joins_across_streams();
    assert_clean(compiled);
    ImageOperator *first = compiled->operators.items, *last = first + 2;
    int joined = compiled->graph->outputs.items[0];
    PUSH(&arena, &first->outputs, joined);
    last->outputs.count = 0;
    assert_clean(compiled);
    FOR_EACH (operation, &compiled->streams.items[1].operations)
        if (is_kernel_operation(operation->kind))
            *operation = (Operation){.kind = OPERATION_IRQ};
    must_find(compiled, FINDING_UNWRITTEN_OUTPUT, true);
}
