// Command streams on the caller's own memory.
#include "compiler/api/handles.h"
#include "sim/stream_runner.h"

#include <limits.h>

struct NpusimRunner {
    Handle handle;
    Target target;
    StreamRunner *runner;
    Region regions[REGION_COUNT];
    bool has_result;
};

typedef struct {
    NpusimSettings settings;
    NpusimMode mode;
} RunnerRequest;

static bool fill_runner(void *handle, const void *context, Error *error) {
    NpusimRunner *runner = handle;
    const RunnerRequest *request = context;
    CompileOptions resolved;
    StreamRunnerOptions options = {.platform = &runner->target.platform,
                                   .skip_values = request->mode == NPUSIM_TIMING_ONLY,
                                   .skip_timing = request->mode == NPUSIM_NO_TIMING};
    if (!kernels_choose(request->settings.options.kernels, &options.kernels, error) ||
        !options_resolve(&runner->handle.arena, &request->settings.options, &resolved, error))
        return false;
    runner->target = resolved.target;
    runner->runner = stream_runner_create(runner->target.npu, &options, error);
    return runner->runner != NULL;
}

NpusimRunner *npusim_runner_create(const NpusimSettings *settings, NpusimMode mode, NpusimError *error) {
    RunnerRequest request = {settings_or_defaults(settings), mode};
    return handle_create(sizeof(NpusimRunner), fill_runner, &request, error);
}

void npusim_runner_free(NpusimRunner *runner) {
    if (runner && !heap_is_exhausted(runner->handle.heap))
        stream_runner_destroy(runner->runner);
    handle_free(runner);
}

bool npusim_runner_map(NpusimRunner *runner, int region, void *data, size_t size, bool read_only, NpusimError *error) {
    if (!within(region, REGION_COUNT))
        return hand_over(&(Error){ERROR_REQUEST, "regions go from 0 to 7"}, error);
    runner->regions[region] = (Region){data, size, read_only};
    return true;
}

typedef struct {
    NpusimRunner *runner;
    const uint32_t *words;
    size_t count;
} StreamRequest;

static bool run_words(void *context, Error *error) {
    const StreamRequest *request = context;
    NpusimRunner *runner = request->runner;
    runner->has_result = request->count <= INT_MAX;
    if (!runner->has_result)
        return FAIL(error, "%zu words are more than a command stream can have", request->count);
    return stream_runner_run(runner->runner, request->words, (int)request->count, runner->regions, error);
}

bool npusim_runner_run(NpusimRunner *runner, const uint32_t *words, size_t count, NpusimError *error) {
    return handle_run(&runner->handle, run_words, &(StreamRequest){runner, words, count}, error);
}

cJSON *report_stream_run(NpusimReport *report, const Target *target, const StreamRun *run) {
    cJSON *json = report_start(report, "run", NULL);
    json_add_text(json, "npu", target->npu->name);
    json_add_text(json, "platform", target->platform.name);
    json_add_text(json, "platform_checked", platform_checked_against(&target->platform));
    json_add_real(json, "clock_mhz", target->platform.clock_mhz);
    report_add_timing(json, target, &run->counters);
    report_add_findings(json, &(Stream){.operations = run->operations}, &run->findings);
    report->failed = run->findings.hazards.count > 0;
    return json;
}

static bool fill_stream_report(void *handle, const void *context, Error *error) {
    NpusimReport *report = handle;
    const NpusimRunner *runner = context;
    if (!runner->has_result || heap_is_exhausted(runner->handle.heap))
        return FAIL(error, "there is no run to report on; call npusim_runner_run first");
    report_stream_run(report, &runner->target, stream_runner_result(runner->runner));
    return true;
}

NpusimReport *npusim_runner_report(const NpusimRunner *runner, NpusimError *error) {
    return handle_create(sizeof(NpusimReport), fill_stream_report, runner, error);
}
