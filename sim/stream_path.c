#include "sim/stream_path.h"

#include "sim/check/checker.h"

void path_start(StreamPath *path, Arena *arena, const NpuConfig *npu, const Stream *listing) {
    *path =
        (StreamPath){arena, {npu, listing->words, .word_count = listing->word_count}, listing, .executed = *listing};
    path->executed.operations = (OperationList){0};
    path->executed.has_branches = false;
}

int path_next(const StreamPath *path) {
    return operation_at_word(&path->listing->operations, path->reader.position);
}

Reporter path_reporter(const StreamPath *path, const Reporter *reporter) {
    Reporter own = *reporter;
    own.stream = &path->executed;
    own.survey = NULL;
    own.places = path->places.items;
    return own;
}

static void note_result(StreamPath *path, const Operation *operation, const Memory *memory) {
    int32_t value;
    if (!is_kernel_operation(operation->kind) || !writes_ofm(operation))
        return;
    bool is_known = same_extent(operation->ofm.extent, (Extent){1, 1, 1}) &&
                    datapath_read_element(&operation->ofm, memory, 0, 0, 0, &value);
    path->flag = !is_known ? FLAG_UNKNOWN : value & 1 ? FLAG_SET : FLAG_CLEAR;
}

// A fault that only this way through the stream meets.
static bool fail_as_hazard(const Reporter *reporter, int operation, Error *error) {
    report(reporter, HAZARD, about(FINDING_ILLEGAL, operation), "%s", error->message);
    return FAIL_IN(error, "%s", label_of(reporter, operation));
}

static void add_operation(StreamPath *path, const Operation *operation, int place) {
    PUSH(path->arena, &path->executed.operations, *operation);
    PUSH(path->arena, &path->places, place);
    if (path->listing->sources) {
        PUSH(path->arena, &path->sources, path->listing->sources[place]);
        path->executed.sources = path->sources.items;
    }
}

bool path_step(StreamPath *path, StreamRunner *runner, const Reporter *reporter, Memory *memory, Error *error) {
    int place = path_next(path), index = path->executed.operations.count;
    if (index == MAX_PATH_OPERATIONS)
        return FAIL(error, "%s: the stream has not stopped after %d operations, the most that npusim follows",
                    label_of(reporter, place), MAX_PATH_OPERATIONS);
    Operation operation = {0};
    if (!decode_next(&path->reader, &operation, error))
        return fail_as_hazard(reporter, NO_OPERATION, error);
    add_operation(path, &operation, place);
    Reporter own = path_reporter(path, reporter);
    if (!guard_operation(&own, index, stream_runner_options(runner)->work_limit, &path->work, error) ||
        stream_runner_compute(runner, &own, index, index + 1, NULL, memory, error) == index)
        return false;
    note_result(path, &operation, memory);
    if (operation.kind == OPERATION_BRANCH_IF && path->flag == FLAG_UNKNOWN) {
        error_set(error, ERROR_CHECK, "its condition is unpredictable, since the last OFM was not a single element");
        return fail_as_hazard(&own, index, error);
    }
    if (operation.kind == OPERATION_BRANCH || (operation.kind == OPERATION_BRANCH_IF && path->flag == FLAG_SET))
        path->reader.position = operation.parameter;
    path->has_ended = operation.kind == OPERATION_STOP;
    if (path->has_ended)
        stream_resolve_aliases(path->arena, &path->executed);
    return true;
}
