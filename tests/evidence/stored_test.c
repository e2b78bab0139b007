// What users stored with an earlier release must open whole, and mean the same.
#include "tests/evidence/evidence.h"

#include <math.h>

TestSuite(stored, .init = evidence_open, .fini = sandbox_close);

#define FIRST_RELEASE "evidence/stored/0.1.0"

static void assert_described_as_before(const char *topic) {
    for (char **folder = evidence_paths("evidence/stored/*/"); *folder; folder++)
        succeed("sh evidence/stored/describe.sh %s %s >now.txt && diff %s%s.txt now.txt", topic, *folder, *folder,
                topic);
}

Test(stored, networks_give_the_same_values) {
    assert_described_as_before("networks");
}

Test(stored, compiled_models_give_tflites_outputs) {
    assert_compiled_files_hold(COMPILED_FILES("stored/*"));
}

Test(stored, source_maps_name_the_same_operators) {
    assert_described_as_before("source-maps");
}

Test(stored, platforms_give_the_same_target_and_traffic) {
    assert_described_as_before("platforms");
}

static double cycles_on(const char *platform, const char *model) {
    const char *report =
        succeed("npusim run " FIRST_RELEASE "/%s --platform %s --timing-only --json -", model, platform).out;
    return number_at(parse_json(report), "cycles");
}

// The counts are those of 0.1.0. The margin leaves the timing model room to improve.
Test(stored, platforms_give_about_the_same_cycles) {
    cr_assert_float_eq(cycles_on(FIRST_RELEASE "/board.json", "convolutions.ethos-u55-128.tflite") / 173301, 1, 0.05);
    cr_assert_float_eq(cycles_on(FIRST_RELEASE "/products.json", "convolutions.ethos-u55-128.tflite") / 379184, 1,
                       0.05);
    cr_assert_float_eq(cycles_on(FIRST_RELEASE "/products.json", "staged.ethos-u65-512.tflite") / 811316, 1, 0.05);
}

Test(stored, no_timing_key_of_a_platform_is_ignored) {
    static const char *const keys[] = {
        "burst_bytes",   "axi0.maxr",      "axi0.rlatency", "axi1.maxr",
        "axi1.maxw",     "axi1.maxrw",     "axi1.rlatency", "axi1.wlatency",
        "axi1.pulse_on", "axi1.pulse_off", "axi1.bwcap",    "parameter_scales.start_cycles",
    };
    double whole = cycles_on(FIRST_RELEASE "/board.json", "convolutions.ethos-u55-128.tflite");
    for (const char *const *key = keys; key < keys + COUNT_OF(keys); key++) {
        const cJSON *board = parse_json(sandbox_text(FIRST_RELEASE "/board.json"));
        cJSON_SetNumberHelper((cJSON *)json_at(board, *key), floor(number_at(board, *key) / 2));
        sandbox_write_json("halved.json", board);
        cr_assert_neq(cycles_on("halved.json", "convolutions.ethos-u55-128.tflite"), whole, "%s has no effect", *key);
    }
}
