#include "common/image/image.h"
#include "compiler/api/details.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

static const char network[] = JSON({"inputs" : [ {"shape" : [ 1, 4, 4, 4 ]} ], "layers" : [ {"op" : "CONV_2D"} ]});

static uint8_t *tensor_in(uint8_t *const *stores, const Image *image, int tensor) {
    return stores[image->places[tensor].store] + image->places[tensor].offset;
}

Test(library_runner, computes_in_the_callers_memory_what_a_simulation_does) {
    Arena arena = {0};
    NpusimError error;
    NpusimModel *source = model_free_with(&arena, npusim_load_memory(network, strlen(network), NULL, &error));
    NpusimModel *model = model_free_with(&arena, npusim_compile(source, NULL, &error));
    NpusimSimulation *simulation = npusim_simulate(model, NPUSIM_FULL, &error);
    size_t input_bytes = npusim_input_info(model, 0).bytes;
    memset(npusim_input(simulation, 0), 77, input_bytes);
    cr_assert(npusim_run(simulation, &error), "%s", error.message);

    const Image *image = model_details(model).compiled;
    const Stream *stream = &image->streams.items[0];
    uint8_t **stores = NEW_ARRAY(&arena, uint8_t *, image->stores.count);
    for (int i = 0; i < image->stores.count; i++) {
        const Store *store = &image->stores.items[i];
        size_t size = (size_t)store->size;
        stores[i] = store->contents ? arena_copy(&arena, store->contents, size) : arena_alloc(&arena, size);
    }
    memset(tensor_in(stores, image, image->graph->inputs.items[0]), 77, input_bytes);

    NpusimRunner *runner = npusim_runner_create(NULL, NPUSIM_FULL, &error);
    cr_assert(!npusim_runner_run(runner, stream->words, (size_t)stream->word_count, &error) && error.status == 1);
    NpusimReport *report = report_free_with(&arena, npusim_runner_report(runner, &error));
    cr_assert(!npusim_report_passed(report), "no region is mapped yet");
    for (int region = 0; region < REGION_COUNT; region++) {
        Place place = stream->regions[region];
        cr_assert(place.store == NO_STORE || npusim_runner_map(runner, region, stores[place.store] + place.offset,
                                                               (size_t)place.size, region == 0, &error));
    }
    cr_assert(npusim_runner_run(runner, stream->words, (size_t)stream->word_count, &error), "%s", error.message);
    cr_assert_arr_eq(tensor_in(stores, image, image->graph->outputs.items[0]), npusim_output(simulation, 0),
                     npusim_output_info(model, 0).bytes);
    report = report_free_with(&arena, npusim_runner_report(runner, &error));
    cr_assert(npusim_report_passed(report));
    assert_contains(npusim_report_text(report, "json", &error),
                    arena_printf(&arena, "\"cycles\":\t%lld,", (long long)npusim_counter(simulation, "cycles")));
    npusim_runner_free(runner);
    npusim_simulation_free(simulation);
    arena_free(&arena);
}
