// Models: loading and compiling them.
#include "compiler/api/handles.h"

#include "common/base/file.h"
#include "common/image/raw_output.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(COUNT_OF(((NpusimOptions *)0)->region_files) == REGION_COUNT, "one file for each region");

const char *npusim_version(void) {
    return NPUSIM_VERSION;
}

bool model_fail_in(const NpusimModel *model, Error *error) {
    return model->path ? FAIL_IN(error, "%s", model->path) : false;
}

bool model_must_be_source(const NpusimModel *model, Error *error) {
    if (!model->is_compiled)
        return true;
    error_set(error, ERROR_REQUEST, "it is compiled already, for the %s; give the source network",
              model->compiled.npu->name);
    return model_fail_in(model, error);
}

bool model_must_be_compiled(const NpusimModel *model, Error *error) {
    if (model->is_compiled)
        return true;
    error_set(error, ERROR_REQUEST, "it is a source network; call npusim_compile first");
    return model_fail_in(model, error);
}

void npusim_model_free(NpusimModel *model) {
    handle_free(model);
}

static const char *keep_text(NpusimModel *model, const char *text) {
    return text ? arena_printf(&model->handle.arena, "%s", text) : NULL;
}

bool kernels_choose(const char *name, KernelChoice *chosen, Error *error) {
    for (KernelChoice choice = KERNELS_BEST; name && choice < KERNELS_COUNT; choice++) {
        if (strcmp(kernels_name(choice), name) == 0 && kernels_available(choice)) {
            *chosen = choice;
            return true;
        }
    }
    return !name || FAIL(error, "this host cannot run the '%s' kernels; 'portable' runs anywhere", name);
}

static bool read_regions(NpusimModel *model, const NpusimSettings *settings, Bytes *regions, Error *error) {
    for (int region = 0; region < REGION_COUNT; region++) {
        const char *path = settings->options.region_files[region];
        Bytes given = settings->regions[region];
        if ((path || given.data) && model->file.kind != FILE_PAYLOAD) {
            error_set(error, ERROR_REQUEST, "it describes its own memory; regions are only for a bare driver payload");
            return model_fail_in(model, error);
        }
        if (given.data)
            regions[region] = (Bytes){arena_copy(&model->handle.arena, given.data, given.size), given.size};
        if (path && !file_read(&model->handle.arena, path, &regions[region], error))
            return false;
    }
    return true;
}

// NULL if there is none. A file still runs if its record is damaged, newer, or left over from another compilation.
static const TargetRecord *read_record(NpusimModel *model) {
    Bytes bytes = target_record_find(&model->handle.arena, &model->file);
    TargetRecord *record = NEW(&model->handle.arena, TargetRecord);
    Error unusable;
    if (!bytes.data)
        return NULL;
    if (target_record_read(&model->handle.arena, bytes, record, &unusable))
        return record;
    model->record_fault = arena_printf(&model->handle.arena, "%s", unusable.message);
    return NULL;
}

static bool set_up_target(NpusimModel *model, NpusimOptions options, Error *error) {
    const TargetRecord *record = read_record(model);
    // Without a stream, only the record knows the NPU.
    if (record && !options.accelerator_config && !model->compiled.command_bytes)
        model->compiled.npu = record->npu;
    if (record && !npu_same(record->npu, model->compiled.npu)) {
        model->record_fault = arena_printf(&model->handle.arena, "it is for the %s", record->npu->name);
        record = NULL;
    }
    if (record)
        model->timing_origin = options_name_timing(&options) ? TIMING_REQUESTED : TIMING_RECORDED;
    else if (!options.platform && !(options.system_config && options.memory_mode))
        model->timing_origin = TIMING_ASSUMED;
    options.accelerator_config = model->compiled.npu->spec;
    return options_resolve_target(&model->handle.arena, &options, record, &model->target, error);
}

static bool set_up_loaded(NpusimModel *model, const NpusimSettings *settings, Error *error) {
    NpusimOptions options = settings->options;
    ImageRequest request = {0};
    CompileOptions resolved;
    if (!read_regions(model, settings, request.regions, error) ||
        !kernels_choose(options.kernels, &model->kernels, error))
        return false;
    model->signature = keep_text(model, settings->signature);
    if (model->file.kind == FILE_PTE)
        model->file.method = model->signature;
    else if (model->signature && !model_choose_signature(&model->file.model, model->signature, error))
        return model_fail_in(model, error);
    model->is_compiled = file_is_compiled(&model->file);
    if (!model->is_compiled)
        return true;
    // Names of sections wait for the file's record, which may be what defines them.
    NpusimOptions npu_only = {.accelerator_config = options.accelerator_config,
                              .disabled_passes = options.disabled_passes,
                              .ignored_operators = options.ignored_operators};
    if (!options_resolve(&model->handle.arena, &npu_only, &resolved, error))
        return false;
    request.npu = options.accelerator_config ? resolved.target.npu : NULL;
    if (!image_load(&model->handle.arena, &model->file, &request, &model->compiled, error))
        return model_fail_in(model, error);
    model->cpu_operator_count = compiled_cpu_operators(&model->compiled);
    return set_up_target(model, options, error);
}

typedef struct {
    const char *path; // or NULL, for the bytes
    Bytes bytes;
    NpusimSettings settings;
} LoadRequest;

static bool load_copy(NpusimModel *model, Bytes bytes, Error *error) {
    uint8_t *copy = bytes.size < SIZE_MAX ? arena_try_alloc(&model->handle.arena, bytes.size + 1) : NULL;
    if (!copy)
        return FAIL(error, "there is not enough memory for %zu bytes", bytes.size);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return load_bytes(&model->handle.arena, (Bytes){copy, bytes.size}, &model->file, error);
}

static bool fill_loaded(void *handle, const void *context, Error *error) {
    NpusimModel *model = handle;
    const LoadRequest *request = context;
    model->path = keep_text(model, request->path);
    return (model->path ? load_file(&model->handle.arena, model->path, &model->file, error)
                        : load_copy(model, request->bytes, error)) &&
           set_up_loaded(model, &request->settings, error);
}

NpusimModel *npusim_load_with(const char *path, const NpusimSettings *settings, NpusimError *error) {
    LoadRequest request = {.path = path, .settings = settings_or_defaults(settings)};
    return handle_create(sizeof(NpusimModel), fill_loaded, &request, error);
}

NpusimModel *npusim_load_memory_with(const void *data, size_t size, const NpusimSettings *settings,
                                     NpusimError *error) {
    LoadRequest request = {.bytes = {data, size}, .settings = settings_or_defaults(settings)};
    return handle_create(sizeof(NpusimModel), fill_loaded, &request, error);
}

NpusimModel *npusim_load(const char *path, const NpusimOptions *options, NpusimError *error) {
    NpusimSettings settings = settings_around(options);
    return npusim_load_with(path, &settings, error);
}

NpusimModel *npusim_load_memory(const void *data, size_t size, const NpusimOptions *options, NpusimError *error) {
    NpusimSettings settings = settings_around(options);
    return npusim_load_memory_with(data, size, &settings, error);
}

// The result is read back from its bytes, so that what is simulated is what firmware would get.
static bool compile_into(NpusimModel *model, const NpusimModel *source, const CompileOptions *options, Error *error) {
    Arena *arena = &model->handle.arena;
    Compilation *compilation = NEW(arena, Compilation);
    ImageRequest request = {.npu = options->target.npu};
    if (!model_must_be_source(source, error))
        return false;
    model->options = *options;
    model->is_compiled = true;
    model->target = options->target;
    model->compilation = compilation;
    Findings *findings = NEW(arena, Findings);
    model->findings = findings;
    if (!compile(arena, &source->file.model, options, compilation, error) ||
        !load_bytes(arena, compilation->file, &model->file, error))
        return model_fail_in(model, error);
    model->file.model.entry = source->file.model.entry;
    return (image_from_model(arena, &model->file.model, &request, &model->compiled, error) &&
            check_compiled(arena, &model->compiled, &model->target.platform, findings, error)) ||
           model_fail_in(model, error);
}

typedef struct {
    const NpusimModel *source;
    const CompileOptions *resolved; // or NULL, for the settings
    NpusimSettings settings;
    bool *too_big; // or NULL
} CompileRequest;

static bool fill_compiled(void *handle, const void *context, Error *error) {
    NpusimModel *model = handle;
    const CompileRequest *request = context;
    const NpusimModel *source = request->source;
    CompileOptions resolved;
    model->path = keep_text(model, source->path);
    model->kernels = source->kernels;
    if (request->resolved)
        resolved = *request->resolved;
    else if (!kernels_choose(request->settings.options.kernels, &model->kernels, error) ||
             !options_resolve(&model->handle.arena, &request->settings.options, &resolved, error))
        return false;
    bool made = compile_into(model, source, &resolved, error);
    if (made)
        model_remember_source(model, &source->file.model);
    bool too_big = made ? !model_fits(model, error) : model->compilation && model->compilation->least_bytes;
    int64_t sram = resolved.target.platform.capacity.sram_bytes;
    // Raising the budget, as the compiler advises, is no use beyond what the chip has.
    bool over_chip = too_big && !made && sram && model->compilation->least_bytes > target_sram_limit(&resolved.target);
    if (over_chip)
        refuse_for_capacity(&resolved.target, "SRAM", model->compilation->least_bytes, sram, error);
    if (request->too_big)
        *request->too_big = too_big;
    return too_big && (made || over_chip) ? model_fail_in(model, error) : made;
}

NpusimModel *model_compile_within(const NpusimModel *source, const CompileOptions *options, bool *too_big,
                                  Error *error) {
    CompileRequest request = {.source = source, .resolved = options, .too_big = too_big};
    NpusimError failure;
    *too_big = false;
    NpusimModel *model = handle_create(sizeof *model, fill_compiled, &request, &failure);
    if (!model)
        (void)FROM_LIBRARY(error, &failure);
    return model;
}

NpusimModel *model_compile(const NpusimModel *source, const CompileOptions *options, Error *error) {
    bool too_big;
    return model_compile_within(source, options, &too_big, error);
}

ModelDetails model_details(const NpusimModel *model) {
    return (ModelDetails){.path = model->path,
                          .file = model->file.bytes,
                          .is_c_source = model->file.from_c_array,
                          .network = &model->file.model,
                          .compiled = model->is_compiled ? &model->compiled : NULL,
                          .target = model->is_compiled ? &model->target : NULL,
                          .timing_origin = model->timing_origin,
                          .record_fault = model->record_fault,
                          .compilation = model->compilation,
                          .findings = model->findings};
}

void model_set_platform(NpusimModel *model, const Platform *platform) {
    model->target.platform = *platform;
    model->timing_origin = TIMING_REQUESTED;
    model->findings = NULL;
}

NpusimModel *model_free_with(Arena *arena, NpusimModel *model) {
    return model ? arena_own(arena, model, handle_free) : NULL;
}

int64_t model_sram_bytes(const NpusimModel *model) {
    const Target *target = &model->target;
    return model->compiled.cache_bytes +
           (target->memories[target->arena_port].kind == MEMORY_SRAM
                ? model->compiled.arena_bytes + image_state_bytes(&model->compiled)
                : 0) +
           (target_has_constants_in_sram(target) ? (int64_t)model->file.bytes.size : 0);
}

NpusimModel *npusim_compile_with(const NpusimModel *source, const NpusimSettings *settings, NpusimError *error) {
    CompileRequest request = {.source = source, .settings = settings_or_defaults(settings)};
    return handle_create(sizeof(NpusimModel), fill_compiled, &request, error);
}

NpusimModel *npusim_compile(const NpusimModel *source, const NpusimOptions *options, NpusimError *error) {
    NpusimSettings settings = settings_around(options);
    return npusim_compile_with(source, &settings, error);
}

typedef struct {
    Handle handle;
    Bytes bytes;
} RawOutput;

static bool fill_raw_output(void *handle, const void *context, Error *error) {
    RawOutput *raw = handle;
    const NpusimModel *model = context;
    if (!model_must_be_compiled(model, error))
        return false;
    return ((model->compiled.format == FILE_TFLITE || FAIL(error, "raw output is made from a compiled .tflite")) &&
            raw_output_make(&raw->handle.arena, &model->compiled, &raw->bytes, error)) ||
           model_fail_in(model, error);
}

NpusimModel *npusim_raw_output(const NpusimModel *model, NpusimError *error) {
    RawOutput *raw = handle_create(sizeof *raw, fill_raw_output, model, error);
    NpusimModel *loaded = raw ? npusim_load_memory(raw->bytes.data, raw->bytes.size, NULL, error) : NULL;
    handle_free(raw);
    return loaded;
}
