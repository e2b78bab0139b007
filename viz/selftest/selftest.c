#include "viz/selftest/selftest.h"

#include "common/base/embedded.h"
#include "common/base/integers.h"
#include "common/formats/escape.h"
#include "viz/export/c_source.h"
#include "viz/selftest/cases.h"

#include <inttypes.h>

enum { MOST_INPUTS = 2, CACHE_LINE_BYTES = 32 };

static const EmbeddedFile assets[] = {
#include "viz/selftest/assets.inc"
};

static NpusimModel *load_network(Arena *arena, const char *network, NpusimError *failure) {
    char *json = arena_printf(arena, "%s", network);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return model_free_with(arena, npusim_load_memory(json, strlen(json), NULL, failure));
}

// The inputs and the checksum are those of assets/tail.txt.
static bool expect(const NpusimModel *source, uint32_t *checksum, NpusimError *failure) {
    NpusimSimulation *reference = npusim_reference(source, failure);
    uint32_t state = 1;
    for (int i = 0; reference && i < npusim_model_info(source).input_count; i++) {
        uint8_t *input = npusim_input(reference, i);
        for (size_t at = 0, size = npusim_input_info(source, i).bytes; at < size; at++) {
            state = state * 1664525U + 1013904223U;
            input[at] = (uint8_t)(state >> 24);
        }
    }
    bool ran = reference && npusim_run(reference, failure);
    const uint8_t *output = ran ? npusim_output(reference, 0) : NULL;
    *checksum = 2166136261U;
    for (size_t at = 0, size = npusim_output_info(source, 0).bytes; output && at < size; at++)
        *checksum = (*checksum ^ output[at]) * 16777619U;
    npusim_simulation_free(reference);
    return ran;
}

static bool brings_about(const SelfTestCase *wanted, const Image *compiled) {
    if (compiled->operators.count != 1 || compiled->streams.count != 1)
        return false;
    FOR_EACH (operation, &compiled->streams.items[0].operations)
        if (wanted->shows(operation))
            return true;
    return false;
}

static bool add_case(Arena *arena, const SelfTestCase *wanted, NpusimOptions options, SelfTest *test, Error *error) {
    NpusimError failure;
    options.optimise_size = wanted->least_sram;
    NpusimModel *source = load_network(arena, wanted->network, &failure);
    SelfTestStream stream = {.name = wanted->name};
    if (!source || !expect(source, &stream.checksum, &failure))
        return FROM_LIBRARY(error, &failure);
    CompileOptions *resolved = NEW(arena, CompileOptions);
    if (!options_resolve(arena, &options, resolved, error))
        return false;
    if (wanted->is_u85 && resolved->target.npu->generation != GENERATION_U85)
        return true;
    resolved->only_part_kernel_first = wanted->part_kernel_first;
    NpusimModel *model = model_free_with(arena, model_compile(source, resolved, error));
    if (!model)
        return false;
    test->target = model_details(model).target;
    stream.compiled = model_details(model).compiled;
    TimingCounters counters;
    if (!model_time(model, NULL, NULL, &counters, error))
        return false;
    stream.cycles = counters.cycles;
    if (brings_about(wanted, stream.compiled))
        PUSH(arena, &test->streams, stream);
    else
        PUSH(arena, &test->left_out, wanted->name);
    return true;
}

bool self_test_make(Arena *arena, const NpusimOptions *options, SelfTest *test, Error *error) {
    *test = (SelfTest){0};
    for (int i = 0; i < self_test_case_count; i++)
        if (!add_case(arena, &self_test_cases[i], *options, test, error))
            return false;
    return test->streams.count ||
           FAIL(error, "none of the self-test's networks runs on the %s", test->target->npu->name);
}

// C has no empty array, so a stream without constants gets a byte.
static Bytes constants_of(const Image *compiled) {
    static const uint8_t none[1];
    Place place = compiled->streams.items[0].regions[REGION_CONSTANTS];
    if (place.store == NO_STORE || !place.size)
        return (Bytes){none, sizeof none};
    return (Bytes){compiled->stores.items[place.store].contents + place.offset, (size_t)place.size};
}

static void write_array(FILE *stream, const char *name, int index, Bytes contents) {
    fprintf(stream, "\nstatic const uint8_t %s_%d[] ALIGNED NPUSIM_SELFTEST_CONSTANTS", name, index);
    export_write_initialiser(stream, contents.data, contents.size);
}

static void write_stretch(FILE *stream, const Image *compiled, const IntList *tensors, int index) {
    bool exists = index < tensors->count;
    fprintf(stream, "{%" PRId64 ", %" PRId64 "}", exists ? compiled->places[tensors->items[index]].offset : 0,
            exists ? tensor_bytes(&compiled->tensors.items[tensors->items[index]]) : 0);
}

static void write_row(FILE *stream, const SelfTestStream *test, int index) {
    const Image *compiled = test->compiled;
    fprintf(stream,
            "    {\"%s\", payload_%d, constants_%d,\n     sizeof payload_%d, sizeof constants_%d, %" PRId64 ", %" PRId64
            ", {",
            test->name, index, index, index, index, compiled->arena_bytes, compiled->cache_bytes);
    for (int i = 0; i < MOST_INPUTS; i++) {
        write_stretch(stream, compiled, &compiled->inputs, i);
        fputs(i + 1 < MOST_INPUTS ? ", " : "}, ", stream);
    }
    write_stretch(stream, compiled, &compiled->outputs, 0);
    fprintf(stream, ", 0x%08" PRIx32 "u, %" PRId64 "},\n", test->checksum, test->cycles);
}

static void write_asset(FILE *stream, const char *name) {
    fputs((const char *)embedded_file(assets, COUNT_OF(assets), name)->contents.data, stream);
}

void self_test_write(FILE *stream, const SelfTest *test) {
    fprintf(stream, SELF_TEST_BANNER "%s. */\n", npusim_version());
    write_asset(stream, "head.txt");
    int64_t arena_bytes = 1, cache_bytes = 1;
    for (int i = 0; i < test->streams.count; i++) {
        const Image *compiled = test->streams.items[i].compiled;
        write_array(stream, "payload", i, compiled->streams.items[0].payload);
        write_array(stream, "constants", i, constants_of(compiled));
        arena_bytes = max64(arena_bytes, compiled->arena_bytes);
        cache_bytes = max64(cache_bytes, compiled->cache_bytes);
    }
    fputs("\n#define TARGET ", stream);
    escape_c_string(stream, test->target->npu->name);
    fputs(" \", with cycles predicted for \" ", stream);
    escape_c_string(stream, test->target->platform.name);
    fprintf(stream, "\n#define ARENA_BYTES %" PRId64 "\n#define CACHE_BYTES %" PRId64 "\n",
            round_up(arena_bytes, CACHE_LINE_BYTES), round_up(cache_bytes, CACHE_LINE_BYTES));
    fputs("\nstatic const struct test tests[] = {\n", stream);
    for (int i = 0; i < test->streams.count; i++)
        write_row(stream, &test->streams.items[i], i);
    fputs("};\n", stream);
    write_asset(stream, "tail.txt");
}
