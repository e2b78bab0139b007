// Breaks good streams one thing at a time. The compiler is more cautious than the rules demand, so the rules say how
// far to go.
#include "common/base/integers.h"
#include "common/isa/dependency.h"
#include "common/isa/generation.h"
#include "common/isa/jobs.h"
#include "common/isa/u55/limits.h"
#include "sim/check/checks.h"
#include "tests/support/streams.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;

static void release(void) {
    arena_free(&arena);
}

TestSuite(mutation, .fini = release);

static const char *const networks[] = {
    "{'inputs': [{'shape': [1, 12, 12, 32]}], 'layers': [{'op': 'CONV_2D', 'filters': 64}, "
    "{'op': 'CONV_2D', 'filters': 48}, {'op': 'TANH'}, {'op': 'MAX_POOL_2D', 'kernel': 2}, {'op': 'LOGISTIC'}]}",
    "{'inputs': [{'name': 'x', 'shape': [1, 16, 16, 24]}], 'layers': [{'op': 'CONV_2D', 'name': 'c', 'filters': 24}, "
    "{'op': 'ADD', 'inputs': ['x', 'c']}, {'op': 'DEPTHWISE_CONV_2D', 'stride': 2}, {'op': 'MEAN', 'axes': [1, 2]}, "
    "{'op': 'FULLY_CONNECTED', 'units': 10}, {'op': 'SOFTMAX'}]}",
};

#define MODEL_COUNT (COUNT_OF(networks) * NPUS_BEFORE_U85)

// Vela's, which have chains and all else that the U85's rules of order speak of.
static const char *const u85_files[] = {"chains.ethos-u85-128",      "chains.ethos-u85-1024", "native.ethos-u85-256",
                                        "native.ethos-u85-2048",     "tables.ethos-u85-128",  "staged.ethos-u85-256",
                                        "convolutions.ethos-u85-512"};

#define STREAM_COUNT (MODEL_COUNT + COUNT_OF(u85_files))

static Image *good_model(int index) {
    if (index >= MODEL_COUNT)
        return test_loaded(&arena,
                           arena_printf(&arena, "tests/evidence/u85/%s.tflite", u85_files[index - MODEL_COUNT]));
    CompileOptions options = test_options(&arena, npu_configs[index % NPUS_BEFORE_U85].name, NULL);
    options.optimise = index % 4 == 3 ? OPTIMISE_SIZE : OPTIMISE_PERFORMANCE;
    Image *compiled = test_compiled(&arena, &options, networks[index / NPUS_BEFORE_U85]);
    Findings findings = test_findings(&arena, compiled);
    cr_assert_eq(findings.hazards.count + findings.warnings.count, 0);
    return compiled;
}

// Checks that the next operation is blamed, with the other party and the fix. Returns whether it is a hazard.
static bool assert_race(const Image *compiled, FindingKind kind, const Operation *culprit, const char *fix) {
    Findings findings = test_findings(&arena, compiled);
    const Operation *operations = compiled->streams.items[0].operations.items;
    for (int is_hazard = 1; is_hazard >= 0; is_hazard--)
        FOR_EACH (finding, is_hazard ? &findings.hazards : &findings.warnings)
            if (finding->kind == kind && finding->operation == culprit - operations && strstr(finding->message, fix)) {
                cr_assert(finding->other < finding->operation && finding->bytes.start < finding->bytes.end);
                return is_hazard;
            }
    cr_assert_fail("on %s, nothing says \"%s\" of operation %d", compiled->npu->name, fix, (int)(culprit - operations));
    return false;
}

// The parameter that the rules demand of this wait, or -1 if they do without it.
static int demanded_wait(const Image *compiled, const Operation *wait, const Operation *next) {
    InFlight flight = {0};
    for (const Operation *before = compiled->streams.items[0].operations.items; before < wait; before++)
        in_flight_issue(compiled->npu, &flight, before);
    int queue = wait->kind == OPERATION_DMA_WAIT ? QUEUE_DMAS : QUEUE_KERNELS;
    for (int age = 0; age < in_flight_beside(compiled->npu, &flight, queue, next); age++)
        if (needs_wait(compiled->npu, flight.operations[queue][age], next, NULL))
            return age;
    return -1;
}

Test(mutation, every_dropped_wait_is_flagged) {
    int dropped = 0, hazards = 0;
    for (int i = 0; i < STREAM_COUNT; i++) {
        Image *compiled = good_model(i);
        FOR_EACH (wait, &compiled->streams.items[0].operations) {
            if (wait->kind != OPERATION_DMA_WAIT && wait->kind != OPERATION_KERNEL_WAIT)
                continue;
            Operation good = *wait, *next = wait;
            while (!is_queued(next->kind))
                next++;
            int demanded = demanded_wait(compiled, wait, next);
            if (demanded < 0)
                continue;
            wait->kind = OPERATION_IRQ;
            const char *name = good.kind == OPERATION_DMA_WAIT ? "DMA_WAIT" : "KERNEL_WAIT";
            hazards += assert_race(compiled, FINDING_MISSING_WAIT, next,
                                   arena_printf(&arena, "Put %s %d before it", name, demanded));
            dropped++;
            *wait = good;
        }
    }
    cr_assert(dropped > 20 && hazards > dropped / 4 && hazards < dropped, "%d hazards in %d", hazards, dropped);
}

// A chain has one for all its links.
static void set_blockdep(Operation *operation, int blockdep) {
    for (const Operation *link = last_link(operation); link; link = previous_link(link))
        operation[link - operation].blockdep = (uint8_t)blockdep;
}

Test(mutation, every_raised_blockdep_is_flagged) {
    int raised = 0, hazards = 0;
    for (int i = 0; i < STREAM_COUNT; i++) {
        Image *compiled = good_model(i);
        InFlight flight = {0};
        FOR_EACH (operation, &compiled->streams.items[0].operations) {
            int most = limits_of(compiled->npu)->blockdep, largest = most;
            if (is_kernel_operation(operation->kind) && flight.count[QUEUE_KERNELS] > 0)
                largest = largest_blockdep(compiled->npu, flight.operations[QUEUE_KERNELS][0], operation, NULL);
            in_flight_issue(compiled->npu, &flight, operation);
            if (largest == most)
                continue;
            uint8_t good = operation->blockdep;
            set_blockdep(operation, largest + 1);
            hazards += assert_race(compiled, FINDING_BLOCKDEP, operation,
                                   arena_printf(&arena, "Lower its BLOCKDEP from %d to %d", largest + 1, largest));
            raised++;
            set_blockdep(operation, good);
        }
    }
    cr_assert(raised > 40 && hazards > raised / 2, "%d hazards in %d", hazards, raised);
}

Test(mutation, blockdep_covers_the_second_input) {
    CompileOptions options = test_options(&arena, NULL, NULL);
    Image *compiled = test_compiled(
        &arena, &options,
        "{'inputs': [{'name': 'x', 'shape': [1, 4, 4, 16]}], 'layers': [{'op': 'CONV_2D', 'name': 'c', 'filters': 16}, "
        "{'op': 'MUL', 'inputs': ['x', 'c']}]}");
    Operation *product = test_operation(compiled, OPERATION_MUL, 0);
    product->blockdep = LIMIT_BLOCKDEP;
    cr_assert(assert_race(compiled, FINDING_BLOCKDEP, product, "as its IFM2 while CONV"));
}

// Whatever the limit, a race that happens is a hazard or is not judged.
Test(mutation, an_order_that_was_not_examined_is_not_said_to_hold) {
    CompileOptions options = test_options(&arena, NULL, NULL);
    Image *compiled =
        test_compiled(&arena, &options, "{'inputs': [{'shape': [1, 32, 32, 32]}], 'layers': [{'op': 'ABS'}]}");
    Operation *operation = compiled->streams.items[0].operations.items;
    while (!is_kernel_operation(operation->kind))
        operation++;
    operation->ofm.base[0] = operation->ifm.base[0] + 16384; // over rows that are still to be read
    int hazards = 0, not_judged = 0;
    for (int64_t limit = 1; limit <= MAX_ORDER_WORK; limit *= 4) {
        Findings findings = {0};
        Survey survey = survey_stream(&arena, compiled->npu, &compiled->streams.items[0], &compiled->stores);
        Reporter reporter = stream_reporter(&(ImageReporter){&arena, compiled, &findings, .surveys = &survey}, 0);
        check_order(&reporter, &options.target.platform, limit);
        cr_assert_eq(findings.hazards.count + findings.not_judged, 1);
        cr_assert_eq(findings.warnings.count, findings.not_judged);
        FOR_EACH (warning, &findings.warnings)
            cr_assert(warning->not_judged && strstr(warning->message, "not judged") &&
                      !strstr(warning->message, "to hold"));
        hazards += findings.hazards.count;
        not_judged += findings.not_judged;
    }
    cr_assert(hazards > 0 && not_judged > 0);
}

// The slow and obvious model: a flag for each byte of the arena. It returns whether each byte of the map is inside
// the arena and, for a read, has been written.
static bool touch_map(uint8_t *written, int64_t size, const FeatureMap *map, bool writes) {
    int depth = writes && map->layout == LAYOUT_NHCWB16 ? (int)round_up(map->extent.depth, 16) : map->extent.depth;
    for (int y = 0; y < map->extent.height && map->region == REGION_ARENA; y++)
        for (int x = 0; x < map->extent.width; x++)
            for (int c = 0; c < depth; c++) {
                int64_t at = element_offset(map, y, x, c);
                if (at < 0 || at + map->element_bytes > size ||
                    (!writes && memchr(written + at, 0, map->element_bytes)))
                    return false;
                if (writes)
                    memset(written + at, c < map->extent.depth, map->element_bytes);
            }
    return true;
}

static bool is_memory_safe(const Image *compiled, uint8_t *written) {
    int64_t size = compiled->arena_bytes;
    Place input = compiled->places[compiled->graph->inputs.items[0]];
    Place output = compiled->places[compiled->graph->outputs.items[0]];
    memset(written, 0, size);
    memset(written + input.offset, 1, input.size);
    FOR_EACH (op, &compiled->streams.items[0].operations) {
        if (op->kind == OPERATION_DMA && op->dma.destination.region == REGION_ARENA)
            memset(written + op->dma.destination.offset, 1, op->dma.destination.length);
        if (is_kernel_operation(op->kind) && !(touch_map(written, size, &op->ifm, false) &&
                                               (!reads_ifm2(op) || touch_map(written, size, &op->ifm2, false)) &&
                                               touch_map(written, size, &op->ofm, true)))
            return false;
    }
    return !memchr(written + output.offset, 0, output.size);
}

Test(mutation, every_shift_into_undefined_or_foreign_memory_is_flagged) {
    Random random = {6};
    int unsafe = 0;
    for (int i = 0; i < MODEL_COUNT; i += 2) {
        Image *compiled = good_model(i);
        OperationList *operations = &compiled->streams.items[0].operations;
        uint8_t *written = arena_alloc(&arena, compiled->arena_bytes);
        cr_assert(is_memory_safe(compiled, written));
        for (int round = 0; round < 140; round++) {
            Operation *op =
                &operations
                     ->items[random_between(&random, 0, round % 2 ? 9 : operations->count - 1) % operations->count];
            Operation good = *op;
            FeatureMap *map = random_between(&random, 0, 1) ? &op->ifm : &op->ofm;
            map->base[0] += (random_between(&random, 0, 1) ? 16 : -16) * (1 << random_between(&random, 0, 9));
            if (!is_memory_safe(compiled, written)) {
                Findings findings = test_findings(&arena, compiled);
                cr_assert_gt(findings.hazards.count + findings.warnings.count, 0, "model %d, round %d", i, round);
                unsafe++;
            }
            *op = good;
        }
    }
    cr_assert_gt(unsafe, 100);
}
