// npusim_profile, and its report.
#include "compiler/api/recompile.h"
#include "compiler/verify/attribution.h"
#include "sim/timing/timing.h"

typedef struct {
    const NpusimModel *model, *source;
    NpusimSettings settings;
} ProfileRequest;

static void add_profile(Arena *arena, cJSON *json, const NpusimModel *model, const Profile *profile) {
    report_add_model(json, model);
    report_add_timing(json, &model->target, &profile->counters);
    report_add_cpu_estimate(json, model, &profile->counters);
    PmuCounter counters[PMU_COUNTER_COUNT];
    timing_model(model->compiled.npu)->pmu_counters(&profile->counters, counters);
    cJSON *pmu = json_add_object(json, "pmu");
    for (int i = 0; i < PMU_COUNTER_COUNT; i++)
        json_add_integer(pmu, counters[i].event, counters[i].value);
    report_add_findings(json, model->compiled.streams.items, &profile->findings);
    StringList verdict = profile_verdict(arena, profile);
    cJSON *lines = json_add_array(json, "verdict");
    FOR_EACH (line, &verdict)
        json_add_text(lines, NULL, *line);

    Table bounds = profile_bounds_table(arena, profile), table = profile_table(arena, profile);
    json_add_table(json, "bounds", &bounds);
    profile_add_total(&table, profile);
    cJSON *operators = json_add_table(json, "operators", &table);
    json_add(json, "total", cJSON_DetachItemFromArray(operators, table_rows(&table) - 1));
}

// The image to profile: the model's own, or that with a source map worked out for it.
static const Image *image_by_source(Arena *arena, const ProfileRequest *request, Error *error) {
    const NpusimModel *model = request->model, *source = request->source;
    if (!source || model->compilation)
        return &model->compiled;
    Image *attributed = NEW(arena, Image);
    if (attribute_if_exact(arena, &source->file.model, &model->compiled, attributed, error))
        return attributed;
    error_prefix(error, "%s cannot be matched to %s", model->path ? model->path : "the compiled model",
                 source->path ? source->path : "the source");
    return NULL;
}

static void add_comparisons(NpusimReport *report, const ProfileRequest *request) {
    Arena *arena = &report->handle.arena;
    Baseline baseline = {request->source, request->model, report->details.profile->total.cycles, &request->settings};
    if (request->settings.each_pass) {
        report->details.table = recompile_without_each_pass(arena, &baseline);
        json_add_table(report->json, "passes", &report->details.table);
    }
    if (request->settings.sram_curve) {
        Table curve = recompile_for_sram_curve(arena, &baseline);
        json_add_table(report->json, "sram_curve", &curve);
    }
}

static void add_advice(Arena *arena, const ProfileRequest *request, Profile *profile) {
    Baseline baseline = {request->source, request->model, profile->total.cycles, &request->settings};
    // The cycles of branches and loops depend on values, so two compilations cannot be compared by their streams.
    if (!request->source || !request->model->compilation || compiled_calls_streams(profile->compiled) ||
        baseline.cycles == 0)
        return;
    recompile_for_larger_npu(arena, &baseline, profile);
    if (profile_waits_for_external_memory(profile))
        profile->sram_advice = recompile_with_more_sram(arena, &baseline);
}

static bool fill_profile(void *handle, const void *context, Error *error) {
    NpusimReport *report = handle;
    Arena *arena = &report->handle.arena;
    const ProfileRequest *request = context;
    const NpusimModel *model = request->model, *source = request->source;
    if (!model_must_be_compiled(model, error) || (source && !model_must_be_source(source, error)))
        return false;
    if ((request->settings.each_pass || request->settings.sram_curve) && !(source && model->compilation))
        return FAIL(error, "each-pass and sram-curve compile again, so they need the source and what npusim_compile "
                           "made of it");
    const Image *image = image_by_source(arena, request, error);
    if (!image)
        return false;
    Profile *profile = profile_create(arena, image, &model->target.platform, error);
    report->details.profile = profile;
    if (!profile)
        return model_fail_in(model, error);
    add_advice(arena, request, profile);
    report->failed = profile->findings.hazards.count > 0 || !model_fits(model, error);
    report->details.table = profile_table(arena, profile);

    cJSON *json = report_start(report, "profile", (source ? source : model)->path);
    if (image != &model->compiled)
        json_add_text(json, "compiled", model->path);
    add_profile(arena, json, model, profile);
    add_comparisons(report, request);
    return true;
}

NpusimReport *npusim_profile(const NpusimModel *model, const NpusimModel *source, const NpusimSettings *settings,
                             NpusimError *error) {
    ProfileRequest request = {model, source, settings_or_defaults(settings)};
    return handle_create(sizeof(NpusimReport), fill_profile, &request, error);
}
