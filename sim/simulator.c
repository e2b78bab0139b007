#include "sim/simulator.h"

#include "sim/check/calls.h"
#include "sim/simulator_state.h"

enum { MAX_JUMPS_BACK = 1 << 20 }; // in one inference

static void forward_event(void *context, const TimingEvent *event) {
    Simulator *simulator = context;
    simulator->options.observer(simulator->options.context, simulator->timed_stream, event);
}

// A stream starts on an idle NPU, so it takes the same time whenever it is called.
static const TimingCounters *time_called_stream(Simulator *simulator, int subgraph, int index) {
    const Image *compiled = compiled_subgraph(simulator->compiled, subgraph);
    const Stream *stream = &compiled->streams.items[index];
    TimingCounters **all = &simulator->subgraphs[subgraph].counters;
    if (!*all)
        *all = NEW_ARRAY(&simulator->run_arena, TimingCounters, compiled->streams.count);
    TimingCounters *counters = &(*all)[index];
    if (counters->cycles == 0)
        *counters = stream_runner_time(simulator->runner, &stream->operations, (TimelineSink){0});
    return counters;
}

// Counts streams that an operator of the entry has called. The entry's own streams after it start that much later.
static void count_call(Simulator *simulator, int operator_index, const TimingCounters *counters) {
    RunResult *result = &simulator->result;
    if (!result->calls.count || result->calls.items[result->calls.count - 1].operator_index != operator_index)
        PUSH(&simulator->run_arena, &result->calls, (CallTiming){.operator_index = operator_index});
    timing_counters_add(&result->calls.items[result->calls.count - 1].counters, counters);
    timing_counters_add(&result->counters, counters);
    for (int i = 0; i < simulator->compiled->streams.count; i++)
        if (simulator->compiled->streams.items[i].operator_index > operator_index)
            result->streams[i].start += counters->cycles;
}

static void count_stream(Simulator *simulator, int stream) {
    RunResult *result = &simulator->result;
    if (result->streams[stream].runs++ == 0)
        result->streams[stream].start = result->counters.cycles;
    timing_counters_add(&result->counters, &result->streams[stream].counters);
}

static void count_each_callee_once(Simulator *simulator, int operator_index) {
    const Image *compiled = simulator->compiled;
    Callees callees = compiled->operators.items[operator_index].callees;
    if (!callees.count)
        return;
    bool *called = NEW_ARRAY(&simulator->run_arena, bool, compiled->subgraph_count);
    for (int i = 0; i < callees.count; i++)
        image_mark_called(compiled, callees.graphs[i], called);
    for (int g = 0; g < compiled->subgraph_count; g++)
        for (int i = 0; called[g] && i < compiled->subgraphs[g].streams.count; i++)
            count_call(simulator, operator_index, time_called_stream(simulator, g, i));
}

// Only values tell which branch is taken and how often a loop turns. So without any, zeros are run.
static void count_on_zeros(Simulator *simulator) {
    SimulatorOptions options = {.platform = stream_runner_options(simulator->runner)->platform,
                                .skip_checks = simulator->options.skip_checks || !simulator->has_branches,
                                .work_limit = simulator->options.work_limit};
    Error cause;
    Simulator *with_values = simulator_create(simulator->compiled, &options, &cause);
    if (with_values && simulator_run(with_values, &cause)) {
        FOR_EACH (call, &with_values->result.calls)
            count_call(simulator, call->operator_index, &call->counters);
        simulator->result.counters = with_values->result.counters;
        for (int i = 0; i < simulator->compiled->streams.count; i++) {
            simulator->result.streams[i].start = with_values->result.streams[i].start;
            simulator->result.streams[i].runs = with_values->result.streams[i].runs;
            simulator->result.streams[i].counters = with_values->result.streams[i].counters;
        }
        if (!options.skip_checks)
            simulator->result.findings = findings_copy(&simulator->run_arena, &with_values->result.findings);
    } else {
        for (int i = 0; i < simulator->compiled->operators.count; i++)
            count_each_callee_once(simulator, i);
        const char *message = arena_printf(&simulator->run_arena,
                                           "the cycles count each branch and each loop's body once, since the model "
                                           "cannot be run on zeros to see which are taken: %s",
                                           cause.message);
        PUSH(&simulator->run_arena, &simulator->result.findings.warnings,
             (Finding){FINDING_UNSPECIFIED, NO_STREAM, NO_OPERATION, NO_OPERATION, .message = message});
    }
    simulator_destroy(with_values);
}

// With jumps and values, a stream is counted each time that it runs. Otherwise each counts once, here.
static bool counts_as_it_runs(const Simulator *simulator) {
    return simulator->may_jump && !simulator->options.skip_values;
}

static void time_streams(Simulator *simulator) {
    bool wants_records = simulator->options.record_operations && !simulator->skips_records;
    bool is_known = simulator->is_timed && !simulator->options.observer && (simulator->has_records || !wants_records);
    for (int i = 0; i < simulator->compiled->streams.count; i++) {
        StreamTiming *timed = &simulator->result.streams[i];
        TimelineSink sink = {wants_records ? timed->operations : NULL,
                             simulator->options.observer ? forward_event : NULL, simulator};
        simulator->timed_stream = i;
        timed->start = timed->runs = 0;
        if (!is_known)
            timed->counters =
                stream_runner_time(simulator->runner, &simulator->compiled->streams.items[i].operations, sink);
        if (!counts_as_it_runs(simulator))
            count_stream(simulator, i);
    }
    simulator->is_timed = !simulator->may_jump; // otherwise a run leaves the counters of the way that it took
    simulator->has_records |= wants_records;
}

static Step first_step_of(const Image *compiled, int operator_index) {
    int stream =
        operator_index < compiled->operators.count ? compiled->operators.items[operator_index].stream : NO_STREAM;
    return (Step){operator_index, stream, stream == NO_STREAM ? NO_OPERATION : 0};
}

static ImageReporter reporter_for(Simulator *simulator, int subgraph) {
    return (ImageReporter){&simulator->run_arena, compiled_subgraph(simulator->compiled, subgraph),
                           &simulator->result.findings, subgraph != simulator->compiled->subgraph,
                           simulator->subgraphs[subgraph].surveys};
}

static double work_limit(const Simulator *simulator) {
    return stream_runner_options(simulator->runner)->work_limit;
}

// Firmware gets the whole file, so every subgraph is checked, whichever is the entry.
static bool check_subgraphs(Simulator *simulator, Error *error) {
    for (int g = 0; g < simulator->compiled->subgraph_count; g++) {
        ImageReporter reporter = reporter_for(simulator, g);
        check_calls(&reporter);
        if (!reporter.compiled->streams.count)
            continue;
        Arena scratch = {0};
        Checker *checker =
            reporter.is_elsewhere ? checker_create(&scratch, reporter.compiled, error) : simulator->checker;
        if (checker)
            check_streams(checker, &reporter, stream_runner_options(simulator->runner)->platform);
        arena_free(&scratch);
        if (!checker)
            return false;
    }
    return true;
}

static void survey_streams(Simulator *simulator, int subgraph) {
    const Image *compiled = compiled_subgraph(simulator->compiled, subgraph);
    Survey *surveys = NEW_ARRAY(&simulator->arena, Survey, compiled->streams.count);
    for (int i = 0; i < compiled->streams.count; i++)
        surveys[i] = survey_stream(&simulator->arena, compiled->npu, &compiled->streams.items[i], &compiled->stores);
    simulator->subgraphs[subgraph].surveys = surveys;
}

static bool guard_and_check(Simulator *simulator, Error *error) {
    const SimulatorOptions *options = &simulator->options;
    Findings *findings = &simulator->result.findings;
    if (simulator->is_checked) {
        *findings = findings_copy(&simulator->run_arena, &simulator->stream_findings);
        return true;
    }
    bool is_known = options->known_findings && !simulator->has_started;
    for (int g = 0; g < simulator->compiled->subgraph_count; g++) {
        if (!options->skip_checks && !is_known && !simulator->subgraphs[g].surveys)
            survey_streams(simulator, g);
        ImageReporter reporter = reporter_for(simulator, g);
        if (!guard_streams(&reporter, work_limit(simulator), error))
            return false;
    }
    if (!options->skip_checks && is_known)
        *findings = findings_copy(&simulator->run_arena, options->known_findings);
    else if (!options->skip_checks && !check_subgraphs(simulator, error))
        return false;
    arena_free(&simulator->findings_arena);
    simulator->stream_findings = findings_copy(&simulator->findings_arena, findings);
    simulator->is_checked = !simulator->has_branches; // whose checks go on from where these leave the memory
    return true;
}

void simulator_forget(Simulator *simulator) {
    simulator->is_timed = simulator->is_checked = false;
}

void simulator_keep_records(Simulator *simulator, bool keeps) {
    simulator->skips_records = !keeps;
}

bool simulator_start(Simulator *simulator, Error *error) {
    const Image *compiled = simulator->compiled;
    const SimulatorOptions *options = &simulator->options;
    arena_free(&simulator->run_arena);
    simulator->result = (RunResult){.streams = simulator->result.streams,
                                    .has_run = simulator->result.has_run,
                                    .has_executed = simulator->result.has_executed};
    simulator->next = first_step_of(compiled, compiled->operators.count);

    simulator->looped_macs = simulator->jumps_back = 0;
    simulator->path = (StreamPath){0};
    for (int g = 0; g < compiled->subgraph_count; g++)
        simulator->subgraphs[g].counters = NULL;
    if (!guard_and_check(simulator, error))
        return false;
    time_streams(simulator);
    if ((simulator->calls_streams || simulator->may_jump) && options->skip_values &&
        (!options->skip_timing || simulator->has_branches))
        count_on_zeros(simulator);
    simulator->has_started = true;
    if (!options->skip_values)
        simulator_load_inputs(simulator);
    simulator->next = first_step_of(compiled, 0);
    return true;
}

bool simulator_check(Arena *arena, const Image *compiled, const Platform *platform, Findings *findings, Error *error) {
    SimulatorOptions options = {.platform = platform, .skip_values = true, .skip_timing = true};
    Simulator *simulator = simulator_create(compiled, &options, error);
    bool checked = simulator && simulator_start(simulator, error);
    if (checked)
        *findings = findings_copy(arena, &simulator->result.findings);
    simulator_destroy(simulator);
    return checked;
}

bool simulator_finished(const Simulator *simulator) {
    return simulator->next.operator_index >= simulator->compiled->operators.count;
}

Step simulator_next_step(const Simulator *simulator) {
    return simulator->next;
}

// Runs the operations from the step's up to `end`. Returns `end`, or the one that failed.
static int run_operations(Simulator *simulator, int subgraph, Step step, int end, Error *error) {
    simulator->result.has_run[subgraph][step.stream] = true;
    ImageReporter of_subgraph = reporter_for(simulator, subgraph);
    Reporter reporter = stream_reporter(&of_subgraph, step.stream);
    const Subgraph *own = &simulator->subgraphs[subgraph];
    return stream_runner_compute(simulator->runner, &reporter, step.operation, end, own->plans[step.stream],
                                 &own->memories[step.stream], error);
}

// Takes one step through a stream that branches. At its end, `counters` are those of what it executed.
static bool step_on_path(Simulator *simulator, int subgraph, int index, TimingCounters *counters, Error *error) {
    StreamPath *path = &simulator->path;
    simulator->result.has_run[subgraph][index] = true;
    ImageReporter of_subgraph = reporter_for(simulator, subgraph);
    Reporter reporter = stream_reporter(&of_subgraph, index);
    if (!path->listing || path->has_ended) {
        arena_free(&simulator->path_arena);
        path_start(path, &simulator->path_arena, reporter.npu, reporter.stream);
    }
    if (!path_step(path, simulator->runner, &reporter, &simulator->subgraphs[subgraph].memories[index], error))
        return false;
    simulator->result.has_executed[subgraph][index][path->places.items[path->places.count - 1]] = true;
    if (!path->has_ended)
        return true;
    *counters = stream_runner_time(simulator->runner, &path->executed.operations, (TimelineSink){0});
    Reporter executed = path_reporter(path, &reporter);
    if (!simulator->options.skip_checks)
        check_path(index == 0 && !reporter.is_elsewhere ? simulator->checker : NULL, &executed,
                   stream_runner_options(simulator->runner)->platform);
    return true;
}

const Stream *simulator_ended_path(const Simulator *simulator) {
    return simulator->path.has_ended ? &simulator->path.executed : NULL;
}

static bool spend_on_loops(Simulator *simulator, int64_t macs, Error *error) {
    simulator->looped_macs += (double)macs;
    return simulator->looped_macs <= work_limit(simulator) ||
           FAIL(error, "the loops ask for more than the %.3g multiply-accumulates that npusim simulates",
                work_limit(simulator));
}

static bool run_called_path(Simulator *simulator, int subgraph, int stream, Error *error) {
    TimingCounters counters = {0};
    do
        if (!step_on_path(simulator, subgraph, stream, &counters, error))
            return false;
    while (!simulator->path.has_ended);
    count_call(simulator, simulator->next.operator_index, &counters);
    return spend_on_loops(simulator, (int64_t)simulator->path.work, error);
}

bool simulator_run_called_stream(void *context, int subgraph, int operator_index, Error *error) {
    Simulator *simulator = context;
    const Image *compiled = compiled_subgraph(simulator->compiled, subgraph);
    Step step = first_step_of(compiled, operator_index);
    const Stream *stream = &compiled->streams.items[step.stream];
    if (stream->has_branches)
        return run_called_path(simulator, subgraph, step.stream, error);
    if (!spend_on_loops(simulator, total_macs(&stream->operations), error))
        return false;
    if (run_operations(simulator, subgraph, step, stream->operations.count, error) < stream->operations.count)
        return false;
    count_call(simulator, simulator->next.operator_index, time_called_stream(simulator, subgraph, step.stream));
    return true;
}

static bool step_on_cpu(Simulator *simulator, int index, Error *error) {
    int next = index + 1;
    if (simulator->cpu && !reference_run_operator(simulator->cpu, index, &next, error))
        return false;
    if (next <= index && ++simulator->jumps_back > MAX_JUMPS_BACK)
        return FAIL(error, "operator %d: the loops turn more than the %d times that npusim simulates", index,
                    MAX_JUMPS_BACK);
    simulator->next = first_step_of(simulator->compiled, next);
    return true;
}

// With `to_end`, it may go on to the end of the stream.
static bool step_on_npu(Simulator *simulator, Step step, bool to_end, Error *error) {
    const Image *compiled = simulator->compiled;
    const Stream *stream = &compiled->streams.items[step.stream];
    bool has_values = !simulator->options.skip_values;
    if (stream->has_branches && has_values) {
        if (!step_on_path(simulator, compiled->subgraph, step.stream, &simulator->result.streams[step.stream].counters,
                          error))
            return false;
        simulator->next.operation = simulator->path.has_ended ? stream->operations.count : path_next(&simulator->path);
    } else {
        int end = to_end ? stream->operations.count : step.operation + 1;
        simulator->next.operation = has_values ? run_operations(simulator, compiled->subgraph, step, end, error) : end;
        if (simulator->next.operation < end)
            return false;
    }
    if (simulator->next.operation < stream->operations.count)
        return true;
    simulator->next = first_step_of(compiled, step.operator_index + 1);
    if (!counts_as_it_runs(simulator))
        return true;
    count_stream(simulator, step.stream);
    return spend_on_loops(simulator, simulator->result.streams[step.stream].counters.macs, error);
}

// Returns false on failure, and sets `*stop` if the hook asks for it.
static bool take_step(Simulator *simulator, bool to_end, bool *stop, Error *error) {
    Step step = simulator->next;
    if (simulator->path.has_ended)
        simulator->path = (StreamPath){0};
    if (!(step.stream == NO_STREAM ? step_on_cpu(simulator, step.operator_index, error)
                                   : step_on_npu(simulator, step, to_end, error)))
        return false;
    if (simulator->options.after_step)
        *stop = !simulator->options.after_step(simulator->options.context, simulator, step);
    return true;
}

bool simulator_step(Simulator *simulator, Error *error) {
    bool stop;
    return simulator_finished(simulator) || take_step(simulator, false, &stop, error);
}

bool simulator_finish(Simulator *simulator, Error *error) {
    for (bool stop = false; !stop && !simulator_finished(simulator);)
        if (!take_step(simulator, !simulator->options.after_step, &stop, error))
            return false;
    return true;
}

bool simulator_run(Simulator *simulator, Error *error) {
    return simulator_start(simulator, error) && simulator_finish(simulator, error);
}
