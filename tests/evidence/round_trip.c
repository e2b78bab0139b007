#include "tests/evidence/round_trip.h"

#include "common/image/image.h"
#include "common/isa/decoder.h"
#include "tests/evidence/evidence.h"

// Positions in words may change, so a branch's target is compared as an operation.
static Operation without_positions(const OperationList *operations, int index) {
    Operation operation = operations->items[index];
    operation.first_word = operation.end_word = 0;
    if (has_trait(operation.kind, TRAIT_BRANCH))
        operation.parameter = operation_at_word(operations, operation.parameter);
    return operation;
}

static Image load_image(Arena *arena, const char *name) {
    LoadedFile file;
    Image image;
    Error error;
    cr_assert(load_file(arena, sandbox_path(name), &file, &error) && image_load(arena, &file, NULL, &image, &error),
              "%s", error.message);
    return image;
}

static void assert_same_operations(const char *name, const OperationList *before, const OperationList *after) {
    cr_assert_eq(before->count, after->count, "%s", name);
    for (int i = 0; i < before->count; i++) {
        Operation a = without_positions(before, i), b = without_positions(after, i);
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the decoder fills in zeroed operations
        if (memcmp(&a, &b, sizeof a) != 0)
            cr_assert_fail("%s: operation %d has changed", name, i);
    }
}

static int assert_round_trip(const char *name) {
    Arena arena = {0};
    Image before = load_image(&arena, name);
    int streams = 0;
    if (before.command_bytes) {
        succeed("npusim disasm %s --source > trip.s && npusim asm trip.s --into %s --output-dir trip", name, name);
        Image after = load_image(&arena, arena_printf(&arena, "trip/%s", basename(name)));
        for (int g = 0; g < before.subgraph_count; g++)
            for (int i = 0; i < compiled_subgraph(&before, g)->streams.count; i++, streams++)
                assert_same_operations(name, &compiled_subgraph(&before, g)->streams.items[i].operations,
                                       &compiled_subgraph(&after, g)->streams.items[i].operations);
    }
    arena_free(&arena);
    return streams;
}

int assert_round_trips(const char *pattern) {
    int streams = 0;
    for (char **name = evidence_paths(pattern); *name; name++)
        streams += assert_round_trip(*name);
    return streams;
}
