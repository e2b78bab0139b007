#include "compiler/api/npusim.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <string.h>

static const char network[] =
    "{\"inputs\": [{\"shape\": [1, 6, 6, 4], \"scale\": 0.25, \"zero_point\": 5}], \"layers\": ["
    "{\"op\": \"CONV_2D\"}, {\"op\": \"TANH\"}, {\"op\": \"CONV_2D\", \"name\": \"y\", \"filters\": 2}]}";

static NpusimModel *model;
static NpusimError error;

// The source, its text and the options are all gone by the time that the model is used.
static void set_up(void) {
    char text[sizeof network], platform[] = "corstone-300";
    memcpy(text, network, sizeof text);
    NpusimOptions options = {.accelerator_config = "ethos-u55-64",
                             .platform = platform,
                             .ignored_operators = (const char *[]){"TANH", NULL}};
    NpusimModel *source = npusim_load_memory(text, strlen(text), NULL, &error);
    cr_assert(source, "%s", error.message);
    memset(text, 0, sizeof text);
    cr_assert(!npusim_model_info(source).compiled && npusim_input_info(source, 0).zero_point == 5);
    cr_assert_null(npusim_simulate(source, NPUSIM_FULL, &error));
    assert_contains(error.message, "npusim_compile");
    model = npusim_compile(source, &options, &error);
    cr_assert(model, "%s", error.message);
    npusim_model_free(source);
    memset(platform, 0, sizeof platform);
}

static void tear_down(void) {
    npusim_model_free(model);
}

TestSuite(library, .init = set_up, .fini = tear_down);

static NpusimSimulation *start(const NpusimModel *compiled, NpusimMode mode) {
    NpusimSimulation *simulation = npusim_simulate(compiled, mode, &error);
    cr_assert(simulation, "%s", error.message);
    uint8_t *input = npusim_input(simulation, 0);
    for (size_t i = 0; input && i < npusim_input_info(compiled, 0).bytes; i++)
        input[i] = (uint8_t)(i * 37);
    return simulation;
}

Test(library, describes_a_model) {
    NpusimModelInfo info = npusim_model_info(model);
    cr_assert(info.compiled && info.input_count == 1 && info.output_count == 1 && info.cpu_operators == 1);
    cr_assert_str_eq(info.npu, "ethos-u55-64");
    cr_assert_str_eq(info.platform, "corstone-300");
    NpusimTensor output = npusim_output_info(model, 0);
    cr_assert(output.rank == 4 && output.shape[3] == 2 && output.bytes == 72);
    cr_assert_str_eq(output.name, "y");
    cr_assert_str_eq(output.type, "int8");
    cr_assert(!npusim_input_info(model, 1).name && !npusim_output_info(model, -1).name);
}

Test(library, stepping_and_a_reloaded_file_give_what_a_run_gives) {
    NpusimModelInfo info = npusim_model_info(model);
    NpusimModel *reloaded =
        npusim_load_memory(info.file, info.file_size, &(NpusimOptions){.platform = info.platform}, &error);
    cr_assert(reloaded, "%s", error.message);
    NpusimSimulation *whole = start(model, NPUSIM_FULL), *stepped = start(reloaded, NPUSIM_FULL);
    cr_assert_eq(npusim_counter(whole, "cycles"), 0);
    cr_assert(npusim_run(whole, &error), "%s", error.message);

    NpusimStep step;
    int64_t latest = 0;
    int on_cpu = 0;
    do {
        cr_assert(npusim_step(stepped, &step, &error), "%s", error.message);
        cr_assert_leq(step.start_cycle, step.end_cycle);
        latest = step.end_cycle > latest ? step.end_cycle : latest;
        on_cpu += strcmp(step.label, "TANH on the CPU") == 0;
    } while (!step.last);
    cr_assert_eq(on_cpu, 1);
    cr_assert(latest > npusim_counter(whole, "cycles") / 2 && latest <= npusim_counter(whole, "cycles"));
    cr_assert_arr_eq(npusim_output(whole, 0), npusim_output(stepped, 0), 72);

    // The next inference, begun by a step and finished by a run.
    cr_assert(npusim_step(stepped, &step, &error) && npusim_run(stepped, &error));
    for (int i = 0; npusim_counter_name(i); i++) {
        cr_assert_geq(npusim_counter(whole, npusim_counter_name(i)), 0);
        cr_assert_eq(npusim_counter(whole, npusim_counter_name(i)), npusim_counter(stepped, npusim_counter_name(i)));
    }
    cr_assert(!npusim_hazard(whole, 0) && !npusim_warning(whole, 0));
    npusim_simulation_free(whole);
    npusim_simulation_free(stepped);
    npusim_model_free(reloaded);
}

Test(library, misuse_is_an_error_and_not_a_crash) {
    NpusimSimulation *simulation = start(model, NPUSIM_TIMING_ONLY);
    size_t size = 1;
    cr_assert(npusim_run(simulation, NULL));
    cr_assert(!npusim_input(simulation, 1) && !npusim_output(simulation, 0) && !npusim_region(simulation, 1, &size));
    cr_assert_eq(size, 0);
    cr_assert_eq(npusim_counter(simulation, "nonsense"), -1);
    npusim_simulation_free(simulation);
    npusim_simulation_free(NULL);

    cr_assert_null(npusim_load("no such file", NULL, NULL));
    cr_assert_null(npusim_load_memory(NULL, 0, NULL, &error));
    cr_assert_null(npusim_compile(model, NULL, &error));
    cr_assert_eq(error.status, 2);
    NpusimModel *source = npusim_load_memory(network, strlen(network), NULL, &error);
    cr_assert_null(
        npusim_compile(source, &(NpusimOptions){.has_arena_cache_size = true, .arena_cache_size = 16}, &error));
    cr_assert_eq(error.status, 1);
    cr_assert_null(npusim_compile(source, &(NpusimOptions){.kernels = "abacus"}, &error));
    npusim_model_free(source);
}
