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
    bool timing_only, no_timing;
} NpusimOptions;

#ifdef __cplusplus
}
#endif

#endif
