#include "tests/evidence/evidence.h"

#include <stdlib.h>

TestSuite(evidence, .init = evidence_open, .fini = sandbox_close);

// A file is named NETWORK.NPU, then perhaps a variant.
static const char *part_of_name(const char *path, int index) {
    char *rest = arena_printf(sandbox_arena(), "%s", strrchr(path, '/') + 1), *part;
    do
        part = strtok_r(rest, ".", &rest);
    while (index--);
    return part;
}

Test(evidence, velas_streams_give_tflites_outputs) {
    Arena *arena = sandbox_arena();
    for (char **path = evidence_paths(VELA_FILES("u*")); *path; path++) {
        const char *folder = arena_printf(arena, "evidence/networks/%s", part_of_name(*path, 0));
        const cJSON *report = assert_gives_expected(arena_printf(arena, "run %s", *path), folder);
        cr_assert_str_eq(text_at(report, "npu"), part_of_name(*path, 1));
        cr_assert_eq(cJSON_GetArraySize(json_at(report, "hazards")), 0, "%s", *path);
        cr_assert_gt(number_at(report, "cycles"), 0, "%s", *path);
    }
}

Test(evidence, every_listed_file_is_there) {
    for (char **list = evidence_paths("evidence/*/streams.json"); *list; list++) {
        const char *files = succeed("ls $(dirname %s) | grep -cE '[.](tflite|npz)$'", *list).out;
        cr_assert_eq(strtol(files, NULL, 10), cJSON_GetArraySize(parse_json(sandbox_text(*list))), "%s", *list);
    }
}

Test(evidence, the_reference_gives_tflites_outputs) {
    for (char **folder = evidence_paths("evidence/networks/*"); *folder; folder++)
        assert_gives_expected(arena_printf(sandbox_arena(), "ref %s/network.json", *folder), *folder);
}

Test(evidence, our_streams_give_tflites_outputs) {
    for (char **folder = evidence_paths("evidence/networks/*"); *folder; folder++)
        assert_gives_expected(arena_printf(sandbox_arena(), "run %s/network.json", *folder), *folder);
}
