#include "tests/evidence/evidence.h"

#include <stdlib.h>
#include <unistd.h>

void evidence_open(void) {
    char root[4096];
    cr_assert(getcwd(root, sizeof root));
    sandbox_open();
    setenv("EVIDENCE", arena_printf(sandbox_arena(), "%s/tests/evidence", root), 1);
    succeed("ln -s \"$EVIDENCE\" evidence");
}

char **evidence_paths(const char *pattern) {
    char *rest = arena_printf(sandbox_arena(), "%s", succeed("ls -d %s", pattern).out);
    char **paths = arena_alloc(sandbox_arena(), (strlen(rest) + 1) * sizeof *paths);
    for (int i = 0; (paths[i] = strtok_r(rest, "\n", &rest)); i++)
        continue;
    return paths;
}

const cJSON *assert_gives_expected(const char *command, const char *folder) {
    const char *inputs = arena_printf(sandbox_arena(), "$(printf ' --input %%s' %s/input_*.npy)", folder);
    const cJSON *report =
        parse_json(succeed("rm -rf out; npusim %s %s --output-dir out --json -", command, inputs).out);
    int count = 0;
    for (char **path = evidence_paths(arena_printf(sandbox_arena(), "%s/expected_*.npy", folder)); *path; path++) {
        Tensor expected = sandbox_read_array(*path);
        Tensor actual = sandbox_read_array(arena_printf(sandbox_arena(), "out/output%s", strrchr(*path, '_')));
        // Vela's raw output pads shapes with ones, so only the sizes are compared.
        cr_assert(actual.type == expected.type && tensor_bytes(&actual) == tensor_bytes(&expected) &&
                      memcmp(actual.data, expected.data, tensor_bytes(&expected)) == 0,
                  "`npusim %s` does not give %s", command, *path);
        count++;
    }
    cr_assert_eq(cJSON_GetArraySize(json_at(report, "outputs")), count, "%s", command);
    return report;
}
