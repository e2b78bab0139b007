#include "sim/check/checker.h"

#include "sim/check/checks.h"

struct Checker {
    MemoryCheck *memory;
};

Checker *checker_create(Arena *arena, const Image *compiled, Error *error) {
    Checker *checker = NEW(arena, Checker);
    checker->memory = memory_check_create(arena, compiled, error);
    return checker->memory ? checker : NULL;
}

void check_streams(Checker *checker, const Reporter *reporter, const Platform *platform) {
    Reporter local = *reporter;
    for (local.stream = 0; local.stream < reporter->compiled->streams.count; local.stream++) {
        check_limits(&local);
        check_memory(checker->memory, &local);
        check_order(&local, platform, MAX_ORDER_WORK);
        check_unwitnessed(&local);
    }
}
