#include "viz/sweep/results.h"

#include "common/base/integers.h"
#include "common/base/parallel.h"
#include "common/formats/json.h"
#include "common/ref/tflite/micro_runtime.h"
#include "viz/report/progress.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

enum { RESULT_VERSION = 4 };

static const struct {
    const char *key;
    size_t offset;
} figures[] = {
    {"cycles", offsetof(PointResult, cycles)},
    {"macs", offsetof(PointResult, macs)},
    {"sram_bytes", offsetof(PointResult, sram_bytes)},
    {"arena_bytes", offsetof(PointResult, arena_bytes)},
    {"flash_bytes", offsetof(PointResult, flash_bytes)},
    {"cpu_operators", offsetof(PointResult, cpu_operators)},
    {"npu_operators", offsetof(PointResult, npu_operators)},
    {"cpu_sram_bytes", offsetof(PointResult, cpu_sram_bytes)},
    {"cpu_instructions", offsetof(PointResult, cpu_instructions)},
    {"cpu_left_out", offsetof(PointResult, cpu_left_out)},
    {"picojoules", offsetof(PointResult, picojoules)},
};

static int64_t *figure(PointResult *result, int index) {
    return (int64_t *)((char *)result + figures[index].offset);
}

static const char *result_path(Arena *arena, const Sweep *sweep, const Point *point) {
    return path_join(arena, sweep->arguments->output_dir, arena_printf(arena, "%016" PRIx64 ".json", point->key));
}

// Whoever changes the compiler must not be shown the results from before.
static const char *build_stamp(Arena *arena) {
    struct stat self = {0};
    stat("/proc/self/exe", &self);
    return arena_printf(arena, "%jd-%jd", (intmax_t)self.st_size, (intmax_t)self.st_mtime);
}

static bool read_result(Arena *arena, const cJSON *saved, bool any_build, PointResult *result, Error *error) {
    const char *build = "", *status = "";
    if (!json_check_version(saved, RESULT_VERSION, error) ||
        !json_string(arena, json_get(saved, "build"), &build, error) ||
        !json_string(arena, json_get(saved, "status"), &status, error) ||
        !json_string(arena, json_get(saved, "message"), &result->message, error))
        return false;
    for (PointStatus known = POINT_OK; known < POINT_STATUS_COUNT; known++)
        if (strcmp(status, point_status_name(known)) == 0)
            result->status = known;
    for (int i = 0; i < COUNT_OF(figures); i++) {
        const cJSON *item = json_get(saved, figures[i].key);
        if (!item || !json_integer(item, 0, INT64_C(1) << 53, figure(result, i), error))
            return false;
    }
    return any_build || strcmp(build, build_stamp(arena)) == 0;
}

// A file that is missing or damaged only means that the point is still to do.
void point_recall(Arena *arena, const Sweep *sweep, Point *point, bool any_build) {
    Bytes file;
    Error unusable;
    PointResult result = {0};
    if (!file_read(arena, result_path(arena, sweep, point), &file, &unusable))
        return;
    cJSON *saved = json_parse(file, &unusable);
    if (saved && read_result(arena, saved, any_build, &result, &unusable))
        point->result = result;
    cJSON_Delete(saved);
}

static bool save_result(Arena *arena, const Sweep *sweep, Point *point, Error *error) {
    OutputFile output;
    if (!save_start(sweep->arguments, result_path(arena, sweep, point), &output, error))
        return false;
    cJSON *saved = cJSON_CreateObject();
    json_add_integer(saved, "version", RESULT_VERSION);
    json_add_text(saved, "build", build_stamp(arena));
    json_add_text(saved, "status", point_status_name(point->result.status));
    json_add_text(saved, "message", point->result.message);
    for (int i = 0; i < COUNT_OF(figures); i++)
        json_add_integer(saved, figures[i].key, *figure(&point->result, i));
    json_write(output.stream, saved, true);
    cJSON_Delete(saved);
    return save_finish(&output, error);
}

static int64_t cpu_sram_bytes(const NpusimModel *model) {
    const Target *target = model_details(model).target;
    if (!npusim_model_info(model).cpu_operators || target->memories[target->arena_port].kind != MEMORY_SRAM)
        return 0;
    RuntimeArena arena = runtime_arena(model_details(model).compiled->model);
    return arena.unplanned + arena.scratch;
}

static PointResult simulate(Arena *arena, const NpusimModel *model) {
    NpusimError failure;
    NpusimSimulation *simulation = npusim_simulate(model, NPUSIM_TIMING_ONLY, &failure);
    const char *fault = simulation && npusim_run(simulation, &failure) ? npusim_hazard(simulation, 0) : failure.message;
    NpusimModelInfo info = npusim_model_info(model);
    PointResult result = {.status = POINT_FAILED};
    if (fault)
        result.message = arena_printf(arena, "%s", fault);
    else
        result = (PointResult){.status = POINT_OK,
                               .cycles = npusim_counter(simulation, "cycles"),
                               .macs = simulation_latest_result(simulation)->counters.macs,
                               .sram_bytes = model_sram_bytes(model),
                               .arena_bytes = info.arena_bytes,
                               .flash_bytes = (int64_t)info.file_size,
                               .cpu_operators = info.cpu_operators,
                               .npu_operators = compiled_npu_operators(model_details(model).compiled),
                               .cpu_sram_bytes = cpu_sram_bytes(model),
                               .cpu_instructions = model_cpu_estimate(model).instructions,
                               .cpu_left_out = model_cpu_estimate(model).left_out};
    const Target *target = model_details(model).target;
    if (!fault && target->platform.energy.given)
        result.picojoules =
            llround(fmin(target_joules(target, &simulation_latest_result(simulation)->counters) * 1e12, 0x1p53));
    npusim_simulation_free(simulation);
    return result;
}

// Compiles again within what the file leaves of the budget. A tighter schedule has more commands, so that can take a
// few rounds. Returns the last model that compiled, and frees the others.
static NpusimModel *make_room_for_file(const NpusimModel *source, const Point *point, NpusimModel *model) {
    enum { MOST_ROUNDS = 4 };
    int64_t limit = point->options.target.arena_cache_size;
    CompileOptions options = point->options;
    for (int round = 0; round < MOST_ROUNDS && model_sram_bytes(model) > limit; round++) {
        Error unmet;
        options.target.arena_cache_size = limit - (int64_t)model_details(model).file.size;
        NpusimModel *tighter = options.target.arena_cache_size > 0 ? model_compile(source, &options, &unmet) : NULL;
        if (!tighter)
            break;
        npusim_model_free(model);
        model = tighter;
    }
    return model;
}

void point_compute(Arena *arena, const Sweep *sweep, Point *point) {
    Error error;
    const NpusimModel *source = sweep->models[point->model];
    bool too_big;
    NpusimModel *model = model_compile_within(source, &point->options, &too_big, &error);
    if (model && point->shares_budget)
        model = make_room_for_file(source, point, model);
    if (model)
        point->result = simulate(arena, model);
    else
        point->result = (PointResult){.status = too_big ? POINT_TOO_BIG : POINT_FAILED,
                                      .message = arena_printf(arena, "%s", error.message)};
    npusim_model_free(model);
}

typedef struct {
    const Sweep *sweep;
    LIST(Point *) pending;
    Arena *arenas; // one for each worker
    Progress progress;
    atomic_bool stopped;
    Error *error;
} Work;

static void compute_point(void *context, int index, int worker) {
    Work *work = context;
    Point *point = work->pending.items[index];
    Arena *arena = &work->arenas[worker];
    Error error;
    if (work->stopped)
        return;
    point_compute(arena, work->sweep, point);
    if (!save_result(arena, work->sweep, point, &error) && !atomic_exchange(&work->stopped, true))
        *work->error = error;
    progress_advance(&work->progress);
}

bool points_compute(Arena *arena, const Sweep *sweep, Point *points, int count, Error *error) {
    int workers = parallel_workers(sweep->arguments->options.threads);
    Work work = {.sweep = sweep, .arenas = NEW_ARRAY(arena, Arena, workers), .error = error};
    for (Point *point = points; point < points + count; point++)
        if (point->result.status == POINT_PENDING)
            PUSH(arena, &work.pending, point);
    FOR_EACH (point, &work.pending)
        (*point)->options.threads = (int)max64(1, workers / work.pending.count);
    work.progress = progress_start("sweep", work.pending.count);
    parallel_for(workers, work.pending.count, compute_point, &work);
    progress_clear(&work.progress);
    for (int i = 0; i < workers; i++)
        arena_adopt(arena, &work.arenas[i]);
    return !work.stopped;
}
