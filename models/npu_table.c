// A step of the build: checks the NPU files that it is given, and prints them as the rows of npu_configs.
#include "common/base/file.h"
#include "common/base/integers.h"
#include "common/target/npu_fields.h"

#include <stdio.h>
#include <stdlib.h>

static bool read_npu(Arena *arena, const char *path, NpuConfig *npu, Error *error) {
    Bytes json;
    cJSON *root = file_read(arena, path, &json, error) ? json_parse(json, error) : NULL;
    bool ok = root && npu_read_fields(arena, root, NULL, npu, error) &&
              ((npu->name && npu->config_word) || FAIL(error, "a real NPU needs a name and a config_word"));
    cJSON_Delete(root);
    return ok;
}

static int by_product_and_size(const void *left, const void *right) {
    const NpuConfig *a = left, *b = right;
    return a->product != b->product ? (int)a->product - (int)b->product : a->macs - b->macs;
}

static void print_row(const NpuConfig *npu) {
    printf("{.name = \"%s\", .spec = \"%s\", .generation = %d, .product = %d, .config_word = %#x,\n", npu->name,
           npu->name, npu->generation, npu->product, npu->config_word);
    for (int i = 0; i < npu_field_count; i++)
        printf(" .%s = %d,\n", npu_fields[i].member, npu_field_value(npu, &npu_fields[i]));
    for (int i = 0; i < PARAMETER_COUNT; i++)
        printf(" .parameters[%d] = %a,\n", i, npu->parameters[i]);
    puts("},");
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Error error;
    int count = argc - 1, status = 0;
    NpuConfig *npus = NEW_ARRAY(&arena, NpuConfig, count);
    for (int i = 0; i < count; i++)
        if (!read_npu(&arena, argv[i + 1], &npus[i], &error)) {
            fprintf(stderr, "%s: %s\n", argv[i + 1], error.message);
            status = 1;
        }
    qsort(npus, count, sizeof *npus, by_product_and_size);
    for (int i = 0; i < count && status == 0; i++)
        print_row(&npus[i]);
    arena_free(&arena);
    return status;
}
