#include "tests/bench/library_jobs.h"

#include "common/base/file.h"
#include "compiler/api/details.h"

static NpusimOptions options_of(const Workload *workload) {
    return (NpusimOptions){.accelerator_config = workload->npu, .threads = 1};
}

static NpusimModel *load(const Workload *workload) {
    return model_free_with(workload->arena, npusim_load(workload->path, NULL, NULL));
}

static NpusimModel *compiled(const Workload *workload, NpusimModel *model) {
    NpusimOptions options = options_of(workload);
    return !model || npusim_model_info(model).compiled
               ? model
               : model_free_with(workload->arena, npusim_compile(model, &options, NULL));
}

static NpusimSettings *settings_of(const Workload *workload) {
    NpusimOptions options = options_of(workload);
    return npusim_settings_create(&options, NULL);
}

static bool run_and_free(NpusimSimulation *simulation, int inferences) {
    bool ran = simulation != NULL;
    for (int i = 0; ran && i < inferences; i++)
        ran = npusim_run(simulation, NULL);
    npusim_simulation_free(simulation);
    return ran;
}

bool job_compile(const Workload *workload) {
    return compiled(workload, load(workload)) != NULL;
}

bool job_reference(const Workload *workload) {
    const NpusimModel *model = load(workload);
    return model && run_and_free(npusim_reference(model, NULL), 1);
}

bool job_run_once(const Workload *workload) {
    NpusimModel *loaded = load(workload), *model = compiled(workload, loaded);
    return model && run_and_free(npusim_simulate(model, NPUSIM_FULL, NULL), 1) &&
           (model == loaded || run_and_free(npusim_reference(loaded, NULL), 1));
}

bool job_run_each(const Workload *workload) {
    const NpusimModel *model = compiled(workload, load(workload));
    return model && run_and_free(npusim_simulate(model, NPUSIM_FULL, NULL), workload->count);
}

// Given the source, a profile compiles again to weigh its advice.
bool job_profile(const Workload *workload) {
    NpusimModel *loaded = load(workload), *model = compiled(workload, loaded);
    NpusimSettings *settings = settings_of(workload);
    NpusimReport *report = model ? npusim_profile(model, model == loaded ? NULL : loaded, settings, NULL) : NULL;
    npusim_settings_free(settings);
    return report_free_with(workload->arena, report) != NULL;
}

bool job_prove(const Workload *workload) {
    NpusimModel *source = load(workload), *model = compiled(workload, source);
    NpusimSettings *settings = settings_of(workload);
    const NpusimReport *report =
        model ? report_free_with(workload->arena, npusim_verify(source, model, settings, NULL, 0, NULL)) : NULL;
    npusim_settings_free(settings);
    return report && npusim_report_passed(report);
}

enum { GUEST_BYTES = 128 << 20 };

static bool access_guest(void *guest, uint64_t address, void *data, size_t size, bool write) {
    if (address < JOB_ADDRESS || address + size > JOB_ADDRESS + (uint64_t)GUEST_BYTES)
        return false;
    uint8_t *place = (uint8_t *)guest + (address - JOB_ADDRESS);
    memcpy(write ? place : data, write ? data : place, size);
    return true;
}

bool job_device(const Workload *workload) {
    enum { STATUS = 0x04, END_REACHED = 1 << 5 };
    const NpusimModel *model = load(workload);
    Bytes file;
    Error error;
    if (!model || !file_read(workload->arena, arena_printf(workload->arena, "%s.job", workload->stem), &file, &error))
        return false;
    const Stream *stream = model_details(model).compiled->streams.items;
    const FirmwareJob *job = memcpy(arena_alloc(workload->arena, GUEST_BYTES), file.data, file.size);
    uint32_t bytes = (uint32_t)stream->word_count * 4, commands = job->payload_address + job->payload_bytes - bytes;
    // The ports' limits, the stream, which ports to use, the regions, and the start.
    const uint32_t writes[][2] = {{0x40, 15 << 24 | 31 << 16},
                                  {0x48, 15 << 24 | 31 << 16},
                                  {0x4C, 15 << 24 | 31 << 16},
                                  {0x10, commands},
                                  {0x20, bytes},
                                  {0x1C, 2},
                                  {0x3C, 3},
                                  {0x80, job->constants_address},
                                  {0x88, ARENA_ADDRESS},
                                  {0x90, ARENA_ADDRESS},
                                  {0x08, 3}};
    NpusimSettings *settings = settings_of(workload);
    NpusimDevice *device = npusim_device_create(settings, access_guest, (void *)job, NULL);
    bool ran = device != NULL;
    for (int i = 0; ran && i < workload->count * COUNT_OF(writes); i++)
        ran = npusim_device_write(device, writes[i % COUNT_OF(writes)][0], writes[i % COUNT_OF(writes)][1], NULL);
    ran = ran && npusim_device_starts(device) == workload->count && npusim_device_read(device, STATUS) & END_REACHED;
    npusim_device_free(device);
    npusim_settings_free(settings);
    return ran;
}
