// The report handle: its forms as text, and the reports that need no work of their own.
#include "common/base/memory_stream.h"
#include "common/base/text.h"
#include "compiler/api/handles.h"
#include "compiler/profile/page.h"
#include "compiler/profile/trace.h"

#include <string.h>

cJSON *report_start(NpusimReport *report, const char *command, const char *path) {
    report->json = json_owned(&report->handle.arena, cJSON_CreateObject());
    report_add_heading(report->json, command, path);
    return report->json;
}

void npusim_report_free(NpusimReport *report) {
    handle_free(report);
}

NpusimReport *report_free_with(Arena *arena, NpusimReport *report) {
    return report ? arena_own(arena, report, handle_free) : NULL;
}

bool npusim_report_passed(const NpusimReport *report) {
    return !report->failed;
}

const ReportDetails *report_details(const NpusimReport *report) {
    return &report->details;
}

// The page is for other people, who need not learn the sender's folders.
static void write_page(FILE *stream, const NpusimReport *report) {
    Arena arena = {0};
    cJSON *json = json_owned(&arena, cJSON_Duplicate(report->json, true));
    static const char *const paths[] = {"file", "compiled"};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        char *path = cJSON_GetStringValue(cJSON_GetObjectItem(json, paths[i]));
        if (path)
            memmove(path, basename(path), strlen(basename(path)) + 1);
    }
    if (!cJSON_HasObjectItem(json, "file"))
        json_add_text(json, "file", "model");
    page_write(stream, report->details.profile, json);
    arena_free(&arena);
}

typedef struct {
    NpusimReport *report;
    const char *format;
    FILE *stream;
    const char *text;
} Rendering;

static bool render(void *context, Error *error) {
    enum { AS_JSON, AS_CSV, AS_HTML, AS_TRACE };
    static const char *const formats[] = {"json", "csv", "html", "trace"};
    const Rendering *rendering = context;
    const ReportDetails *details = &rendering->report->details;
    switch (text_index(rendering->format, formats, details->profile ? COUNT_OF(formats) : 1)) {
    case AS_JSON:
        json_write(rendering->stream, rendering->report->json, true);
        return true;
    case AS_CSV:
        table_write_csv(rendering->stream, &details->table);
        return true;
    case AS_HTML:
        write_page(rendering->stream, rendering->report);
        return true;
    case AS_TRACE:
        trace_write(rendering->stream, details->profile);
        return true;
    default:
        return FAIL(error, "this report has no form '%s'; all have json, and a profile has csv, html and trace",
                    rendering->format);
    }
}

bool report_write(NpusimReport *report, const char *format, FILE *stream, Error *error) {
    return heap_run(report->handle.heap, render, &(Rendering){report, format, stream, NULL}, error);
}

static bool render_in_memory(void *context, Error *error) {
    Rendering *rendering = context;
    MemoryStream *memory = memory_stream_open();
    rendering->stream = memory->file;
    bool rendered = render(rendering, error);
    rendering->text = (const char *)memory_stream_close(&rendering->report->handle.arena, memory).data;
    return rendered;
}

const char *npusim_report_text(NpusimReport *report, const char *format, NpusimError *error) {
    Rendering rendering = {report, format, NULL, NULL};
    return handle_run(&report->handle, render_in_memory, &rendering, error) ? rendering.text : NULL;
}

static bool fill_description(void *handle, const void *request, Error *error) {
    (void)error;
    const NpusimModel *model = request;
    cJSON *json = report_start(handle, "describe", model->path);
    report_add_model(json, model);
    report_add_runtime(json, model);
    report_add_tensors(json, model, true);
    return true;
}

NpusimReport *npusim_describe(const NpusimModel *model, NpusimError *error) {
    return handle_create(sizeof(NpusimReport), fill_description, model, error);
}

static bool fill_tensor_description(void *handle, const void *request, Error *error) {
    (void)error;
    const NpusimModel *model = request;
    const Graph *graph = model_graph(model);
    cJSON *json = report_start(handle, "tensors", model->path), *tensors = json_add_array(json, "tensors");
    FOR_EACH (tensor, &graph->tensors)
        json_add_bool(json_append_tensor(tensors, tensor), "constant", tensor->data && !tensor->is_variable);
    cJSON *inputs = json_add_array(json, "inputs"), *outputs = json_add_array(json, "outputs");
    FOR_EACH (index, &graph->inputs)
        json_add_integer(inputs, NULL, *index);
    FOR_EACH (index, &graph->outputs)
        json_add_integer(outputs, NULL, *index);
    json_add_integer(json, "subgraphs", model->file.model.graphs.count);
    return true;
}

NpusimReport *npusim_describe_tensors(const NpusimModel *model, NpusimError *error) {
    return handle_create(sizeof(NpusimReport), fill_tensor_description, model, error);
}

static bool fill_run_report(void *handle, const void *request, Error *error) {
    NpusimReport *report = handle;
    const NpusimSimulation *simulation = request;
    if (!simulation->has_result)
        return FAIL(error, "there is no inference to report on; call npusim_run first");
    cJSON *json = report_start(report, simulation->reference ? "ref" : "run", simulation->model->path);
    report_add_run(json, simulation->model, simulation, 1, NULL);
    if (simulation->model->is_compiled)
        report_add_cpu_estimate(json, simulation->model, &simulation_latest_result(simulation)->counters);
    report->failed = simulation_latest_result(simulation)->findings.hazards.count > 0 ||
                     (simulation->model->is_compiled && !model_fits(simulation->model, error));
    return true;
}

NpusimReport *npusim_run_report(const NpusimSimulation *simulation, NpusimError *error) {
    return handle_create(sizeof(NpusimReport), fill_run_report, simulation, error);
}

static bool fill_fuzz_report(void *handle, const void *request, Error *error) {
    NpusimReport *report = handle;
    const NpusimSettings *settings = request;
    FuzzResult *result = &report->details.fuzz;
    FuzzOptions options = {
        .shrink = !settings->no_shrink, .tosa = settings->tosa, .accelerator = settings->options.accelerator_config};
    if (!fuzz_case(&report->handle.arena, (uint64_t)settings->seed, &options, result, error))
        return false;
    cJSON *json = report_start(report, "fuzz", NULL);
    json_add_integer(json, "seed", settings->seed);
    json_add_integer(json, "operators", result->operators);
    json_add_integer(json, "cpu_operators", result->cpu_operators);
    json_add_text(json, "fault", result->fault);
    if (result->fault) {
        json_add_text(json, "network_text", settings->tosa ? NULL : (const char *)result->network.data);
        json_add_text(json, "options", result->options);
    }
    report->failed = result->fault != NULL;
    return true;
}

NpusimReport *npusim_fuzz(const NpusimSettings *settings, NpusimError *error) {
    NpusimSettings request = settings_or_defaults(settings);
    return handle_create(sizeof(NpusimReport), fill_fuzz_report, &request, error);
}

NpusimReport *report_fuzz_case(uint64_t seed, bool shrink, bool tosa, const char *npu, NpusimError *error) {
    return npusim_fuzz(
        &(NpusimSettings){.seed = (int64_t)seed, .no_shrink = !shrink, .tosa = tosa, .options.accelerator_config = npu},
        error);
}
