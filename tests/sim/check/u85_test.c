// The U85's own rules, by breaking Vela's streams one thing at a time.
#include "common/isa/decoder.h"
#include "common/isa/dependency.h"
#include "compiler/emit/registers.h"
#include "compiler/profile/profile.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

static Arena arena;
static Image *image;

static void release(void) {
    arena_free(&arena);
}

TestSuite(u85_rules, .fini = release);

static Operation *open_at(const char *file, OperationKind kind, int skip) {
    image = test_loaded(&arena, arena_printf(&arena, "tests/evidence/u85/%s.tflite", file));
    return test_operation(image, kind, skip);
}

static void assert_finding(bool is_hazard, const Operation *culprit, const char *text) {
    Findings findings = test_findings(&arena, image);
    FOR_EACH (finding, is_hazard ? &findings.hazards : &findings.warnings)
        if (strstr(finding->message, text) && finding->operation == culprit - image->streams.items[0].operations.items)
            return;
    cr_assert_fail("no %s says \"%s\"", is_hazard ? "hazard" : "warning", text);
}

static OperationList through_words(const OperationList *operations, Error *error) {
    OperationList copy = *operations, decoded = {0};
    WordList words = {0};
    copy.items = arena_copy(&arena, copy.items, copy.count * sizeof *copy.items);
    cr_assert(emit_registers(&arena, image->npu, &copy, &words, error), "%s", error->message);
    return decode_stream(&arena, image->npu, words.items, words.count, &decoded, error) ? decoded : (OperationList){0};
}

static void assert_undecodable(const char *text) {
    Error error;
    cr_assert_eq(through_words(&image->streams.items[0].operations, &error).count, 0);
    assert_contains(error.message, text);
}

static Bytes outputs_of(const Image *compiled) {
    Error error;
    Simulator *simulator = simulator_create(compiled, NULL, &error);
    cr_assert(simulator, "%s", error.message);
    Random random = {1};
    for (int i = 0; i < compiled->inputs.count; i++)
        for (int64_t at = 0; at < compiled->places[compiled->inputs.items[i]].size; at++)
            ((uint8_t *)simulator_input(simulator, i))[at] = (uint8_t)random_next(&random);
    cr_assert(simulator_run(simulator, &error), "%s", error.message);
    const Findings *findings = &simulator_result(simulator)->findings;
    cr_assert_eq(findings->hazards.count + findings->warnings.count, 0, "%s",
                 (findings->hazards.count ? findings->hazards : findings->warnings).items[0].message);
    size_t size = (size_t)compiled->stores.items[compiled->arena_store].size;
    Bytes all = {arena_copy(&arena, simulator_store(simulator, compiled->arena_store), size), size};
    simulator_destroy(simulator);
    return all;
}

Test(u85_rules, velas_streams_draw_no_finding_and_mean_the_same_when_emitted_again) {
    glob_t files;
    cr_assert_eq(glob("tests/evidence/u85/*.tflite", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        image = test_loaded(&arena, files.gl_pathv[i]);
        Bytes before = outputs_of(image);
        FOR_EACH (stream, &image->streams) {
            Error error;
            stream->operations = through_words(&stream->operations, &error);
            cr_assert_gt(stream->operations.count, 0, "%s", error.message);
            stream_resolve_aliases(&arena, stream);
        }
        cr_assert_arr_eq(outputs_of(image).data, before.data, before.size, "%s", files.gl_pathv[i]);
    }
    globfree(&files);
}

#define CHAINS "chains.ethos-u85-128"
#define NATIVE "native.ethos-u85-256"
#define STRIDED "strided.ethos-u85-128"

Test(u85_rules, a_broken_chain_cannot_be_decoded) {
    Operation *link = open_at(CHAINS, OPERATION_ADD, 0);
    cr_assert(continues_chain(link));
    (link->ifm.is_chained ? &link->ifm : &link->ifm2)->region++;
    assert_undecodable("which the operation before it did not write");

    link = open_at(CHAINS, OPERATION_ADD, 0);
    link->ifm = link->ifm2 = link->ifm.is_chained ? link->ifm2 : link->ifm;
    assert_undecodable("does not read its result");

    open_at(CHAINS, OPERATION_CONV, 0)->ofm.element_bytes = 2;
    assert_undecodable("another shape or element size");
}

Test(u85_rules, a_chain_has_one_block_and_overwrites_no_input_of_its_first_link) {
    Operation *link = open_at(CHAINS, OPERATION_ADD, 0);
    link->block.width *= 2;
    assert_finding(true, link, "not that of its chain's first operation");

    Operation *first = open_at(CHAINS, OPERATION_DEPTHWISE, 0), *last = first + (last_link(first) - first);
    cr_assert_neq(first, last);
    last->ofm.base[0] = first->ifm.base[0];
    assert_finding(true, last, "Move the output");
}

Test(u85_rules, blocks_fit_their_buffers) {
    Operation *convolution = open_at(NATIVE, OPERATION_CONV, 0);
    convolution->block = (Extent){64, 64, 16};
    assert_finding(true, convolution, "bytes of the accumulators");

    Operation *resize = open_at(NATIVE, OPERATION_RESIZE_NEAREST, 0);
    resize->block.width = 128;
    assert_finding(true, resize, "bytes of the chain buffer");
}

Test(u85_rules, what_is_not_publicly_known_warns) {
    Operation *operation = open_at(NATIVE, OPERATION_RESIZE_NEAREST, 0);
    operation->kind = OPERATION_RESIZE_REPLICATE;
    operation->ifm.zero_point = 3;
    assert_finding(false, operation, "mode REPLICATE");
    assert_finding(false, operation, "a resize with zero points");

    operation = open_at(NATIVE, OPERATION_CONV, 0);
    operation->arithmetic.global_scale = operation->u85.small_sub_kernels = true;
    assert_finding(false, operation, "a convolution with a global scale");
    assert_finding(false, operation, "4x4 sub-kernels");

    operation = open_at(STRIDED, OPERATION_CONV, 0);
    cr_assert(operation->ofm.is_absent);
    operation->block.height = 1;
    assert_finding(false, operation, "kept over more than one block");
}

Test(u85_rules, an_average_ignores_the_scale_that_vela_5_0_gave_it) {
    Operation *pool = open_at("pools.ethos-u85-256", OPERATION_AVERAGE_POOL, 0);
    Bytes before = outputs_of(image);
    pool->arithmetic.scale =
        (Scale){(1U << 30) / (uint32_t)(pool->arithmetic.y.taps * pool->arithmetic.x.taps) + 1, 30};
    cr_assert_arr_eq(outputs_of(image).data, before.data, before.size);
    pool->arithmetic.scale = (Scale){3, 0};
    assert_finding(false, pool, "an average pool that rescales");
}

Test(u85_rules, only_some_operations_rearrange) {
    Operation *comparison = open_at(NATIVE, OPERATION_GREATER, 0);
    Operation *last = comparison + (last_link(comparison) - comparison);
    last->ofm.arrangement = STORE_REVERSED_H;
    assert_finding(!continues_chain(last), last, "rearrange it in a copy");
}

static void assert_run_fails(const char *text) {
    Error error;
    Simulator *simulator = simulator_create(image, NULL, &error);
    int64_t size = image->places[image->inputs.items[0]].size;
    for (int64_t at = 0; at < size; at++)
        ((uint8_t *)simulator_input(simulator, 0))[at] = (uint8_t)at;
    cr_assert_not(simulator_run(simulator, &error));
    cr_assert_eq(error.kind, ERROR_CHECK);
    assert_contains(error.message, text);
    simulator_destroy(simulator);
}

Test(u85_rules, accumulators_must_have_been_left_and_indices_be_in_range) {
    open_at(STRIDED, OPERATION_CONV, 0)->arithmetic.start = START_KEPT;
    assert_run_fails("the operation before it left none");

    Operation *gather = open_at(NATIVE, OPERATION_DMA, 0);
    while (gather->dma.indexing == INDEXED_NONE && gather->kind != OPERATION_STOP)
        gather++;
    gather->dma.largest_index = 2;
    assert_run_fails("DMA0_IDX_MAX permits 0 to 2");
}

// Whatever a stream holds, running and profiling it ends in a result or an error.
Test(u85_rules, damaged_streams_end_in_a_result_or_an_error) {
    static const char *const files[] = {CHAINS, NATIVE, STRIDED, "computed.ethos-u85-256", "int16.ethos-u85-512"};
    const char *wanted = getenv("NPUSIM_KERNEL_CASES");
    int cases = wanted ? (int)strtol(wanted, NULL, 10) : 400, ran = 0;
    for (int seed = 0; seed < cases; seed++) {
        Random random = {seed};
        open_at(files[seed % COUNT_OF(files)], OPERATION_STOP, 0);
        Stream *stream = image->streams.items;
        uint32_t *words = arena_copy(&arena, stream->words, stream->word_count * sizeof *words);
        for (int64_t flips = random_between(&random, 1, 3); flips > 0; flips--)
            words[random_between(&random, 0, stream->word_count - 1)] ^=
                1U << random_between(&random, seed % 4 ? 16 : 0, 31);
        stream->words = words;
        Error error = {0};
        cr_assert(stream_read_words(&arena, image->npu, stream, &error));
        stream_resolve_aliases(&arena, stream);
        Simulator *simulator = simulator_create(image, &(SimulatorOptions){.work_limit = 1e8}, &error);
        bool has_run = simulator_run(simulator, &error);
        cr_assert(has_run || error.message[0], "case %d", seed);
        cr_assert(!has_run || profile_create(&arena, image, (Platform[]){platform_default(image->npu)}, &error),
                  "case %d", seed);
        ran += has_run;
        simulator_destroy(simulator);
        arena_free(&arena);
    }
    cr_assert(ran > cases / 20 && ran < cases, "%d of %d ran", ran, cases);
}
