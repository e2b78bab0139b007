#include "compiler/api/details.h"
#include "tests/viz/cli/drive.h"

static NpusimSettings *settings;
static NpusimModel *source, *compiled;
static NpusimError error;

#define OPTIONS "net.json --accelerator-config ethos-u55-64 --ignore-ops MAX_POOL_2D --json -"

static void set_up(void) {
    sandbox_open_with_network();
    Bytes file = sandbox_read("net.json");
    settings = npusim_settings_create(NULL, &error);
    cr_assert(npusim_set(settings, "accelerator_config", "ethos-u55-64", &error));
    cr_assert(npusim_set(settings, "ignore-ops", "TANH,MAX_POOL_2D", &error));
    source = npusim_load_memory_with(file.data, file.size, settings, &error);
    cr_assert(source && (compiled = npusim_compile_with(source, settings, &error)), "%s", error.message);
}

static void tear_down(void) {
    npusim_model_free(compiled);
    npusim_model_free(source);
    npusim_settings_free(settings);
    sandbox_close();
}

TestSuite(library_reports, .init = set_up, .fini = tear_down);

static const cJSON *json_of(NpusimReport *report) {
    cr_assert(report && npusim_report_passed(report), "%s", error.message);
    const cJSON *json = parse_json(npusim_report_text(report, "json", &error));
    npusim_report_free(report);
    return json;
}

// A model from memory has no file, and a simulation alone has no verdict.
static void assert_as_command(NpusimReport *report, const char *command) {
    const cJSON *ours = json_of(report), *theirs = parse_json(succeed("npusim %s " OPTIONS, command).out);
    for (const cJSON *item = theirs->child; item; item = item->next)
        cr_assert(!strcmp(item->string, "file") || !strcmp(item->string, "exact") ||
                      cJSON_Compare(item, cJSON_GetObjectItem(ours, item->string), true),
                  "%s: %s differs", command, item->string);
}

Test(library_reports, are_those_of_the_command) {
    NpusimSimulation *simulation = npusim_simulate(compiled, NPUSIM_FULL, &error);
    cr_assert(!npusim_run_report(simulation, &error) && npusim_run(simulation, &error));
    assert_as_command(npusim_run_report(simulation, &error), "run");
    npusim_simulation_free(simulation);
    assert_as_command(npusim_verify(source, compiled, settings, NULL, 0, &error), "verify");
    assert_as_command(npusim_profile(compiled, source, settings, &error), "profile");
}

Test(library_reports, give_cpu_reasons_after_the_source_is_gone) {
    npusim_model_free(source);
    source = NULL;
    const cJSON *json = json_of(npusim_describe(compiled, &error));
    cr_assert_str_eq(text_at(json, "cpu_operators.0.name"), "pool");
    assert_contains(text_at(json, "cpu_operators.0.reason"), "ignore-ops");
    cr_assert_null(npusim_raw_output(compiled, &error));
    assert_contains(error.message, "CPU operators");
}

Test(library_reports, the_reference_has_every_tensor) {
    NpusimSimulation *both[] = {npusim_reference(source, &error), npusim_simulate(compiled, NPUSIM_FULL, &error)};
    for (int i = 0; i < 2; i++) {
        memset(npusim_input(both[i], 0), 41, npusim_input_info(source, 0).bytes);
        cr_assert(npusim_run(both[i], &error), "%s", error.message);
    }
    cr_assert_arr_eq(npusim_tensor(both[0], "y"), npusim_tensor(both[1], "y"), 10);
    cr_assert(npusim_tensor(both[0], "pool") && !npusim_tensor(both[1], "pool") && !npusim_tensor(both[0], "none"));
    cr_assert_eq(npusim_tensor_info(source, "pool").shape[3], 16);
    int output = (int)number_at(json_of(npusim_describe_tensors(source, &error)), "outputs.0");
    cr_assert_eq(npusim_tensor_at(both[0], output), npusim_output(both[0], 0));
    cr_assert(!npusim_tensor_at(both[0], -1) && !npusim_tensor_at(both[0], 1000));
    for (int i = 0; i < 2; i++)
        npusim_simulation_free(both[i]);
}

Test(library_reports, settings_name_what_is_wrong) {
    cr_assert(!npusim_set(settings, "efort", "1", &error) && error.status == 2);
    assert_contains(error.message, "did you mean 'effort'");
    cr_assert(!npusim_set(settings, "effort", "9", &error) && !npusim_set(settings, "optimise", "Speed", &error));
    cr_assert(npusim_set(settings, "arena-cache-size", "64", &error));
    cr_assert(!npusim_compile_with(source, settings, &error) && error.status == 1);

    Bytes file = sandbox_read("net.json");
    cr_assert(npusim_set_region(settings, 1, "abcd", 4, &error) && !npusim_set_region(settings, 8, "", 0, &error));
    cr_assert_null(npusim_load_memory_with(file.data, file.size, settings, &error));
    assert_contains(error.message, "bare driver payload");
}

Test(library_reports, a_payload_runs_on_regions_from_memory) {
    Arena *arena = sandbox_arena();
    const Image *image = model_details(compiled).compiled;
    const Stream *stream = &image->streams.items[0];
    NpusimSettings *regions = npusim_settings_create(NULL, &error);
    for (int region = 0; region < REGION_COUNT; region++) {
        Place place = stream->regions[region];
        if (place.store == NO_STORE)
            continue;
        const uint8_t *contents = image->stores.items[place.store].contents;
        const void *data = contents ? contents + place.offset : arena_alloc(arena, (size_t)place.size);
        cr_assert(npusim_set_region(regions, region, data, (size_t)place.size, &error));
    }
    const Tensor *payload = operator_input(image->graph, &image->graph->operators.items[stream->operator_index], 0);
    NpusimModel *bare = npusim_load_memory_with(payload->data, (size_t)tensor_bytes(payload), regions, &error);
    npusim_settings_free(regions);
    cr_assert(model_free_with(arena, bare), "%s", error.message);
    NpusimSimulation *simulation = npusim_simulate(bare, NPUSIM_FULL, &error);
    cr_assert(simulation && npusim_run(simulation, &error), "%s", error.message);
    size_t size;
    const void *constants = npusim_region(simulation, 0, &size);
    Place place = stream->regions[0];
    cr_assert_eq(size, (size_t)place.size);
    cr_assert_arr_eq(constants, image->stores.items[place.store].contents + place.offset, size);
    npusim_simulation_free(simulation);
}

// Programs that were built with release 0.1.0 pass a struct of exactly this extent.
Test(library_reports, options_keep_the_layout_of_the_first_release) {
    cr_assert_eq(sizeof(NpusimOptions), offsetof(NpusimOptions, kernels) + sizeof(char *));
    cr_assert(sizeof(char *) != 8 || sizeof(NpusimOptions) == 168);
}
