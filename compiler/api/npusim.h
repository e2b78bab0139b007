// libnpusim: compile a network for an Arm Ethos-U55, U65 or U85, simulate it, and read its cycle counts.
//
// Build with `cc app.c $(pkg-config --cflags --libs npusim)`. The library holds no global state, and never prints or
// exits. A model does not change once it is made, so threads may share it, as they may settings that nobody is setting.
// Any other handle serves one thread at a time. No struct here will change, so programs need not be rebuilt.
#ifndef NPUSIM_H
#define NPUSIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NPUSIM_VERSION "0.2.0"
#define NPUSIM_API __attribute__((visibility("default")))

// The version of the library that is running.
NPUSIM_API const char *npusim_version(void);

// A function that fails returns NULL or false, and fills in the caller's error unless that is NULL.
// Running out of memory is a failure like any other, with status 2. If it happens in a call on settings, a simulation,
// a runner or a report, that handle fails from then on: free it.
typedef struct {
    int status; // 1: a check failed, such as a budget. 2: the request or a file is unusable
    char message[1024];
} NpusimError;

// Options

// The commonest of the command's options. This struct will never change: NpusimSettings has all of them, by name.
// Zero is each one's default, and a NULL pointer stands for all of them.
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
    const char *kernels;         // the host's vector code: "avx512", "avx2", "dotprod", "neon", "portable" or "plain"
} NpusimOptions;

typedef struct NpusimSettings NpusimSettings;

// Starts from a copy of `options`, which may be NULL. Wherever settings are taken, NULL stands for the defaults.
NPUSIM_API NpusimSettings *npusim_settings_create(const NpusimOptions *options, NpusimError *error);
NPUSIM_API void npusim_settings_free(NpusimSettings *settings);

// Sets an option as the command line would, without the dashes: ("arena-cache-size", "128K"). A switch takes "true" or
// "false", and "config", "disable" and "ignore-ops" add to a list. Files and the names in them are checked on use.
NPUSIM_API bool npusim_set(NpusimSettings *settings, const char *name, const char *value, NpusimError *error);
NPUSIM_API const char *npusim_setting_name(int index); // NULL past the last

// For a bare driver payload: what a region holds at the start. It copies `data`.
NPUSIM_API bool npusim_set_region(NpusimSettings *settings, int region, const void *data, size_t size,
                                  NpusimError *error);

// Hears of a profile's further compilations: `done` is 0 as each batch starts, and then any threads call it at once.
typedef void NpusimProgress(void *context, int done, int total);
NPUSIM_API void npusim_set_progress(NpusimSettings *settings, NpusimProgress *progress, void *context);

// Models

typedef struct NpusimModel NpusimModel;

// Opens a source network (.tflite, .tosa or JSON) or a compiled one (.tflite, .pte, raw .npz or driver payload). A
// compiled one is set up for the target that it records, unless the options name another. The second form copies
// `data`.
NPUSIM_API NpusimModel *npusim_load(const char *path, const NpusimOptions *options, NpusimError *error);
NPUSIM_API NpusimModel *npusim_load_memory(const void *data, size_t size, const NpusimOptions *options,
                                           NpusimError *error);

// Makes a compiled model from a source network, which may be freed afterwards. It checks the result, and a hazard
// fails with status 1.
NPUSIM_API NpusimModel *npusim_compile(const NpusimModel *source, const NpusimOptions *options, NpusimError *error);

// The same three with settings. "signature" is chosen on loading, and a compiled model keeps its source's.
NPUSIM_API NpusimModel *npusim_load_with(const char *path, const NpusimSettings *settings, NpusimError *error);
NPUSIM_API NpusimModel *npusim_load_memory_with(const void *data, size_t size, const NpusimSettings *settings,
                                                NpusimError *error);
NPUSIM_API NpusimModel *npusim_compile_with(const NpusimModel *source, const NpusimSettings *settings,
                                            NpusimError *error);

// The same compiled model, with Vela's raw output (an .npz) as its file. It must have no CPU operator.
NPUSIM_API NpusimModel *npusim_raw_output(const NpusimModel *model, NpusimError *error);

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
NPUSIM_API NpusimTensor npusim_tensor_info(const NpusimModel *model, const char *name); // the first of that name
NPUSIM_API const char *npusim_tensor_name(const NpusimModel *model, int index);         // NULL past the last
NPUSIM_API const char *npusim_signature_key(const NpusimModel *model, int index);       // NULL past the last

// Simulations

typedef struct NpusimSimulation NpusimSimulation;
typedef enum { NPUSIM_FULL, NPUSIM_TIMING_ONLY, NPUSIM_NO_TIMING } NpusimMode;

// The model must be a compiled one, and must outlive the simulation.
NPUSIM_API NpusimSimulation *npusim_simulate(const NpusimModel *model, NpusimMode mode, NpusimError *error);

// The reference interpreter on a source network, which must outlive it. It has no cycles or findings, and one step.
NPUSIM_API NpusimSimulation *npusim_reference(const NpusimModel *source, NpusimError *error);

NPUSIM_API void npusim_simulation_free(NpusimSimulation *simulation);

// Write inputs here before an inference, and read outputs after it. A region is one of a bare payload's.
// Each is NULL if there is no such thing, and with NPUSIM_TIMING_ONLY. So is an output that depends on an operator that
// npusim does not know.
NPUSIM_API void *npusim_input(NpusimSimulation *simulation, int index);
NPUSIM_API const void *npusim_output(const NpusimSimulation *simulation, int index);
NPUSIM_API const void *npusim_region(NpusimSimulation *simulation, int region, size_t *size);

// A tensor by name, after an inference. The reference keeps every tensor of the source. An NPU fuses and overwrites
// them, so a compiled model has only its inputs and outputs. NULL otherwise.
NPUSIM_API const void *npusim_tensor(NpusimSimulation *simulation, const char *name);
NPUSIM_API const void *npusim_tensor_at(NpusimSimulation *simulation, int index); // as npusim_tensor_name counts

// One inference, or the rest of one that npusim_step began. It fails on a stream that cannot be run at all, and not on
// hazards, so look at those too. Variables, such as an LSTM's state, keep their values until npusim_reset.
NPUSIM_API bool npusim_run(NpusimSimulation *simulation, NpusimError *error);
NPUSIM_API void npusim_reset(NpusimSimulation *simulation);
// Cycles and the checks of the streams do not depend on the input, so later inferences take them from the first. After
// this call, the next one works them out again. A benchmark needs that to time a whole run.
NPUSIM_API void npusim_forget(NpusimSimulation *simulation);

typedef struct {
    const char *label;              // "CONV at word 57", with its source operator; valid until the next step
    int64_t start_cycle, end_cycle; // steps overlap in time; both are 0 for a CPU operator, or without timing
    bool last;                      // the inference is over, and the next step starts another
} NpusimStep;

// Runs one NPU operation or one CPU operator.
NPUSIM_API bool npusim_step(NpusimSimulation *simulation, NpusimStep *step, NpusimError *error);

// The rest describe the whole of the latest inference, from its first step on. Only what an IF or a WHILE runs is
// counted as it runs; with NPUSIM_TIMING_ONLY, that is what inputs of 0 would run.

// "cycles", or a performance counter such as "axi0_rd_beats" or the U85's "sram_rd_beats"; -1 for an unknown name.
NPUSIM_API int64_t npusim_counter(const NpusimSimulation *simulation, const char *name);

// These are lists: each gives NULL once `index` is past the last.
NPUSIM_API const char *npusim_counter_name(int index);
NPUSIM_API const char *npusim_hazard(const NpusimSimulation *simulation, int index);  // makes a value wrong
NPUSIM_API const char *npusim_warning(const NpusimSimulation *simulation, int index); // safe only by luck

// Reports, as the JSON that the command writes. The models that a report was made from must outlive it.

typedef struct NpusimReport NpusimReport;

// A model's inputs, outputs and signatures and, if it is compiled, its target, memory and CPU operators with reasons.
NPUSIM_API NpusimReport *npusim_describe(const NpusimModel *model, NpusimError *error);

// Every tensor in the file's order, with all its scales, and which of them are the inputs and the outputs.
NPUSIM_API NpusimReport *npusim_describe_tensors(const NpusimModel *model, NpusimError *error);

// The latest inference, failed or not, with each finding's kind and place.
NPUSIM_API NpusimReport *npusim_run_report(const NpusimSimulation *simulation, NpusimError *error);

// Tests a compiled model against its source. `inputs` points to each input of each of `samples` in turn. If it is NULL,
// the settings "seed" and "count" make some up, for every signature unless one was chosen. A mismatch is no failure of
// the call: see npusim_report_passed.
NPUSIM_API NpusimReport *npusim_verify(const NpusimModel *source, const NpusimModel *compiled,
                                       const NpusimSettings *settings, const void *const *inputs, int samples,
                                       NpusimError *error);

// The same after each of the compiler's passes and without each, to find the one at fault.
NPUSIM_API NpusimReport *npusim_verify_passes(const NpusimModel *source, const NpusimSettings *settings,
                                              const void *const *inputs, int samples, NpusimError *error);

// Where a compiled model's cycles go. `source` may be NULL. It names the operators of a file from another compiler,
// and the settings "each-pass" and "sram-curve" compile it again.
NPUSIM_API NpusimReport *npusim_profile(const NpusimModel *model, const NpusimModel *source,
                                        const NpusimSettings *settings, NpusimError *error);

// Tests the compiler and the simulator on the random network that the setting "seed" stands for.
NPUSIM_API NpusimReport *npusim_fuzz(const NpusimSettings *settings, NpusimError *error);

// False if it found a mismatch, a hazard or another fault, for which the command would exit with status 1.
NPUSIM_API bool npusim_report_passed(const NpusimReport *report);

// `format` is "json" or, for a profile, also "csv", "html" or "trace". The text lives as long as the report.
NPUSIM_API const char *npusim_report_text(NpusimReport *report, const char *format, NpusimError *error);
NPUSIM_API void npusim_report_free(NpusimReport *report);

// Command streams on the caller's own memory, with no model around them.

typedef struct NpusimRunner NpusimRunner;

// The settings choose the NPU and its memory timing.
NPUSIM_API NpusimRunner *npusim_runner_create(const NpusimSettings *settings, NpusimMode mode, NpusimError *error);
NPUSIM_API void npusim_runner_free(NpusimRunner *runner);

// Runs read and write `data` in place. NULL, with a size of 0, unmaps the region; NPUSIM_TIMING_ONLY needs only a size.
NPUSIM_API bool npusim_runner_map(NpusimRunner *runner, int region, void *data, size_t size, bool read_only,
                                  NpusimError *error);

// Runs command words up to the first STOP. As with npusim_run, hazards are no failure: they are in the report.
NPUSIM_API bool npusim_runner_run(NpusimRunner *runner, const uint32_t *words, size_t count, NpusimError *error);
NPUSIM_API NpusimReport *npusim_runner_report(const NpusimRunner *runner, NpusimError *error);

// The NPU as firmware sees it, for an emulator to attach.

typedef struct NpusimDevice NpusimDevice;

// Copies between `data` and the guest's memory, or returns false for a bus fault.
typedef bool NpusimMemoryAccess(void *context, uint64_t address, void *data, size_t size, bool write);

// The settings choose the NPU. Unless they also choose a memory timing, that follows the registers.
NPUSIM_API NpusimDevice *npusim_device_create(const NpusimSettings *settings, NpusimMemoryAccess *access, void *context,
                                              NpusimError *error);
NPUSIM_API void npusim_device_free(NpusimDevice *device);

// Whole words. The NPU's registers are at offsets below 0x1000, and its two timing adapters at 0x1000 and 0x1200.
// A stream runs to its end within the write that starts it. A fault of the NPU is no failure: it is in STATUS.
NPUSIM_API uint32_t npusim_device_read(const NpusimDevice *device, uint32_t offset);
NPUSIM_API bool npusim_device_write(NpusimDevice *device, uint32_t offset, uint32_t value, NpusimError *error);

// Tells the PMU of cycles in which the NPU had no work.
NPUSIM_API void npusim_device_idle(NpusimDevice *device, uint64_t cycles);

// The level of the interrupt line. The two calls above may change it.
NPUSIM_API bool npusim_device_interrupt(const NpusimDevice *device);

// How many streams have been started. The other two are about the latest: its time, and its fault or findings.
NPUSIM_API int64_t npusim_device_starts(const NpusimDevice *device);
NPUSIM_API int64_t npusim_device_cycles(const NpusimDevice *device);
NPUSIM_API NpusimReport *npusim_device_report(const NpusimDevice *device, NpusimError *error);

#ifdef __cplusplus
}
#endif

#endif
