// Refuses allocations, one at a time. The Makefile sends the project's calls to malloc and its kin through this file.
#include "compiler/api/npusim.h"
#include "tests/support/support.h"

#include <cjson/cJSON.h>
#include <criterion/criterion.h>
#include <errno.h>
#include <stdatomic.h>

static atomic_long attempts, live, refused_attempt = -1;

static bool refuses(void) {
    if (attempts++ != refused_attempt)
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *memory) {
    live += memory != NULL;
    return memory;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming): the linker's
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);
void __real_free(void *memory), __wrap_free(void *memory);

void *__wrap_malloc(size_t size) {
    return refuses() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return refuses() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size) {
    return !memory ? __wrap_malloc(size) : refuses() ? NULL : __real_realloc(memory, size);
}

void __wrap_free(void *memory) {
    live -= memory != NULL;
    __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)

static const char network[] = JSON(
    {"inputs" : [ {"shape" : [ 1, 4, 4, 4 ]} ], "layers" : [ {"op" : "CONV_2D"}, {"op" : "CONV_2D", "filters" : 2} ]});

static NpusimSettings *settings;
static NpusimModel *source, *compiled;

static NpusimSettings *two_threads(NpusimError *error) {
    NpusimSettings *made = npusim_settings_create(&(NpusimOptions){.threads = 2, .platform = "corstone-300"}, error);
    if (made && npusim_set(made, "count", "1", error))
        return made;
    npusim_settings_free(made);
    return NULL;
}

static void set_up(void) {
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, __wrap_free});
    settings = two_threads(NULL);
    source = npusim_load_memory(network, strlen(network), NULL, NULL);
    compiled = npusim_compile_with(source, settings, NULL);
    cr_assert(compiled);
}

static void tear_down(void) {
    npusim_model_free(compiled);
    npusim_model_free(source);
    npusim_settings_free(settings);
}

TestSuite(out_of_memory, .init = set_up, .fini = tear_down);

// Threads may make a few allocations fewer from one time to the next, so the refusal may not come about.
static void refuse_in_turn(bool (*task)(NpusimError *error)) {
    enum { MOST_TRIES = 60 };
    NpusimError error;
    long held = live;
    attempts = 0;
    cr_assert(task(&error), "%s", error.message);
    cr_assert_eq(live, held);
    long total = attempts, failures = 0;
    for (long i = 0; i < total; i += 1 + total / MOST_TRIES) {
        attempts = 0;
        refused_attempt = i;
        bool done = task(&error);
        refused_attempt = -1;
        cr_assert_eq(live, held, "%ld blocks leaked when allocation %ld was refused", live - held, i);
        cr_assert_eq(done, attempts <= i, "allocation %ld was refused, and the task did not fail", i);
        cr_assert(done || (error.status == 2 && strstr(error.message, "not enough memory")), "%s", error.message);
        failures += !done;
    }
    cr_assert_gt(failures, 0);
}

static bool free_model(NpusimModel *model) {
    bool made = model != NULL;
    npusim_model_free(model);
    return made;
}

static bool render_and_free(NpusimReport *report, const char *format, NpusimError *error) {
    bool done = report && npusim_report_text(report, format, error);
    npusim_report_free(report);
    return done;
}

static bool load(NpusimError *error) {
    NpusimSettings *own = two_threads(error);
    NpusimModelInfo info = npusim_model_info(compiled);
    bool done = own && free_model(npusim_load_memory_with(network, strlen(network), own, error)) &&
                free_model(npusim_load_memory(info.file, info.file_size, NULL, error));
    npusim_settings_free(own);
    return done;
}

static bool compile_source(NpusimError *error) {
    return free_model(npusim_compile_with(source, settings, error));
}

static bool make_raw_output(NpusimError *error) {
    return free_model(npusim_raw_output(compiled, error));
}

static bool run_and_free(NpusimSimulation *simulation, NpusimError *error) {
    bool done = simulation && npusim_run(simulation, error) &&
                render_and_free(npusim_run_report(simulation, error), "json", error);
    npusim_simulation_free(simulation);
    return done;
}

static bool simulate(NpusimError *error) {
    return run_and_free(npusim_simulate(compiled, NPUSIM_FULL, error), error);
}

static bool interpret(NpusimError *error) {
    return run_and_free(npusim_reference(source, error), error);
}

static bool verify(NpusimError *error) {
    return render_and_free(npusim_verify(source, compiled, settings, NULL, 0, error), "json", error);
}

static bool profile(NpusimError *error) {
    return render_and_free(npusim_profile(compiled, source, settings, error), "trace", error);
}

static bool describe_tensors(NpusimError *error) {
    return render_and_free(npusim_describe_tensors(source, error), "json", error);
}

static bool read_stop(void *context, uint64_t address, void *data, size_t size, bool write) {
    (void)context;
    (void)address;
    memset(data, 0, size);
    return !write;
}

static bool drive_device(NpusimError *error) {
    enum { CMD = 0x08, QSIZE = 0x20 };
    NpusimDevice *device = npusim_device_create(settings, read_stop, NULL, error);
    bool done = device && npusim_device_write(device, QSIZE, 4, error) && npusim_device_write(device, CMD, 1, error) &&
                render_and_free(npusim_device_report(device, error), "json", error);
    npusim_device_free(device);
    return done;
}

Test(out_of_memory, is_an_error_that_leaks_nothing) {
    bool (*const tasks[])(NpusimError *) = {load,   compile_source, make_raw_output,  simulate,    interpret,
                                            verify, profile,        describe_tensors, drive_device};
    for (int i = 0; i < COUNT_OF(tasks); i++)
        refuse_in_turn(tasks[i]);
}
