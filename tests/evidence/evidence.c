#include "tests/evidence/evidence.h"

#include <stdlib.h>

void evidence_link(const char *name, const char *folder) {
    char *resolved = realpath(folder, NULL);
    cr_assert(resolved, "there is no folder %s", folder);
    setenv("LINKED_FOLDER", resolved, 1); // so that the shell does not parse the path
    free(resolved);
    succeed("ln -s \"$LINKED_FOLDER\" %s", name);
}

void evidence_open(void) {
    sandbox_open();
    evidence_link("evidence", "tests/evidence");
}

char **evidence_paths(const char *pattern) {
    char *rest = arena_printf(sandbox_arena(), "%s", succeed("ls -d %s", pattern).out);
    char **paths = arena_alloc(sandbox_arena(), (strlen(rest) + 1) * sizeof *paths);
    for (int i = 0; (paths[i] = strtok_r(rest, "\n", &rest)); i++)
        continue;
    return paths;
}

// Vela's raw output pads shapes with ones, so only the sizes are compared.
static bool agrees(const Tensor *actual, const Tensor *expected, int tolerance) {
    if (actual->type != expected->type || tensor_bytes(actual) != tensor_bytes(expected))
        return false;
    if (tolerance == 0)
        return memcmp(actual->data, expected->data, tensor_bytes(expected)) == 0;
    for (int64_t i = 0; i < shape_elements(&expected->shape); i++)
        if (llabs(integer_load(actual->data, actual->type, i) - integer_load(expected->data, actual->type, i)) >
            tolerance)
            return false;
    return true;
}

const cJSON *assert_gives_expected(const char *command, const char *folder, int tolerance) {
    Arena *arena = sandbox_arena();
    const char *inputs = arena_printf(arena, "$(printf ' --input %%s' %s/input_*.npy)", folder);
    const cJSON *report =
        parse_json(succeed("rm -rf out; npusim %s %s --output-dir out --json -", command, inputs).out);
    int count = 0;
    for (char **path = evidence_paths(arena_printf(arena, "%s/expected_*.npy", folder)); *path; path++, count++) {
        Tensor expected = sandbox_read_array(*path);
        Tensor actual = sandbox_read_array(arena_printf(arena, "out/output%s", strrchr(*path, '_')));
        cr_assert(agrees(&actual, &expected, tolerance), "`npusim %s` does not give %s", command, *path);
    }
    cr_assert_eq(cJSON_GetArraySize(json_at(report, "outputs")), count, "%s", command);
    return report;
}

void assert_compiled_files_hold(const char *pattern) {
    Arena *arena = sandbox_arena();
    for (char **path = evidence_paths(pattern); *path; path++) {
        char *name = arena_printf(arena, "%s", strrchr(*path, '/') + 1);
        const char *folder = arena_printf(arena, "evidence/networks/%s", strtok_r(name, ".", &name));
        const cJSON *report = assert_gives_expected(arena_printf(arena, "run %s", *path), folder, 0);
        cr_assert_str_eq(text_at(report, "npu"), strtok_r(name, ".", &name));
        cr_assert_eq(cJSON_GetArraySize(json_at(report, "hazards")), 0, "%s", *path);
        cr_assert_gt(number_at(report, "cycles"), 0, "%s", *path);
    }
}

void sandbox_write_json(const char *name, const cJSON *document) {
    char *text = cJSON_PrintUnformatted(document);
    sandbox_write(name, test_bytes(text));
    free(text);
}
