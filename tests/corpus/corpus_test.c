// The streams and measurements in the folder $CORPUS. docs/internals/testing.md gives its layout.
#include "tests/evidence/evidence.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void corpus_open(void) {
    const char *corpus = getenv("CORPUS");
    cr_assert(corpus, "run these with `make test-corpus CORPUS=FOLDER`");
    sandbox_open();
    evidence_link("corpus", corpus);
    evidence_link("cycle-errors.json", "tests/corpus/cycle-errors.json");
}

TestSuite(corpus, .init = corpus_open, .fini = sandbox_close);

static const cJSON *optional(const cJSON *object, const char *key) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNull(item) ? NULL : item;
}

static int steps(const cJSON *tolerances, const char *key) {
    return optional(tolerances, key) ? (int)number_at(tolerances, key) : 0;
}

// A case with no expected values only has to run without a hazard.
static void assert_case_holds(const char *folder, const char *file) {
    const char *command = arena_printf(sandbox_arena(), "run %s/%s", folder, file);
    Outcome found = shell("cd %s && test -e expected_0.npy && { cat tolerance.json || echo {}; }", folder);
    if (found.status != 0) {
        succeed("npusim %s", command);
        return;
    }
    // One allows for Vela's own rounding, and the other for a difference between TFLite and TFLite Micro.
    const cJSON *tolerances = parse_json(found.out);
    int tolerance = steps(tolerances, "compiled") + steps(tolerances, "model");
    assert_gives_expected(command, folder, tolerance);
}

static void assert_streams_hold(const char *group, const char *file) {
    char **files = evidence_paths(arena_printf(sandbox_arena(), "corpus/%s/*/%s", group, file));
    int count = 0;
    for (; files[count]; count++) {
        *strrchr(files[count], '/') = '\0';
        assert_case_holds(files[count], file);
    }
    printf("%s: %d files named %s hold\n", group, count, file);
}

Test(corpus, velas_operator_cases_give_the_expected_values) {
    assert_streams_hold("ops", "compiled.tflite");
}

Test(corpus, files_that_others_compiled_give_the_expected_values) {
    assert_streams_hold("wild", "compiled.tflite");
    assert_streams_hold("wild", "compiled-u85.tflite");
}

Test(corpus, velas_streams_for_the_u85_give_the_expected_values) {
    assert_streams_hold("ops", "compiled-u85.tflite");
    assert_streams_hold("u85", "compiled-u85.tflite");
}

static const char *platform_of(const cJSON *point) {
    if (strcmp(text_at(point, "group"), "silicon-alif") == 0)
        return "alif-ensemble-he";
    const cJSON *adapters = optional(json_at(point, "memory_system"), "timing_adapter");
    sandbox_write_json("adapters.json", adapters ? adapters : parse_json("{}"));
    return "adapters.json";
}

// In per cent. The published beats must be met exactly.
static double cycle_error(const cJSON *point) {
    static const char *const beats[] = {"axi0_rd_beats", "axi0_wr_beats", "axi1_rd_beats", "sram_rd_beats",
                                        "sram_wr_beats", "ext_rd_beats",  "ext_wr_beats"};
    const cJSON *report = parse_json(succeed("npusim run corpus/timing/%s --timing-only --platform %s --json -",
                                             text_at(point, "stream_file"), platform_of(point))
                                         .out);
    const cJSON *published = json_at(point, "counters"), *simulated = json_at(report, "counters");
    for (const char *const *key = beats; key < beats + COUNT_OF(beats); key++)
        if (optional(published, *key))
            cr_expect_eq(number_at(simulated, *key), number_at(published, *key), "%s: %s", text_at(point, "id"), *key);
    return 100 * fabs(number_at(report, "cycles") / number_at(published, "npu_active") - 1);
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The bounds are the model's present errors, rounded up, and not a target. A point without one counts in the median.
static void assert_cycles_hold(const char *file) {
    const cJSON *points = parse_json(sandbox_text(arena_printf(sandbox_arena(), "corpus/timing/%s", file))), *point;
    const cJSON *bounds = json_at(parse_json(sandbox_text("cycle-errors.json")), strstr(file, "u85") ? "u85" : "u55");
    double *errors = arena_alloc(sandbox_arena(), cJSON_GetArraySize(points) * sizeof *errors);
    int count = 0, bounded = 0;
    cJSON_ArrayForEach(point, points) {
        if (!optional(point, "stream_file") || !optional(json_at(point, "counters"), "npu_active"))
            continue;
        const char *id = text_at(point, "id");
        const cJSON *bound = optional(json_at(bounds, "points"), id);
        double error = errors[count++] = cycle_error(point);
        if (bound)
            cr_expect_leq(error, bound->valuedouble, "%s is %.2f%% off, and was within %.1f%%", id, error,
                          bound->valuedouble);
        else
            printf("%s is %.2f%% off, and has no bound in cycle-errors.json\n", id, error);
        bounded += bound != NULL;
    }
    cr_assert_eq(bounded, cJSON_GetArraySize(json_at(bounds, "points")), "the corpus lacks points that have a bound");
    qsort(errors, count, sizeof *errors, by_size);
    double median = (errors[(count - 1) / 2] + errors[count / 2]) / 2;
    printf("timing: %d points, %.2f%% off at the median and %.2f%% at worst\n", count, median, errors[count - 1]);
    cr_assert_leq(median, number_at(bounds, "median"), "the median error has grown to %.2f%%", median);
}

Test(corpus, cycles_are_no_further_from_the_published_ones) {
    assert_cycles_hold("measurements.json");
}

Test(corpus, the_u85s_cycles_are_no_further_from_the_published_ones) {
    assert_cycles_hold("measurements-u85.json");
}
