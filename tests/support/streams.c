#include "tests/support/streams.h"

#include "common/isa/decoder.h"
#include "compiler/compiler.h"

#include <criterion/criterion.h>
#include <string.h>

Image *test_compiled(Arena *arena, const CompileOptions *options, const char *json) {
    Model *source = NEW(arena, Model);
    *source = test_model(arena, json);
    Compilation *compilation = NEW(arena, Compilation);
    Image *compiled = NEW(arena, Image);
    Error error;
    cr_assert(compile(arena, source, options, compilation, &error) &&
                  image_from_model(arena, &compilation->model, NULL, compiled, &error),
              "%s", error.message);
    return compiled;
}

Image *test_loaded(Arena *arena, const char *path) {
    LoadedFile *file = NEW(arena, LoadedFile);
    Image *image = NEW(arena, Image);
    Error error;
    cr_assert(load_file(arena, path, file, &error) && image_load(arena, file, NULL, image, &error), "%s",
              error.message);
    return image;
}

Operation *test_operation(const Image *compiled, OperationKind kind, int skip) {
    FOR_EACH (operation, &compiled->streams.items[0].operations)
        if (operation->kind == kind && skip-- == 0)
            return operation;
    cr_assert_fail("the stream has too few of %s", operation_name(kind));
    abort();
}

Findings test_findings(Arena *arena, const Image *compiled) {
    Error error;
    Simulator *simulator =
        simulator_create(compiled, &(SimulatorOptions){.skip_values = true, .skip_timing = true}, &error);
    cr_assert(simulator && (simulator_run(simulator, &error) || error.kind == ERROR_CHECK), "%s", error.message);
    Findings findings = findings_copy(arena, &simulator_result(simulator)->findings);
    simulator_destroy(simulator);
    return findings;
}

const Finding *finding_of_kind(const FindingList *findings, FindingKind kind) {
    FOR_EACH (finding, findings)
        if (finding->kind == kind)
            return finding;
    return NULL;
}

Extent random_extent(Random *random) {
    Extent extent;
    extent.height = (int32_t)random_between(random, 1, 5);
    extent.width = (int32_t)random_between(random, 1, 5);
    extent.depth = (int32_t)random_between(random, 1, random_between(random, 0, 1) ? 4 : 40);
    return extent;
}

static int64_t random_stride(Random *random, int64_t dense) {
    static const int factors[] = {1, 1, 1, 2, 0, -1};
    int64_t choice = random_between(random, 0, COUNT_OF(factors));
    return choice < COUNT_OF(factors) ? factors[choice] * dense : random_between(random, -100, 100);
}

FeatureMap random_map(Random *random, Extent extent) {
    FeatureMap map = {.extent = extent, .region = REGION_ARENA, .is_signed = true};
    map.element_bytes = (uint8_t)random_between(random, 1, 2);
    map.layout = (Layout)random_between(random, 0, 1);
    map.width0 = (int32_t)random_between(random, 1, 2 * extent.width);
    map.height0 = (int32_t)random_between(random, 1, 2 * extent.height);
    map.height1 = (int32_t)random_between(random, 1, 2 * extent.height);
    for (int tile = 0; tile < COUNT_OF(map.base); tile++)
        map.base[tile] = RANDOM_MAP_REACH / 2 + random_between(random, -600, 600);
    map.stride_x = random_stride(random, extent.depth * map.element_bytes);
    map.stride_c = random_stride(random, extent.width * BRICK_DEPTH * map.element_bytes);
    map.stride_y = random_stride(random, extent.width * extent.depth * map.element_bytes);
    return map;
}

void mark_box(uint8_t *bytes, const FeatureMap *map, Box box) {
    for (int y = box.y; y < box.y + box.extent.height; y++)
        for (int x = box.x; x < box.x + box.extent.width; x++)
            for (int c = box.c; c < box.c + box.extent.depth; c++)
                memset(bytes + element_offset(map, y, x, c), 1, map->element_bytes);
}
