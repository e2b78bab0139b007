// libFuzzer's entry points. FUZZ_TARGET names the target, and FUZZ_SEEDS a folder to put its seeds in.
#include "common/base/file.h"
#include "tests/fuzz/targets.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const FuzzTarget *target;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET"), *folder = getenv("FUZZ_SEEDS");
    for (int i = 0; name && i < fuzz_target_count; i++)
        target = strcmp(fuzz_targets[i].name, name) == 0 ? &fuzz_targets[i] : target;
    if (!target) {
        fputs("set FUZZ_TARGET to one of the names in tests/fuzz/targets.c\n", stderr);
        exit(2);
    }
    Arena arena = {0};
    Seeds seeds = {0};
    Error error;
    if (folder)
        target->add_seeds(&arena, &seeds);
    for (int i = 0; i < seeds.count; i++)
        fuzz_require(file_write(arena_printf(&arena, "%s/seed-%d", folder, i), seeds.items[i], NULL, &error), "a seed",
                     &error);
    arena_free(&arena);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    target->run(&arena, (Bytes){data, size});
    arena_free(&arena);
    return 0;
}
