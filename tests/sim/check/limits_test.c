#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(check_limits, .fini = release);

// A convolution, a pool, a table and a product.
static const char network[] =
    "{'inputs': [{'name': 'z', 'shape': [1, 8, 8, 32]}, {'name': 'x', 'shape': [1, 8, 8, 32]}], 'layers': [{'op': "
    "'CONV_2D', 'inputs': ['x'], 'filters': 32}, "
    "{'op': 'MAX_POOL_2D', 'name': 'p', 'kernel': 3, 'stride': 1, 'padding': 'same'}, {'op': 'TANH', 'name': 't'}, "
    "{'op': 'MUL', 'inputs': ['z', 't']}]}";

static Image *good_model(const char *npu) {
    CompileOptions options = test_options(&arena, npu, NULL);
    Image *compiled = test_compiled(&arena, &options, network);
    // Room for the larger maps that some changes imply.
    compiled->stores.items[compiled->arena_store].size = compiled->streams.items[0].regions[REGION_ARENA].size = 1
                                                                                                                 << 20;
    return compiled;
}

static Operation *table_user(const Image *compiled) {
    FOR_EACH (operation, &compiled->streams.items[0].operations)
        if (operation->arithmetic.function == FUNCTION_TABLE)
            return operation;
    abort();
}

static void assert_found(const Image *compiled, bool is_hazard, const char *words) {
    Findings findings = test_findings(&arena, compiled);
    FOR_EACH (finding, is_hazard ? &findings.hazards : &findings.warnings)
        if (strstr(finding->message, words))
            return;
    cr_assert_fail("no %s says \"%s\"", is_hazard ? "hazard" : "warning", words);
}

// Makes a change to `op`, looks for the finding, and takes the change back.
#define EXPECT(is_hazard, words, change)          \
    do {                                          \
        Operation before = *op;                   \
        (void)(change);                           \
        assert_found(compiled, is_hazard, words); \
        *op = before;                             \
    } while (0)
#define WARNS(words, ...) EXPECT(false, words, (__VA_ARGS__))
#define REFUSES(words, ...) EXPECT(true, words, (__VA_ARGS__))

Test(check_limits, windows) {
    Image *compiled = good_model(NULL);
    Operation *op = test_operation(compiled, OPERATION_CONV, 0);
    WARNS("top padding is 32", op->arithmetic.y.pad_before = 32);
    WARNS("right padding is 33", op->arithmetic.x.pad_after = 33);
    WARNS("horizontal stride is 4", op->arithmetic.x.stride = 4);
    WARNS("kernel spans 65x", op->arithmetic.y.taps = 65);
    op->arithmetic.y.pad_before = 31;
    op->arithmetic.y.pad_after = 32;
    Findings findings = test_findings(&arena, compiled);
    cr_assert_null(finding_of_kind(&findings.warnings, FINDING_LIMIT));

    op = test_operation(compiled, OPERATION_MAX_POOL, 0);
    WARNS("only convolutions", op->arithmetic.y.dilation = 2);
    WARNS("supports 8x8", op->kind = OPERATION_AVERAGE_POOL, op->arithmetic.x.taps = 9);
}

Test(check_limits, alignment_and_types) {
    Image *compiled = good_model(NULL);
    Operation *op = test_operation(compiled, OPERATION_CONV, 0);
    REFUSES("base of its OFM", op->ofm.layout = LAYOUT_NHCWB16, op->ofm.base[0] += 8);
    REFUSES("length of its weights", op->weights[0].length -= 4);
    REFUSES("only 8-bit or 16-bit", op->ifm.element_bytes = 4);
    REFUSES("must have depth 1", op->kind = OPERATION_REDUCE_SUM);
    op = test_operation(compiled, OPERATION_MUL, 0);
    REFUSES("only 32-bit input", op->kind = OPERATION_SHR);
    WARNS("the same size", op->ifm2.element_bytes = 2);
    WARNS("has zero point 5", op->ifm.element_bytes = 4, op->ifm.zero_point = 5);
    op = test_operation(compiled, OPERATION_DMA, 0);
    REFUSES("offset of its source", op->dma.source.offset += 4, op->dma.source.length -= 16);
}

Test(check_limits, blocks_and_banks) {
    Image *compiled = good_model(NULL);
    Operation *op = test_operation(compiled, OPERATION_CONV, 0);
    WARNS("multiple of the 1x2x8 micro-block", op->block.width = 3);
    REFUSES("raise IFM_IB_END", op->u55.ib_end = 2);
    WARNS("raise IFM_IB_END", op->u55.ib_end = 5);
    REFUSES("past the start of the accumulators", op->u55.ib_end = op->u55.ab_start + 1);
    REFUSES("lower AB_START", op->u55.ab_start = 22);
    op = test_operation(compiled, OPERATION_MUL, 0);
    REFUSES("raise IFM2_IB_START", op->u55.ib2_start = 2);
    REFUSES("past the start of the tables", op->u55.ib_end = 24);
    REFUSES("banks of IFM2 buffer", op->u55.ib2_start = op->u55.ib_end);
    WARNS("banks of IFM2 buffer", op->u55.ib2_start = op->u55.ib_end, op->ifm2.extent = (Extent){1, 1, 1});
}

Test(check_limits, constructs_that_are_not_publicly_known) {
    Image *compiled = good_model("ethos-u65-512");
    Operation *op = test_operation(compiled, OPERATION_MAX_POOL, 0);
    WARNS("a padded average pool", op->kind = OPERATION_AVERAGE_POOL);
    WARNS("truncating rounding", op->arithmetic.rounding = ROUND_TRUNCATE);
    WARNS("4x4 sub-kernels", op->u55.small_sub_kernels = true);
    WARNS("built-in tanh", op->arithmetic.function = FUNCTION_TANH);
    WARNS("floating-point", op->arithmetic.accumulator = ACCUMULATOR_FLOAT16);
    op = test_operation(compiled, OPERATION_MUL, 0);
    WARNS("a 32-bit scalar", op->ifm.element_bytes = 4, op->arithmetic.uses_scalar = true);
    op = table_user(compiled);
    WARNS("a clamp before a table", op->arithmetic.min = 0);
    op = test_operation(compiled, OPERATION_DMA, 0);
    WARNS("2D or 3D", op->dma.dimensions = 2, op->dma.sizes[0] = 1);
    WARNS("core mask 1", op->dma.destination = (Span){REGION_INTERNAL, 0, 16}, op->dma.source.length = 16,
          op->u55.core_mask = 1);
}

Test(check_limits, constructs_that_vela_never_emits) {
    Image *compiled = good_model(NULL);
    cr_assert_eq(test_findings(&arena, compiled).warnings.count, 0);
    Operation *op = test_operation(compiled, OPERATION_CONV, 0);
    WARNS("divides the SHRAM", op->u55.ib_end++);
    WARNS("first kernel operation", op->blockdep = 3);
    WARNS("unwritten or stale", op->u55.has_stale_register = true);
    WARNS("negative stride", op->ifm.base[0] += 7 * op->ifm.stride_y, op->ifm.stride_y *= -1);
    op = test_operation(compiled, OPERATION_MAX_POOL, 0);
    WARNS("changes the type", op->kind = OPERATION_AVERAGE_POOL, op->ofm.is_signed = false);
    op = test_operation(compiled, OPERATION_MUL, 0);
    WARNS("divides the SHRAM", op->u55.ab_start--);
    WARNS("above 32768", op->kind = OPERATION_ADD, op->arithmetic.b_scale.multiplier = 32769);
    WARNS("broadcasts the last OFM", op->ifm2 = table_user(compiled)->ofm, op->ifm2.extent.height = 1,
          op->blockdep = 1);
}

static void drop_waits(const Image *compiled, OperationKind kind) {
    FOR_EACH (operation, &compiled->streams.items[0].operations)
        if (operation->kind == kind)
            operation->kind = OPERATION_IRQ;
}

Test(check_limits, waits_that_vela_never_leaves_out) {
    static const char two_tables[] =
        "{'inputs': [{'name': 'x', 'shape': [1, 8, 8, 16]}], 'layers': [{'op': 'TANH', "
        "'name': 't'}, {'op': 'LOGISTIC', 'name': 'l', 'inputs': ['x']}], 'outputs': ['t', 'l']}";
    CompileOptions options = test_options(&arena, "ethos-u55-64", NULL);
    Image *compiled = test_compiled(&arena, &options, two_tables);
    Operation *second_load = test_operation(compiled, OPERATION_DMA, 1), *first_user = table_user(compiled);
    cr_assert_lt(second_load, first_user);
    drop_waits(compiled, OPERATION_DMA_WAIT);
    assert_found(compiled, false, "trusting the depth of the queue");
    Operation load = *second_load;
    *second_load = *first_user;
    *first_user = load;
    assert_found(compiled, false, "while another is in use");
}
