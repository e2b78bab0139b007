#include "sim/stream_runner.h"

#include "common/base/integers.h"
#include "common/isa/decoder.h"
#include "common/isa/dependency.h"
#include "sim/check/checker.h"
#include "sim/stream_path.h"
#include "sim/timing/timing.h"

struct StreamRunner {
    Arena arena;     // holds the runner itself
    Arena run_arena; // holds the latest run's result
    const NpuConfig *npu;
    StreamRunnerOptions options;
    Platform platform;
    Timing *timing;
    Datapath *datapath; // NULL with skip_values
    StreamRun result;
};

StreamRunner *stream_runner_create(const NpuConfig *npu, const StreamRunnerOptions *given, Error *error) {
    StreamRunnerOptions options = given ? *given : (StreamRunnerOptions){0};
    if (!options.skip_values && !kernels_available(options.kernels)) {
        error_set(error, ERROR_REQUEST, "this processor cannot run the %s kernels", kernels_name(options.kernels));
        return NULL;
    }
    Arena arena = {0};
    StreamRunner *runner = NEW(&arena, StreamRunner);
    *runner = (StreamRunner){.arena = arena, .npu = npu, .options = options};
    runner->platform = options.platform ? *options.platform : platform_default(npu);
    runner->options.platform = &runner->platform;
    runner->options.work_limit = options.work_limit > 0 ? options.work_limit : MAX_STREAM_WORK;
    runner->timing = NEW(&runner->arena, Timing);
    runner->datapath = options.skip_values ? NULL : datapath_create(npu, options.kernels);
    return runner;
}

void stream_runner_destroy(StreamRunner *runner) {
    if (!runner)
        return;
    if (runner->datapath)
        datapath_destroy(runner->datapath);
    arena_free(&runner->run_arena);
    Arena arena = runner->arena;
    arena_free(&arena);
}

const StreamRunnerOptions *stream_runner_options(const StreamRunner *runner) {
    return &runner->options;
}

const StreamRun *stream_runner_result(const StreamRunner *runner) {
    return &runner->result;
}

TimingCounters stream_runner_time(StreamRunner *runner, const OperationList *operations, TimelineSink sink) {
    TimingCounters counters = {0};
    if (!runner->options.skip_timing) {
        Timing *timing = runner->timing;
        timing_start(timing, runner->npu, &runner->platform, operations->items, operations->count);
        timing->records = sink.records;
        timing->observer = sink.observer;
        timing->observer_context = sink.context;
        timing_run(timing, TIMING_FOREVER);
        counters = timing_counters(timing);
    }
    counters.macs = total_macs(operations);
    return counters;
}

int stream_runner_compute(StreamRunner *runner, const Reporter *reporter, int first, int end, KeptPlan *plans,
                          Memory *memory, Error *error) {
    for (int i = first; i < end; i++) {
        const Operation *operation = &reporter->stream->operations.items[i];
        bool overflowed = false;
        if (!(plans ? datapath_run_kept(runner->datapath, operation, &plans[i], memory, &overflowed, error)
                    : datapath_run(runner->datapath, operation, memory, &overflowed, error))) {
            if (error->kind == ERROR_CHECK) {
                report(reporter, HAZARD, about(FINDING_ILLEGAL, i), "%s", error->message);
                (void)FAIL_IN(error, "%s", label_of(reporter, i));
            }
            return i;
        }
        if (overflowed && !runner->options.skip_checks)
            report(reporter, WARNING, about(FINDING_UNSPECIFIED, i),
                   "a sum overflows the accumulator on this input, and what the hardware then does is not known; split "
                   "the sum or use wider accumulators");
    }
    return end;
}

static void measure_regions(const NpuConfig *npu, const OperationList *operations, int64_t sizes[REGION_COUNT]) {
    for (int region = 0; region < REGION_COUNT; region++)
        sizes[region] = 0;
    Footprint touched;
    FOR_EACH (operation, operations)
        FOR_EACH_BIT (access, accesses_of(operation))
            if (access_footprint(npu, operation, access, &touched) && touched.region < REGION_COUNT)
                sizes[touched.region] = max64(sizes[touched.region], touched.bounds.end);
}

bool stream_region_sizes(const NpuConfig *npu, const uint32_t *words, int word_count, int64_t sizes[REGION_COUNT],
                         Error *error) {
    Arena scratch = {0};
    OperationList operations = {0};
    bool decoded = decode_stream(&scratch, npu, words, word_count, &operations, error);
    measure_regions(npu, &operations, sizes);
    arena_free(&scratch);
    return decoded;
}

// The caller's regions, each with a size.
static void size_regions(const StreamRunner *runner, const Stream *stream, const Region *given, Region *sized) {
    int64_t reached[REGION_COUNT];
    measure_regions(runner->npu, &stream->operations, reached);
    for (int i = 0; i < REGION_COUNT; i++) {
        sized[i] = given[i].data || runner->options.skip_values ? given[i] : (Region){0};
        if (sized[i].size == REGION_SIZE_UNKNOWN)
            sized[i].size = (size_t)reached[i];
    }
}

// Of the regions that have bytes and no store yet, the one at the lowest address, or -1.
static int lowest_unmapped(const Stream *stream, const Region *regions) {
    int lowest = -1;
    for (int i = 0; i < REGION_COUNT; i++)
        if (regions[i].size > 0 && stream->regions[i].store == NO_STORE &&
            (lowest < 0 || (uintptr_t)regions[i].data < (uintptr_t)regions[lowest].data))
            lowest = i;
    return lowest;
}

// Regions that overlap share a store, so that the checker sees their accesses meet.
static StoreList map_stores(Arena *arena, Stream *stream, const Region *regions) {
    static const uint8_t written; // the checker asks only whether a store has contents
    StoreList stores = {0};
    uintptr_t start = 0, end = 0; // of the last store
    for (int i; (i = lowest_unmapped(stream, regions)) >= 0;) {
        uintptr_t address = (uintptr_t)regions[i].data;
        if (!address || !start || address >= end) {
            PUSH(arena, &stores, (Store){region_store_name(arena, i), .contents = &written, .read_only = true});
            start = address;
        }
        Place place = {stores.count - 1, (int64_t)(address - start), (int64_t)regions[i].size};
        Store *store = &stores.items[place.store];
        store->size = max64(store->size, place.offset + place.size);
        store->read_only &= regions[i].read_only;
        end = start + (uintptr_t)store->size;
        stream->regions[i] = place;
    }
    return stores;
}

static bool compute_all(StreamRunner *runner, const Reporter *reporter, Memory *memory, Error *error) {
    int count = reporter->stream->operations.count;
    runner->result.completed = stream_runner_compute(runner, reporter, 0, count, NULL, memory, error);
    return runner->result.completed == count;
}

// Leaves the reporter looking at what was executed.
static bool follow_branches(StreamRunner *runner, Reporter *reporter, Memory *memory, Error *error) {
    if (runner->options.skip_values)
        return FAIL(error, "the stream branches, so it cannot be timed or checked without its values");
    StreamPath *path = NEW(&runner->run_arena, StreamPath);
    path_start(path, &runner->run_arena, runner->npu, reporter->stream);
    bool has_run = true;
    while (has_run && !path->has_ended)
        runner->result.completed += has_run = path_step(path, runner, reporter, memory, error);
    runner->result.operations = path->executed.operations;
    reporter->stream = &path->executed;
    return has_run;
}

bool stream_runner_run(StreamRunner *runner, const uint32_t *words, int word_count, const Region regions[REGION_COUNT],
                       Error *error) {
    const StreamRunnerOptions *options = &runner->options;
    Arena *arena = &runner->run_arena;
    StreamRun *result = &runner->result;
    arena_free(arena);
    *result = (StreamRun){0};

    Stream stream = unmapped_stream(0);
    stream.words = words;
    stream.word_count = word_count;
    if (!stream_read_words(arena, runner->npu, &stream, error))
        return false;
    result->operations = stream.operations;
    Memory *memory = NEW(arena, Memory);
    size_regions(runner, &stream, regions, memory->regions);
    StoreList stores = map_stores(arena, &stream, memory->regions);
    Reporter reporter = {arena, &result->findings, runner->npu, &stream, .stores = &stores};

    // Values come first: where they decide which operations are executed, timing and checks take those.
    double work = 0;
    if (!guard_stream(&reporter, options->work_limit, &work, error))
        return false;
    if (stream.has_branches ? !follow_branches(runner, &reporter, memory, error)
                            : !options->skip_values && !compute_all(runner, &reporter, memory, error))
        return false;
    if (options->record_operations && !options->skip_timing)
        result->records = NEW_ARRAY(arena, OperationTiming, result->operations.count);
    result->counters = stream_runner_time(runner, &result->operations, (TimelineSink){.records = result->records});
    if (options->skip_checks)
        return true;
    stream_resolve_aliases(arena, &stream);
    return check_lone_stream(&reporter, &runner->platform, error);
}
