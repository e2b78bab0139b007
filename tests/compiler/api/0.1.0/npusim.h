// libnpusim: compile a network for an Arm Ethos-U55 or Ethos-U65, simulate it, and read its cycle counts.
//
// Build with `cc app.c $(pkg-config --cflags --libs npusim)`. The library holds no global state, and never prints or
// exits. A model does not change once it is made, so threads may share it; a simulation serves one thread at a time.
#ifndef NPUSIM_H
#define NPUSIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NPUSIM_VERSION "0.1.0"
#define NPUSIM_API __attribute__((visibility("default")))

// The version of the library that is running.
NPUSIM_API const char *npusim_version(void);

// A function that fails returns NULL or false, and fills in the caller's error unless that is NULL.
typedef struct {
    int status; // 1: a check failed, such as a budget. 2: the request or a file is unusable
    char message[1024];
} NpusimError;

// The command's options of the same names. Zero is each one's default, and a NULL pointer stands for all of them.
// Lists end with NULL.
typedef struct {
    // The target
    const char *accelerator_config; // "ethos-u55-128"
    const char *const *configs;     // Vela .ini files; "Arm/vela.ini" is built in
    const char *system_config, *memory_mode;
    bool has_arena_cache_size;
    int64_t arena_cache_size;
    const char *platform; // memory timing: a built-in name or a JSON file

    // Compiling
    bool optimise_size;
    int effort, threads;
    const char *const *disabled_passes;
    const char *const *ignored_operators;
    bool cop2, separate_io_regions, no_source_map;
    int cpu_tensor_alignment;

    // Simulating
    const char *region_files[8]; // for a bare driver payload: what each region holds at the start
    const char *kernels;         // the host's vector code: "avx512", "avx2", "portable" or "plain"
} NpusimOptions;

// Models

typedef struct NpusimModel NpusimModel;

// Opens a source network (.tflite or JSON) or a compiled one (.tflite, raw .npz or driver payload). A compiled one is
// set up for the options' platform. The second form copies `data`.
NPUSIM_API NpusimModel *npusim_load(const char *path, const NpusimOptions *options, NpusimError *error);
NPUSIM_API NpusimModel *npusim_load_memory(const void *data, size_t size, const NpusimOptions *options,
                                           NpusimError *error);

// Makes a compiled model from a source network, which may be freed afterwards.
NPUSIM_API NpusimModel *npusim_compile(const NpusimModel *source, const NpusimOptions *options, NpusimError *error);

NPUSIM_API void npusim_model_free(NpusimModel *model);

typedef struct {
    const void *file; // the model's bytes; after npusim_compile, a .tflite for firmware
    size_t file_size;
    int input_count, output_count;
    bool compiled; // if not, the rest is zero
    const char *npu, *platform;
    double clock_mhz;
    int cpu_operators;
    int64_t arena_bytes, cache_bytes; // the cache is the dedicated SRAM, where there is one
} NpusimModelInfo;

typedef struct {
    const char *name; // NULL if there is no such tensor
    const char *type; // "int8", "uint8", "int16", "float32" and so on
    int rank;
    const int32_t *shape;
    size_t bytes;
    float scale; // real = scale * (stored - zero_point); 0 if it is not quantised
    int32_t zero_point;
} NpusimTensor;

// What these point to lives as long as the model.
NPUSIM_API NpusimModelInfo npusim_model_info(const NpusimModel *model);
NPUSIM_API NpusimTensor npusim_input_info(const NpusimModel *model, int index);
NPUSIM_API NpusimTensor npusim_output_info(const NpusimModel *model, int index);

// Simulations

typedef struct NpusimSimulation NpusimSimulation;
typedef enum { NPUSIM_FULL, NPUSIM_TIMING_ONLY, NPUSIM_NO_TIMING } NpusimMode;

// The model must be a compiled one, and must outlive the simulation.
NPUSIM_API NpusimSimulation *npusim_simulate(const NpusimModel *model, NpusimMode mode, NpusimError *error);
NPUSIM_API void npusim_simulation_free(NpusimSimulation *simulation);

// Write inputs here before an inference, and read outputs after it. A region is one of a bare payload's.
// Each is NULL if there is no such thing, and with NPUSIM_TIMING_ONLY.
NPUSIM_API void *npusim_input(NpusimSimulation *simulation, int index);
NPUSIM_API const void *npusim_output(const NpusimSimulation *simulation, int index);
NPUSIM_API const void *npusim_region(NpusimSimulation *simulation, int region, size_t *size);

// One inference, or the rest of one that npusim_step began. It fails on a stream that cannot be run at all, and not on
// hazards, so look at those too. Variables, such as an LSTM's state, keep their values until npusim_reset.
NPUSIM_API bool npusim_run(NpusimSimulation *simulation, NpusimError *error);
NPUSIM_API void npusim_reset(NpusimSimulation *simulation);

typedef struct {
    const char *label;              // "CONV at word 57", with its source operator; valid until the next step
    int64_t start_cycle, end_cycle; // steps overlap in time; both are 0 for a CPU operator, or without timing
    bool last;                      // the inference is over, and the next step starts another
} NpusimStep;

// Runs one NPU operation or one CPU operator.
NPUSIM_API bool npusim_step(NpusimSimulation *simulation, NpusimStep *step, NpusimError *error);

// The rest describe the whole of the latest inference, from its first step on.

// "cycles", or a performance counter such as "axi0_rd_beats"; -1 for an unknown name.
NPUSIM_API int64_t npusim_counter(const NpusimSimulation *simulation, const char *name);

// These are lists: each gives NULL once `index` is past the last.
NPUSIM_API const char *npusim_counter_name(int index);
NPUSIM_API const char *npusim_hazard(const NpusimSimulation *simulation, int index);  // makes a value wrong
NPUSIM_API const char *npusim_warning(const NpusimSimulation *simulation, int index); // safe only by luck

#ifdef __cplusplus
}
#endif

#endif
