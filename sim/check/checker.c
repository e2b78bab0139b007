#include "sim/check/checker.h"

#include "sim/check/checks.h"

struct Checker {
    MemoryCheck *memory;
};

Checker *checker_create(Arena *arena, const Image *compiled, Error *error) {
    Checker *checker = NEW(arena, Checker);
    checker->memory = memory_check_create(arena, compiled->npu, &compiled->stores, error);
    if (!checker->memory)
        return NULL;
    memory_check_add_tensors(arena, checker->memory, compiled);
    return checker;
}

// `memory` may be NULL unless the stream branches.
static void check_surveyed(MemoryCheck *memory, const Reporter *reporter, const Platform *platform) {
    check_limits(reporter);
    if (reporter->stream->has_branches) {
        // Later streams count on all that it may write.
        Reporter silent = *reporter;
        silent.findings = &(Findings){0};
        check_memory(memory, &silent);
        return;
    }
    if (memory)
        check_memory(memory, reporter);
    check_order(reporter, platform, MAX_ORDER_WORK);
    check_unwitnessed(reporter);
}

static void check_stream(MemoryCheck *memory, const Reporter *reporter, const Platform *platform) {
    if (reporter->survey) {
        check_surveyed(memory, reporter, platform);
        return;
    }
    Arena scratch = {0};
    Survey survey = survey_stream(&scratch, reporter->npu, reporter->stream, reporter->stores);
    Reporter surveyed = *reporter;
    surveyed.survey = &survey;
    check_surveyed(memory, &surveyed, platform);
    arena_free(&scratch);
}

void check_streams(Checker *checker, const ImageReporter *reporter, const Platform *platform) {
    for (int i = 0; i < reporter->compiled->streams.count; i++) {
        Reporter one = stream_reporter(reporter, i);
        check_stream(checker->memory, &one, platform);
    }
}

void check_path(Checker *checker, const Reporter *reporter, const Platform *platform) {
    check_stream(checker ? checker->memory : NULL, reporter, platform);
}

bool check_lone_stream(const Reporter *reporter, const Platform *platform, Error *error) {
    Arena scratch = {0};
    MemoryCheck *memory = memory_check_create(&scratch, reporter->npu, reporter->stores, error);
    if (memory)
        check_stream(memory, reporter, platform);
    arena_free(&scratch);
    return memory != NULL;
}
