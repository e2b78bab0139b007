#include "viz/cli/verify_bundle.h"

#include "common/formats/pte/bundle.h"
#include "common/formats/pte/method.h"
#include "common/graph/values.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

#include <inttypes.h>
#include <math.h>

// How far a float may be from the expected one: this, and as much again for each 1 of that. Arm's runner allows the
// same by default. Integers must be equal.
#define FLOAT_TOLERANCE 0.01

typedef struct {
    Arena *arena;
    const Arguments *arguments;
    Subject subject; // with the method of the latest test
    NpusimSimulation *simulation;
    cJSON *results;
    int failed, inexact;
    Findings findings; // of the test that drew the most
} BundleRun;

typedef struct {
    double largest_error;
    const char *fault; // about the first element that is out of tolerance, or NULL
} TestOutcome;

static bool check_interface(const BundleRun *run, const TensorList *given, const IntList *wanted, const char *role,
                            Error *error) {
    if (given->count != wanted->count)
        return FAIL(error, "it has %d %ss, and the method has %d", given->count, role, wanted->count);
    for (int i = 0; i < given->count; i++) {
        const Tensor *a = &given->items[i], *b = &run->subject.compiled->tensors.items[wanted->items[i]];
        if (a->type != b->type || !shape_equal(&a->shape, &b->shape))
            return FAIL(error, "its %s %d is %s %s, and the method's is %s %s", role, i, type_name(a->type),
                        shape_text(run->arena, &a->shape), type_name(b->type), shape_text(run->arena, &b->shape));
    }
    return true;
}

static void compare_output(Arena *arena, const Tensor *expected, const uint8_t *actual, int output,
                           TestOutcome *outcome) {
    size_t size = (size_t)type_bytes(expected->type);
    bool is_float = expected->type == TYPE_FLOAT32 || expected->type == TYPE_FLOAT64;
    for (int64_t i = 0, count = shape_elements(&expected->shape); i < count; i++) {
        if (memcmp(actual + i * size, (const uint8_t *)expected->data + i * size, size) == 0)
            continue;
        double want = tensor_real_value(expected, expected->data, i), got = tensor_real_value(expected, actual, i);
        if (isnan(want) && isnan(got))
            continue;
        double distance = fabs(want - got);
        outcome->largest_error = fmax(outcome->largest_error, distance);
        if (!outcome->fault && !(is_float && isfinite(distance) && distance <= FLOAT_TOLERANCE * (1 + fabs(want))))
            outcome->fault = arena_printf(
                arena, "output %d has %.9g at element %" PRId64 ", where the test expects %.9g", output, got, i, want);
    }
}

static void free_simulation(void *simulation) {
    npusim_simulation_free(simulation);
}

static bool choose_method(BundleRun *run, const char *method, Error *error) {
    if (strcmp(run->subject.compiled->method->name, method) != 0) {
        Arguments with_method = *run->arguments;
        with_method.signature = method;
        run->simulation = NULL;
        if (!subject_open(run->arena, &with_method, run->subject.path, &run->subject, error))
            return false;
    }
    if (run->simulation)
        return true;
    NpusimError failure;
    run->simulation = npusim_simulate(run->subject.model, NPUSIM_NO_TIMING, &failure);
    if (!run->simulation)
        return FROM_LIBRARY(error, &failure);
    arena_own(run->arena, run->simulation, free_simulation);
    return true;
}

static void record_outcome(BundleRun *run, const BundledTest *test, TestOutcome outcome) {
    FILE *out = run->arguments->results;
    say(out, "Test %-4d %s: ", test->number, test->method);
    say_styled(out, outcome.fault ? STYLE_BAD : STYLE_GOOD, outcome.fault ? "FAILED" : "passed");
    if (outcome.fault)
        say(out, "; %s\n", outcome.fault);
    else
        say(out, outcome.largest_error > 0 ? ", with floats up to %.3g from those expected\n" : ", exactly\n",
            outcome.largest_error);
    run->failed += outcome.fault != NULL;
    run->inexact += outcome.fault || outcome.largest_error > 0;
    cJSON *result = json_append_object(run->results);
    json_add_text(result, "method", test->method);
    json_add_integer(result, "test", test->number);
    json_add_bool(result, "passed", !outcome.fault);
    json_add_real(result, "largest_error", outcome.largest_error);
    json_add_text(result, "mismatch", outcome.fault);
}

// Each test starts from the state's first value, as on a runner that is built for one test.
static bool run_test(BundleRun *run, const BundledTest *test, Error *error) {
    if (!choose_method(run, test->method, error) ||
        !check_interface(run, &test->inputs, &run->subject.compiled->inputs, "input", error) ||
        !check_interface(run, &test->outputs, &run->subject.compiled->outputs, "output", error))
        return false;
    npusim_reset(run->simulation);
    for (int i = 0; i < test->inputs.count; i++)
        memcpy(npusim_input(run->simulation, i), test->inputs.items[i].data,
               (size_t)tensor_bytes(&test->inputs.items[i]));
    NpusimError failure;
    if (!npusim_run(run->simulation, &failure))
        return FROM_LIBRARY(error, &failure);
    TestOutcome outcome = {0};
    for (int i = 0; i < test->outputs.count; i++)
        compare_output(run->arena, &test->outputs.items[i], npusim_output(run->simulation, i), i, &outcome);
    record_outcome(run, test, outcome);
    const Findings *found = &simulation_latest_result(run->simulation)->findings, *most = &run->findings;
    if (found->hazards.count > most->hazards.count ||
        (!most->hazards.count && found->warnings.count > most->warnings.count))
        run->findings = findings_copy(run->arena, found);
    return true;
}

static bool refuse_other_options(const Arguments *arguments, Error *error) {
    static const char *const names[] = {"input", "compiled", "each-pass", "tolerance", "output-dir"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (arguments_given(arguments, names[i]))
            return FAIL(error, "--%s is for a source network; a bundled program brings its own tests", names[i]);
    return true;
}

bool verify_bundle(Arena *arena, const Arguments *arguments, const Subject *program, Error *error) {
    BundledTests all, tests = {0};
    if (!bundle_read_tests(arena, program->compiled->method->file, &all, error))
        return FAIL_IN(error, "%s", program->path);
    FOR_EACH (test, &all)
        if (!arguments->signature || strcmp(test->method, arguments->signature) == 0)
            PUSH(arena, &tests, *test);
    if (!tests.count)
        return FAIL(error, "%s: it holds no tests to run; give a .bpte, or a source network", program->path);
    if (!refuse_other_options(arguments, error))
        return false;
    cJSON *report = report_create(arguments);
    json_add_text(report, "npu", program->compiled->npu->name);
    BundleRun run = {arena, arguments, *program, .results = json_add_array(report, "tests")};
    say(arguments->results, "Model     %s, for the %s\n", program->path, program->compiled->npu->name);
    FOR_EACH (test, &tests)
        if (!run_test(&run, test, error))
            return FAIL_IN(error, "test %d of '%.100s'", test->number, test->method);
    say(arguments->results, "Checker   %s\n", summary_findings_text(arena, &run.findings));
    json_add_bool(report, "passed", !run.failed && !run.findings.hazards.count);
    json_add_bool(report, "exact", !run.inexact);
    fflush(arguments->results);
    return save_json(arguments, report, error) && summary_judge_findings(program->path, &run.findings, error) &&
           (!run.failed || FAIL_CHECK(error, "%s: %d of its %d tests failed", program->path, run.failed, tests.count));
}
