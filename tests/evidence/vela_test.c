#include "tests/evidence/evidence.h"

#include <stdlib.h>

TestSuite(evidence, .init = evidence_open, .fini = sandbox_close);

Test(evidence, velas_streams_give_tflites_outputs) {
    assert_compiled_files_hold(COMPILED_FILES("u*"));
}

Test(evidence, every_listed_file_is_there) {
    for (char **list = evidence_paths("evidence/*/streams.json"); *list; list++) {
        const char *files = succeed("ls $(dirname %s) | grep -cE '[.](tflite|npz)$'", *list).out;
        cr_assert_eq(strtol(files, NULL, 10), cJSON_GetArraySize(parse_json(sandbox_text(*list))), "%s", *list);
    }
}

Test(evidence, the_reference_gives_tflites_outputs) {
    for (char **folder = evidence_paths("evidence/networks/*"); *folder; folder++)
        assert_gives_expected(arena_printf(sandbox_arena(), "ref %s/network.json", *folder), *folder, 0);
}

Test(evidence, our_streams_give_tflites_outputs) {
    for (char **folder = evidence_paths("evidence/networks/*"); *folder; folder++)
        assert_gives_expected(arena_printf(sandbox_arena(), "run %s/network.json", *folder), *folder, 0);
}
