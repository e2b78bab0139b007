#include "common/base/file.h"
#include "common/formats/pte/bundle.h"
#include "sim/simulator.h"
#include "tests/fuzz/targets.h"

#include <string.h>

enum { MOST_BYTES = 1 << 20, MOST_WORK = 1 << 24, MOST_METHODS = 8 };

static bool is_small(const Image *image) {
    int64_t bytes = 0;
    FOR_EACH (store, &image->stores)
        bytes += store->size;
    FOR_EACH (tensor, &image->tensors)
        bytes += tensor_bytes(tensor);
    return bytes <= MOST_BYTES;
}

static bool run_method(Arena *arena, LoadedFile file) {
    Image image;
    Error error;
    if (!image_load(arena, &file, NULL, &image, &error) || !is_small(&image))
        return false;
    target_record_find(arena, &file);
    Simulator *simulator = simulator_create(&image, &(SimulatorOptions){.work_limit = MOST_WORK}, &error);
    bool ran = simulator && simulator_run(simulator, &error);
    simulator_destroy(simulator);
    return ran;
}

// An input is a program, and then, from the mark of one, any .ptd.
bool fuzz_run_program(Arena *arena, Bytes input) {
    const uint8_t *mark = input.size > 8 ? memmem(input.data + 8, input.size - 8, "FT01", 4) : NULL;
    LoadedFile file = {FILE_PTE, .bytes = input};
    if (mark)
        file.external_data = (Bytes){mark - 4, input.size - (size_t)(mark - 4 - input.data)};
    PteFile opened;
    BundledTests tests;
    Error error;
    if (!pte_open(arena, input, file.external_data, &opened, &error))
        return false;
    bool ran = bundle_read_tests(arena, &opened, &tests, &error);
    StringList names = pte_method_names(arena, &opened);
    for (int i = 0; i < names.count && i < MOST_METHODS; i++) {
        file.method = names.items[i];
        ran &= run_method(arena, file);
    }
    return ran;
}

static Bytes read_evidence(Arena *arena, const char *name) {
    Bytes contents;
    Error error;
    fuzz_require(file_read(arena, path_join(arena, "tests/evidence/executorch", name), &contents, &error), name,
                 &error);
    return contents;
}

void seed_pte(Arena *arena, Seeds *seeds) {
    PUSH(arena, seeds, read_evidence(arena, "kernels.bpte"));
    PUSH(arena, seeds, read_evidence(arena, "delegates.bpte"));
    PUSH(arena, seeds, read_evidence(arena, "branch.bpte"));
    PUSH(arena, seeds, read_evidence(arena, "owned.pte"));
    Bytes program = read_evidence(arena, "state.pte"), data = read_evidence(arena, "state.ptd");
    uint8_t *both = arena_alloc(arena, program.size + data.size);
    memcpy(mempcpy(both, program.data, program.size), data.data, data.size);
    PUSH(arena, seeds, (Bytes){both, program.size + data.size});
}
