#include "tests/support/support.h"

#include "common/base/file.h"
#include "common/formats/arrays/npy.h"
#include "common/generate/network.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

Bytes test_bytes(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

Bytes test_json(Arena *arena, const char *json) {
    char *text = arena_printf(arena, "%s", json);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return test_bytes(text);
}

Model test_model(Arena *arena, const char *json) {
    Model model;
    Error error;
    cr_assert(network_read(arena, test_json(arena, json), &model, &error), "%s\nin %.2000s", error.message, json);
    return model;
}

Model test_model_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *json;
    int length = vasprintf(&json, format, arguments);
    va_end(arguments);
    cr_assert_geq(length, 0);
    Model model = test_model(arena, json);
    free(json);
    return model;
}

Graph *test_graph(Arena *arena, const char *json) {
    return test_model(arena, json).graphs.items;
}

int test_tensor(const Graph *graph, const char *name) {
    int index = 0;
    while (index < graph->tensors.count && strcmp(graph->tensors.items[index].name, name) != 0)
        index++;
    cr_assert_lt(index, graph->tensors.count, "no tensor is named '%s'", name);
    return index;
}

Target test_target(Arena *arena, const char *accelerator, const char *system_config, const char *memory_mode) {
    TargetOptions options = {.accelerator = accelerator, .system_config = system_config, .memory_mode = memory_mode};
    Target target;
    Error error;
    cr_assert(target_resolve(arena, &options, &target, &error), "%s", error.message);
    target.has_arena_cache_size = true; // an ample budget, so that the passes and the prefetcher have room to work
    return target;
}

const char *test_folder(Arena *arena) {
    const char *parent = getenv("TMPDIR");
    char *folder = arena_printf(arena, "%s/npusim-test-XXXXXX", parent ? parent : "/tmp");
    cr_assert_not_null(mkdtemp(folder));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void test_folder_remove(const char *folder) {
    cr_assert_eq(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

const char *test_file(Arena *arena, const char *folder, const char *name, Bytes contents) {
    const char *path = path_join(arena, folder, name);
    Error error;
    cr_assert(file_write(path, contents, NULL, &error), "%s", error.message);
    return path;
}

Bytes test_flexbuffer(Arena *arena, const char *const *keys, const float *values, int count) {
    uint32_t *words = NEW_ARRAY(arena, uint32_t, 10 * count + 8), *next = words + 8 * count;
    for (int i = 0; i < count; i++, next++) {
        memcpy(words + 8 * i, keys[i], strlen(keys[i]) + 1);
        *next = 4 * (uint32_t)(next - (words + 8 * i));
    }
    memcpy(next, (uint32_t[]){4 * (uint32_t)count, 4, (uint32_t)count}, 12);
    uint8_t *types = (uint8_t *)memcpy(next + 3, values, 4 * (size_t)count) + 4 * count;
    memset(types, 3 << 2 | 2, (size_t)count);
    memcpy(types + count, (uint8_t[]){5 * count, 9 << 2 | 2, 1}, 3);
    return (Bytes){(uint8_t *)words, (size_t)(types + count + 3 - (uint8_t *)words)};
}

bool npz_write(Arena *arena, const TensorList *arrays, Bytes *file, Error *error) {
    Arena scratch = {0};
    const char **names = NEW_ARRAY(&scratch, const char *, arrays->count);
    Bytes *members = NEW_ARRAY(&scratch, Bytes, arrays->count);
    bool ok = true;
    for (int i = 0; ok && i < arrays->count; i++) {
        names[i] = arrays->items[i].name;
        ok = npy_write(&scratch, &arrays->items[i], &members[i], error) || FAIL_IN(error, "%.200s", names[i]);
    }
    ok = ok && npz_pack(arena, names, members, arrays->count, file, error);
    arena_free(&scratch);
    return ok;
}
