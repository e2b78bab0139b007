#include "common/base/integers.h"
#include "common/base/random.h"
#include "common/formats/arrays/npy.h"
#include "common/formats/tflite/tflite.h"
#include "common/generate/network.h"
#include "common/image/image.h"
#include "compiler/compiler.h"
#include "compiler/fuzz/recipe.h"
#include "tests/fuzz/targets.h"
#include "tests/support/networks.h"

#include <string.h>

static void add_text(Arena *arena, Seeds *seeds, const char *text) {
    PUSH(arena, seeds, (Bytes){(const uint8_t *)text, strlen(text)});
}

static Model sample_model(Arena *arena, int index) {
    Model model;
    Error error;
    fuzz_require(network_read(arena, sample_network_text(arena, &sample_networks[index]), &model, &error), "a sample",
                 &error);
    return model;
}

static Compilation sample_compilation(Arena *arena, int index) {
    Model model = sample_model(arena, index);
    CompileOptions options = {.threads = 1, .cop2 = index % 5 == 0};
    TargetOptions wanted = {.accelerator = npu_configs[index % npu_config_count].name};
    Compilation compilation;
    Error error;
    fuzz_require(target_resolve(arena, &wanted, &options.target, &error), "a target", &error);
    fuzz_require(compile(arena, &model, &options, &compilation, &error), sample_networks[index].layers, &error);
    return compilation;
}

void seed_tflite(Arena *arena, Seeds *seeds) {
    for (int i = 0; i < sample_network_count; i++) {
        Model model = sample_model(arena, i);
        Bytes file;
        Error error;
        fuzz_require(tflite_write(arena, &model, &file, &error), "a sample", &error);
        PUSH(arena, seeds, file);
    }
}

void seed_tosa(Arena *arena, Seeds *seeds) {
    enum { SEED_COUNT = 80, MOST_BYTES = 8192 };
    for (uint64_t seed = 1; seed <= SEED_COUNT; seed++) {
        Recipe recipe = recipe_from_seed(seed);
        FuzzCase made;
        Error error;
        recipe.is_tosa = true;
        recipe.layer_count = (int)min64(recipe.layer_count, 2);
        fuzz_require(recipe_build(arena, &recipe, &made, &error), "a random graph", &error);
        if (made.tosa_file.size <= MOST_BYTES)
            PUSH(arena, seeds, made.tosa_file);
    }
}

void seed_network(Arena *arena, Seeds *seeds) {
    for (int i = 0; i < sample_network_count; i++) {
        Model model = sample_model(arena, i);
        Bytes text;
        Error error;
        PUSH(arena, seeds, sample_network_text(arena, &sample_networks[i]));
        if (i % 4 == 0 && network_write(arena, &model, &text, &error))
            PUSH(arena, seeds, text);
    }
}

void seed_arrays(Arena *arena, Seeds *seeds) {
    static const char *const types[] = {"|i1", ">i2", "<f4", "|S2", "|O"};
    static const size_t sizes[] = {6, 12, 24, 12, 3};
    Bytes files[COUNT_OF(types)], archive;
    Error error;
    for (int i = 0; i < COUNT_OF(types); i++) {
        Bytes elements = {arena_alloc(arena, sizes[i]), sizes[i]};
        fuzz_require(npy_wrap(arena, types[i], &(Shape){2, {2, 3}}, elements, &files[i], &error), "an array", &error);
        PUSH(arena, seeds, files[i]);
    }
    fuzz_require(npz_pack(arena, types, files, COUNT_OF(files), &archive, &error), "an archive", &error);
    PUSH(arena, seeds, archive);
    add_text(arena, seeds, "]\x94Nq\x01\x86(}(Vscale\ncnumpy\narray\n((F0.5\nlVfloat32\ntRK\x01h\x01ue.");
}

void seed_c_array(Arena *arena, Seeds *seeds) {
    add_text(arena, seeds,
             "#include <m.h>\n/* a */ alignas(16) const char m[N] = { // b\n8, 00, -0x0, '\\0', 84u, 70, 76, 51};");
    add_text(arena, seeds, "const uint32_t p[] = {0x31504f43, 2};\nchar s[] = \"COP\" \"\\x31\\n\\012\";");
    add_text(arena, seeds, "0x43, 0x4f, 0x50, 0x31");
}

void seed_config(Arena *arena, Seeds *seeds) {
    add_text(arena, seeds, "; note\r\n[A]\ncore_clock = 5e8\n[B] # note\ninherit=A\n key: value\n");
    add_text(arena, seeds,
             "{\"version\": 1, \"axi0\": {\"maxr\": 8, \"rlatency\": 32}, \"axi1\": {\"pulse_on\": 320, \"pulse_off\": "
             "80, \"bwcap\": 50}}");
}

void seed_compiled(Arena *arena, Seeds *seeds) {
    for (int i = 0; i < sample_network_count; i++)
        PUSH(arena, seeds, sample_compilation(arena, i).file);
}

void seed_payload(Arena *arena, Seeds *seeds) {
    for (int i = 0; i < sample_network_count; i++) {
        const Graph *graph = sample_compilation(arena, i).model.graphs.items;
        FOR_EACH (op, &graph->operators) {
            if (!is_npu_operator(op))
                continue;
            const Tensor *payload = operator_input(graph, op, NPU_PAYLOAD),
                         *constants = operator_input(graph, op, NPU_CONSTANTS);
            size_t size = FUZZ_CONSTANT_BYTES + (size_t)tensor_bytes(payload);
            uint8_t *seed = arena_alloc(arena, size);
            if (constants->data)
                memcpy(seed, constants->data, (size_t)min64(tensor_bytes(constants), FUZZ_CONSTANT_BYTES));
            memcpy(seed + FUZZ_CONSTANT_BYTES, payload->data, size - FUZZ_CONSTANT_BYTES);
            PUSH(arena, seeds, (Bytes){seed, size});
        }
    }
}

void seed_weights(Arena *arena, Seeds *seeds) {
    Random random = {1};
    for (int i = 0; i < 16; i++) {
        uint64_t choice = random_next(&random) & 0xFFFF0F030307;
        WeightOrder order = fuzz_weight_order((const uint8_t *)&choice);
        int count = order.outputs * order.height * order.width * order.inputs, bound = 255 >> i % 8;
        int16_t *weights = NEW_ARRAY(arena, int16_t, count);
        for (int j = 0; j < count; j += i < 8 ? 1 : (int)random_between(&random, 1, 9))
            weights[j] = (int16_t)random_between(&random, -bound, bound);
        Bytes stream = weights_encode(arena, &order, weights, 0, 0);
        uint8_t *seed = memcpy(arena_alloc(arena, FUZZ_ORDER_BYTES + stream.size), &choice, FUZZ_ORDER_BYTES);
        memcpy(seed + FUZZ_ORDER_BYTES, stream.data, stream.size);
        PUSH(arena, seeds, (Bytes){seed, FUZZ_ORDER_BYTES + stream.size});
    }
}
