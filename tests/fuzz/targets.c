#include "tests/fuzz/targets.h"

#include "common/formats/arrays/npy.h"
#include "common/formats/arrays/pickle.h"
#include "common/formats/ini.h"
#include "common/formats/tflite/tflite.h"
#include "common/formats/tosa/tosa_file.h"
#include "common/generate/network.h"
#include "common/graph/values.h"
#include "common/image/load.h"
#include "common/ref/tflite/interpreter.h"
#include "compiler/compiler.h"
#include "sim/simulator.h"

#include <string.h>

// Larger inputs are read and validated but not run, which keeps the fuzzers quick.
enum { MOST_BYTES_RUN = 1 << 15, MOST_STORE_BYTES = 1 << 20, MOST_WINDOW = 1 << 12, MOST_WORK = 1 << 24 };

static bool is_small(const Model *model) {
    int64_t bytes = 0;
    FOR_EACH (graph, &model->graphs) {
        FOR_EACH (tensor, &graph->tensors)
            bytes += tensor_bytes(tensor);
        FOR_EACH (op, &graph->operators)
            bytes += (int64_t)op->options.filter_h * op->options.filter_w / MOST_WINDOW * MOST_BYTES_RUN;
    }
    return bytes <= MOST_BYTES_RUN;
}

static bool has_small_stores(const Image *compiled) {
    FOR_EACH (store, &compiled->stores)
        if (store->size > MOST_STORE_BYTES)
            return false;
    return true;
}

static void compare(Arena *arena, const Model *source, const Interpreter *reference, const Compilation *compilation) {
    Error error = {0};
    LoadedFile file;
    Image compiled;
    fuzz_require(load_bytes(arena, compilation->file, &file, &error) &&
                     image_load(arena, &file, NULL, &compiled, &error),
                 "the compiled file does not load", &error);
    Simulator *simulator = reference ? simulator_create(&compiled, NULL, &error) : NULL;
    if (!simulator)
        return;
    const Graph *graph = source->graphs.items;
    for (int i = 0; i < graph->inputs.count; i++) {
        int tensor = graph->inputs.items[i];
        memcpy(simulator_input(simulator, i), interpreter_tensor(reference, tensor),
               (size_t)tensor_bytes(&graph->tensors.items[tensor]));
    }
    fuzz_require(simulator_run(simulator, &error), "the compiled file does not run", &error);
    for (int i = 0; i < graph->outputs.count; i++) {
        int tensor = graph->outputs.items[i];
        size_t size = (size_t)tensor_bytes(&graph->tensors.items[tensor]);
        fuzz_require(!size || memcmp(simulator_output(simulator, i), interpreter_tensor(reference, tensor), size) == 0,
                     "an output differs from the reference's", NULL);
    }
    simulator_destroy(simulator);
}

// Whatever passed validation must be safe to write, to run and to compile, and must compile to what it computes.
static void exercise(Arena *arena, const Model *model, size_t choice) {
    Error error = {0};
    Bytes copy;
    Model again;
    if (!is_small(model) || model_is_compiled(model))
        return;
    if (tflite_write(arena, model, &copy, &error))
        fuzz_require(tflite_read(arena, copy, &again, &error), "a written model does not read", &error);
    if (network_write(arena, model, &copy, &error))
        network_read(arena, copy, &again, &error);
    const Graph *graph = model->graphs.items;
    Interpreter *reference = interpreter_create(arena, model, NULL, &error);
    for (int i = 0; reference && i < graph->inputs.count; i++) {
        int tensor = graph->inputs.items[i];
        tensor_randomise(&graph->tensors.items[tensor], &(Random){i}, interpreter_tensor(reference, tensor));
    }
    if (reference && !interpreter_run(reference, &error))
        reference = NULL;
    CompileOptions options = {.threads = 1};
    TargetOptions wanted = {.accelerator = npu_configs[choice % npu_config_count].name};
    Compilation compilation;
    if (target_resolve(arena, &wanted, &options.target, &error) &&
        compile(arena, model, &options, &compilation, &error))
        compare(arena, model, reference, &compilation);
}

static void run_tflite(Arena *arena, Bytes input) {
    Model model;
    Error error;
    if (tflite_read(arena, input, &model, &error))
        exercise(arena, &model, input.size / 16);
}

// What overflows may come out otherwise on the NPU, so the results are not compared.
static void run_tosa(Arena *arena, Bytes input) {
    Model model, again;
    Error error;
    Bytes copy;
    if (!tosa_read(arena, input, &model, &error) || !is_small(&model))
        return;
    if (tosa_write(arena, &model, &copy, &error))
        tosa_read(arena, copy, &again, &error);
    Reference *reference = network_reference(arena, &model, &error);
    for (int i = 0; reference && i < reference->inputs.count; i++)
        tensor_randomise(&reference->tensors.items[reference->inputs.items[i]], &(Random){i},
                         reference_input(reference, i));
    if (reference)
        reference_run(reference, &error);
    CompileOptions options = {.threads = 1};
    Compilation compilation;
    if (target_resolve(arena, &(TargetOptions){0}, &options.target, &error) &&
        compile(arena, &model, &options, &compilation, &error))
        compare(arena, &model, NULL, &compilation);
}

static void run_network(Arena *arena, Bytes input) {
    Model model;
    Error error;
    if (network_read(arena, input, &model, &error))
        exercise(arena, &model, input.size);
}

static void check_array(Arena *arena, const Tensor *array) {
    Error error;
    Bytes file;
    Tensor again;
    fuzz_require(npy_write(arena, array, &file, &error) && npy_read(arena, file, &again, &error),
                 "an array does not survive", &error);
    fuzz_require(shape_equal(&array->shape, &again.shape), "an array changed its shape", NULL);
}

static void run_arrays(Arena *arena, Bytes input) {
    Error error;
    Tensor array;
    TensorList arrays;
    if (npy_read(arena, input, &array, &error))
        check_array(arena, &array);
    PickleValues dicts;
    double number;
    if (pickle_dicts(arena, input, &dicts))
        FOR_EACH (dict, &dicts)
            pickle_lone_number(*dict, "scale", &number);
    if (is_npz(input) && npz_read(arena, input, &arrays, &error))
        FOR_EACH (member, &arrays)
            check_array(arena, member);
}

static void run_c_array(Arena *arena, Bytes input) {
    LoadedFile file;
    Error error;
    load_bytes(arena, input, &file, &error);
}

static void run_config(Arena *arena, Bytes input) {
    IniFiles files = {0};
    IniEntries entries;
    Platform platform;
    Error error;
    if (ini_add(arena, &files, "input", input, &error))
        FOR_EACH (section, &files.sections)
            ini_entries(arena, &files, section, &entries, &error);
    platform_parse(arena, input, npu_configs, &platform, &error);
}

static void simulate(Arena *arena, Bytes input, const ImageRequest *request) {
    LoadedFile file;
    Image compiled;
    Error error;
    if (!load_bytes(arena, input, &file, &error) || !image_load(arena, &file, request, &compiled, &error) ||
        !has_small_stores(&compiled) || !is_small(&file.model))
        return;
    Simulator *simulator = simulator_create(&compiled, &(SimulatorOptions){.work_limit = MOST_WORK}, &error);
    if (simulator) {
        simulator_run(simulator, &error);
        simulator_destroy(simulator);
    }
}

static void run_compiled(Arena *arena, Bytes input) {
    simulate(arena, input, NULL);
}

static void run_payload(Arena *arena, Bytes input) {
    enum { REGION_BYTES = 1 << 14 };
    if (input.size < FUZZ_CONSTANT_BYTES)
        return;
    ImageRequest request = {
        .regions[REGION_CONSTANTS] = {arena_copy(arena, input.data, FUZZ_CONSTANT_BYTES), FUZZ_CONSTANT_BYTES}};
    request.regions[REGION_ARENA] = request.regions[REGION_CACHE] =
        (Bytes){arena_alloc(arena, REGION_BYTES), REGION_BYTES};
    simulate(arena, (Bytes){input.data + FUZZ_CONSTANT_BYTES, input.size - FUZZ_CONSTANT_BYTES}, &request);
}

static void run_pte(Arena *arena, Bytes input) {
    fuzz_run_program(arena, input);
}

WeightOrder fuzz_weight_order(const uint8_t *bytes) {
    WeightOrder order = {.outputs = 1 + bytes[0] % 24,
                         .height = 1 + bytes[1] % 10,
                         .width = 1 + bytes[2] % 4,
                         .inputs = 1 + bytes[3] % 40,
                         .block_depth = 16 << (bytes[4] & 1),
                         .micro_block_depth = 4 << (bytes[4] >> 1 & 1),
                         .streams = 1,
                         .sub_kernel_height = 4 << (bytes[4] >> 2 & 1),
                         .sub_kernel_width = 8,
                         .input_bytes = 1 + (bytes[4] >> 3 & 1),
                         .traversal = bytes[5] % 3};
    if (order.traversal == TRAVERSE_DEPTHWISE)
        order.inputs = 1;
    return order;
}

// What decodes must encode to a stream that decodes to the same.
static void run_weights(Arena *arena, Bytes input) {
    if (input.size < FUZZ_ORDER_BYTES)
        return;
    Error error;
    WeightOrder order = fuzz_weight_order(input.data);
    size_t size = sizeof(int16_t) * (size_t)(order.outputs * order.height * order.width * order.inputs);
    int16_t *weights = arena_alloc(arena, size), *again = arena_alloc(arena, size);
    if (!weights_decode(&order, (Bytes){input.data + FUZZ_ORDER_BYTES, input.size - FUZZ_ORDER_BYTES}, 0, weights,
                        &error))
        return;
    fuzz_require(weights_decode(&order, weights_encode(arena, &order, weights, 0, 0), 0, again, &error),
                 "encoded weights do not decode", &error);
    fuzz_require(memcmp(weights, again, size) == 0, "weights changed on being encoded", NULL);
}

const FuzzTarget fuzz_targets[] = {
    {"tosa", run_tosa, seed_tosa},
    {"tflite", run_tflite, seed_tflite},
    {"network", run_network, seed_network},
    {"arrays", run_arrays, seed_arrays},
    {"c_array", run_c_array, seed_c_array},
    {"config", run_config, seed_config},
    {"compiled", run_compiled, seed_compiled},
    {"payload", run_payload, seed_payload},
    {"weights", run_weights, seed_weights},
    {"pte", run_pte, seed_pte},
};
const int fuzz_target_count = COUNT_OF(fuzz_targets);
