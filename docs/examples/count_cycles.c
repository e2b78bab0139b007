// Compiles a network, steps through its first operations, finishes the inference and prints the cycles.
//
//     cc count_cycles.c $(pkg-config --cflags --libs npusim) -o count_cycles
//     ./count_cycles model.tflite
#include <npusim.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool simulate(const NpusimModel *model, NpusimSimulation *simulation, NpusimError *error) {
    for (int i = 0; i < npusim_model_info(model).input_count; i++)
        memset(npusim_input(simulation, i), 1, npusim_input_info(model, i).bytes);

    NpusimStep step = {NULL, 0, 0, false};
    for (int i = 0; i < 3 && !step.last; i++) {
        if (!npusim_step(simulation, &step, error))
            return false;
        printf("%" PRId64 " to %" PRId64 ": %s\n", step.start_cycle, step.end_cycle, step.label);
    }
    if (!step.last && !npusim_run(simulation, error))
        return false;

    for (int i = 0; npusim_hazard(simulation, i); i++)
        printf("hazard: %s\n", npusim_hazard(simulation, i));
    printf("%" PRId64 " cycles on the %s\n", npusim_counter(simulation, "cycles"), npusim_model_info(model).npu);
    return true;
}

int main(int argc, char **argv) {
    NpusimOptions options;
    memset(&options, 0, sizeof options);
    options.accelerator_config = "ethos-u55-128";

    NpusimError error = {2, "name one .tflite or JSON network"};
    NpusimModel *source = argc == 2 ? npusim_load(argv[1], &options, &error) : NULL;
    NpusimModel *model = source ? npusim_compile(source, &options, &error) : NULL;
    NpusimSimulation *simulation = model ? npusim_simulate(model, NPUSIM_FULL, &error) : NULL;
    bool done = simulation && simulate(model, simulation, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);

    npusim_simulation_free(simulation);
    npusim_model_free(model);
    npusim_model_free(source);
    return done ? 0 : error.status;
}
