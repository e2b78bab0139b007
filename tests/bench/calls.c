#include "common/base/file.h"
#include "common/graph/values.h"
#include "common/ref/tflite/interpreter.h"
#include "compiler/api/details.h"
#include "tests/bench/bench.h"
#include "tests/bench/measure.h"
#include "viz/report/table_print.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *path;
    NpusimOptions options;
    NpusimModel *source, *model;
    NpusimSimulation *simulation;
    Interpreter *interpreter;
} Subject;

static bool call_load(void *context) {
    Subject *subject = context;
    npusim_model_free(subject->source);
    return (subject->source = npusim_load(subject->path, NULL, NULL)) != NULL;
}

static bool call_compile(void *context) {
    Subject *subject = context;
    npusim_model_free(subject->model);
    return (subject->model = npusim_compile(subject->source, &subject->options, NULL)) != NULL;
}

static bool call_run(void *context) {
    const Subject *subject = context;
    npusim_reset(subject->simulation);
    npusim_forget(subject->simulation);
    return npusim_run(subject->simulation, NULL);
}

static bool call_steps(void *context) {
    const Subject *subject = context;
    NpusimStep step = {0};
    while (!step.last)
        if (!npusim_step(subject->simulation, &step, NULL))
            return false;
    return true;
}

static bool call_reference(void *context) {
    Error error;
    return interpreter_run(((Subject *)context)->interpreter, &error);
}

static bool start_simulation(Subject *subject, NpusimMode mode) {
    const Graph *graph = model_details(subject->model).compiled->graph;
    Random random = {1};
    npusim_simulation_free(subject->simulation);
    subject->simulation = npusim_simulate(subject->model, mode, NULL);
    for (int i = 0; subject->simulation && mode != NPUSIM_TIMING_ONLY && i < graph->inputs.count; i++)
        tensor_randomise(&graph->tensors.items[graph->inputs.items[i]], &random, npusim_input(subject->simulation, i));
    return subject->simulation && call_run(subject);
}

static bool call_first_run(void *context) {
    return start_simulation(context, NPUSIM_FULL);
}

// NULL stands for the best kernels. Asking for those that the host lacks fails.
static double measure_runs(Subject *subject, NpusimMode mode, const char *kernels) {
    npusim_simulation_free(subject->simulation);
    subject->simulation = NULL;
    subject->options.kernels = kernels;
    return call_compile(subject) && start_simulation(subject, mode) ? measure_call(call_run, subject) : NAN;
}

static double measure_reference(Subject *subject) {
    const Model *network = model_details(subject->source).network;
    const Graph *graph = network->graphs.items;
    Arena arena = {0};
    Random random = {1};
    Error error;
    subject->interpreter = interpreter_create(&arena, network, NULL, &error);
    for (int i = 0; subject->interpreter && i < graph->inputs.count; i++)
        tensor_randomise(&graph->tensors.items[graph->inputs.items[i]], &random,
                         interpreter_tensor(subject->interpreter, graph->inputs.items[i]));
    double seconds = subject->interpreter ? measure_call(call_reference, subject) : NAN;
    arena_free(&arena);
    return seconds;
}

// Two figures for each network: TensorFlow Lite's reference kernels, and its fastest. One process does them all,
// since it takes seconds to start.
static const double *measure_tflite(const Bench *bench) {
    Arena *arena = bench->arena;
    const char *path = path_join(arena, bench->folder, "tflite-seconds");
    const char *line = arena_printf(arena, "python3\ntests/bench/time_tflite.py\n%s", path);
    FOR_EACH (network, &bench->networks)
        line = arena_printf(arena, "%s\n%s", line, bench_path(bench, network));
    Bytes file;
    Error error;
    if (isnan(measure_process(line, path_join(arena, bench->folder, "log")).seconds) ||
        !file_read(arena, path, &file, &error))
        return NULL;
    double *seconds = NEW_ARRAY(arena, double, 2 * bench->networks.count);
    char *text = (char *)file.data;
    for (int i = 0; i < 2 * bench->networks.count; i++)
        seconds[i] = strtod(text, &text);
    return seconds;
}

typedef enum { LOAD, COMPILE, FIRST_RUN, STEPS, FULL, TIMING, AVX512, AVX2, PORTABLE, REFERENCE, CHIP, FIGURES } Figure;

static bool measure_network(Subject *subject, double *seconds) {
    if (isnan(seconds[LOAD] = measure_call(call_load, subject)) ||
        isnan(seconds[COMPILE] = measure_call(call_compile, subject)) ||
        isnan(seconds[FIRST_RUN] = measure_call(call_first_run, subject)))
        return false;
    seconds[CHIP] =
        (double)npusim_counter(subject->simulation, "cycles") / npusim_model_info(subject->model).clock_mhz / 1e6;
    seconds[STEPS] = measure_call(call_steps, subject);
    seconds[FULL] = measure_runs(subject, NPUSIM_FULL, NULL);
    seconds[TIMING] = measure_runs(subject, NPUSIM_TIMING_ONLY, NULL);
    seconds[AVX512] = measure_runs(subject, NPUSIM_NO_TIMING, "avx512");
    seconds[AVX2] = measure_runs(subject, NPUSIM_NO_TIMING, "avx2");
    seconds[PORTABLE] = measure_runs(subject, NPUSIM_NO_TIMING, "portable");
    seconds[REFERENCE] = measure_reference(subject);
    return true;
}

static void add_ratios(Table *table, const double *ours, const double *tflite) {
    double reference = tflite ? tflite[0] : NAN, fastest = tflite ? tflite[1] : NAN;
    table_real(table, ours[CHIP] / ours[FULL]);
    table_real(table, reference / ours[FULL]);
    table_real(table, reference / ours[PORTABLE]);
    table_real(table, reference / ours[REFERENCE]);
    table_real(table, fastest / fmin(ours[AVX512], fmin(ours[AVX2], ours[PORTABLE])));
}

void bench_library(const Bench *bench) {
    static const Column time_columns[] = {
        {"Network", NULL, COLUMN_TEXT},      {"load", NULL, COLUMN_SECONDS},      {"compile", NULL, COLUMN_SECONDS},
        {"first run", NULL, COLUMN_SECONDS}, {"by steps", NULL, COLUMN_SECONDS},  {"run", NULL, COLUMN_SECONDS},
        {"timing", NULL, COLUMN_SECONDS},    {"AVX-512", NULL, COLUMN_SECONDS},   {"AVX2", NULL, COLUMN_SECONDS},
        {"portable", NULL, COLUMN_SECONDS},  {"reference", NULL, COLUMN_SECONDS}, {"the NPU", NULL, COLUMN_SECONDS}};
    static const Column ratio_columns[] = {{"Network", NULL, COLUMN_TEXT},
                                           {"NPU/run", NULL, COLUMN_REAL},
                                           {"TFLite ref/run", NULL, COLUMN_REAL},
                                           {"TFLite ref/portable", NULL, COLUMN_REAL},
                                           {"TFLite ref/reference", NULL, COLUMN_REAL},
                                           {"XNNPACK/values", NULL, COLUMN_REAL}};
    Table times = TABLE(bench->arena, time_columns), ratios = TABLE(bench->arena, ratio_columns);
    const double *tflite = measure_tflite(bench);
    for (int i = 0; i < bench->networks.count; i++) {
        const Network *network = &bench->networks.items[i];
        Subject subject = {
            .path = bench_path(bench, network),
            .options = {.accelerator_config = bench->npu, .optimise_size = network->optimise_size, .threads = 1}};
        double seconds[FIGURES];
        if (measure_network(&subject, seconds)) {
            table_text(&times, network->name);
            for (Figure figure = 0; figure < FIGURES; figure++)
                table_real(&times, seconds[figure]);
            table_text(&ratios, network->name);
            add_ratios(&ratios, seconds, tflite ? &tflite[2 * i] : NULL);
        } else {
            say_warning("%s does not run; 'npusim run %s' says why", network->name, subject.path);
        }
        npusim_simulation_free(subject.simulation);
        npusim_model_free(subject.model);
        npusim_model_free(subject.source);
    }
    say_styled(stdout, STYLE_HEADING,
               "\nLibrary: processor time of a call (the three kinds of kernel compute values alone)\n");
    table_print(stdout, &times);
    say_styled(stdout, STYLE_HEADING, "\nRatios of times: above 1, npusim is ahead%s\n",
               tflite ? "" : " (TensorFlow Lite is not installed)");
    table_print(stdout, &ratios);
}
