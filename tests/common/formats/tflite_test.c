#include "common/formats/tflite/tflite.h"
#include "common/formats/tflite/tflite_schema.h"
#include "common/generate/network.h"
#include "common/graph/npu_operator.h"
#include "common/image/load.h"
#include "compiler/compiler.h"
#include "tests/compiler/verify/proof.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

// The tests edit a written file as a tree, to get what other converters make.
static Arena arena;
static Error error;
static FlatRecord root;
static Model model;

enum { INPUT, WEIGHTS, BIAS, CONVOLVED, RESULT };

static Bytes written(const Model *source) {
    Bytes file;
    cr_assert(tflite_write(&arena, source, &file, &error), "%s", error.message);
    return file;
}

static void open_tree(Bytes file) {
    cr_assert(flat_read(&arena, file, &tflite_model_layout, &root, &error), "%s", error.message);
}

static void start(void) {
    model = test_model(&arena, "{'inputs':[{'shape':[1,4,4,2]}],'layers':[{'op':'DEPTHWISE_CONV_2D'},{'op':'RNN'}]}");
    open_tree(written(&model));
}

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(tflite, .init = start, .fini = free_arena);

static FlatRecord *child(const FlatRecord *parent, int field, int index) {
    return (FlatRecord *)flat_vector(parent, field).data + index;
}

static FlatRecord *tensor_record(int index) {
    return child(child(&root, MODEL_GRAPHS, 0), GRAPH_TENSORS, index);
}

static FlatRecord *operator_record(int index) {
    return child(child(&root, MODEL_GRAPHS, 0), GRAPH_OPERATORS, index);
}

static Bytes edited_file(void) {
    Bytes file;
    cr_assert(flat_write(&arena, &root, TFLITE_IDENTIFIER, &file, &error));
    return file;
}

static Graph *accepted(void) {
    cr_assert(tflite_read(&arena, edited_file(), &model, &error), "%s", error.message);
    return model.graphs.items;
}

static void assert_refused(const char *part) {
    cr_assert_not(tflite_read(&arena, edited_file(), &model, &error));
    assert_contains(error.message, part);
    start();
}

static void set_options(FlatRecord *op, int type, const FlatLayout *layout, int field, int value) {
    FlatRecord options = flat_record(&arena, layout, NULL);
    flat_set_integer(&options, field, value, 0);
    flat_set_integer(op, OPERATOR_OPTIONS_TYPE, type, 0);
    flat_set_table(&arena, op, OPERATOR_OPTIONS, options);
}

Test(tflite, what_npusim_has_no_use_for_survives) {
    set_options(operator_record(1), OPTIONS_RNN, &tflite_option_layouts[OPTIONS_RNN], 1, true);
    flat_set_vector(tensor_record(INPUT), TENSOR_SHAPE_SIGNATURE, (int32_t[]){-1, 4, 4, 2}, 4);
    flat_set_vector(child(tensor_record(INPUT), TENSOR_QUANTISATION, 0), 0, &(float){-3}, 1);
    accepted();
    Bytes text;
    cr_assert_not(network_write(&arena, &model, &text, &error));
    assert_contains(error.message, "options of RNN");
    open_tree(written(&model));
    cr_assert_eq(flat_integer(operator_record(1), OPERATOR_OPTIONS_TYPE, 0), OPTIONS_RNN);
    cr_assert_eq(flat_integer(flat_table(operator_record(1), OPERATOR_OPTIONS), 1, 0), 1);
    cr_assert_eq(*(const int32_t *)flat_vector(tensor_record(INPUT), TENSOR_SHAPE_SIGNATURE).data, -1);
    cr_assert_eq(*(const float *)flat_vector(flat_table(tensor_record(INPUT), TENSOR_QUANTISATION), 0).data, -3);
}

// Reads the edited file, writes it again and opens that as a tree.
static Bytes rewritten(void) {
    accepted();
    Bytes file = written(&model);
    open_tree(file);
    return file;
}

Test(tflite, a_newer_operator_survives_with_its_type) {
    FlatRecord *code = child(&root, MODEL_CODES, 1);
    flat_set_integer(code, CODE_BUILTIN, 999, 0);
    flat_set_integer(code, CODE_VERSION, 3, 1);
    flat_set_integer(tensor_record(RESULT), TENSOR_TYPE, 99, 0);
    rewritten();
    cr_assert_eq(flat_integer(child(&root, MODEL_CODES, 1), CODE_BUILTIN, 0), 999);
    cr_assert_eq(flat_integer(child(&root, MODEL_CODES, 1), CODE_VERSION, 1), 3);
    cr_assert_eq(flat_integer(tensor_record(RESULT), TENSOR_TYPE, 0), 99);
    cr_assert_str_not_empty(flat_string(&root, MODEL_DESCRIPTION));
}

// The options of the second operator, as a reader with the newer schema sees them.
static const FlatRecord *newer_options(Bytes file, int type, const FlatLayout *layout) {
    static FlatLayout options[UINT8_MAX], op, graph, whole;
    op = tflite_operator_layout, graph = tflite_graph_layout, whole = tflite_model_layout;
    options[type] = *layout;
    op.children[0].layouts = options;
    op.children[0].count = COUNT_OF(options);
    graph.children[1].layouts = &op;
    whole.children[1].layouts = &graph;
    cr_assert(flat_read(&arena, file, &whole, &root, &error), "%s", error.message);
    return flat_table(operator_record(1), OPERATOR_OPTIONS);
}

Test(tflite, options_from_a_newer_schema_survive) {
    static const FlatLayout layout = {.fields = "1184sl"};
    for (int round = 0; round < 4; round++) {
        int type = round % 2 ? OPTIONS_CUMSUM : 250;
        bool has_vectors = round / 2;
        start();
        set_options(operator_record(1), type, &layout, 3, 7);
        FlatRecord *given = child(operator_record(1), OPERATOR_OPTIONS, 0);
        flat_set_integer(given, 2, -5, 0);
        flat_set_string(given, 4, has_vectors ? "newer" : NULL);
        flat_set_vector(given, 5, has_vectors ? (int64_t[]){1, -2} : NULL, 2);
        const FlatRecord *options = newer_options(rewritten(), type, &layout);
        cr_assert_eq(flat_integer(options, 2, 0), -5);
        cr_assert_eq(flat_integer(options, 3, 0), 7);
        if (has_vectors) {
            cr_assert_str_eq(flat_string(options, 4), "newer");
            cr_assert_eq(((const int64_t *)flat_vector(options, 5).data)[1], -2);
        }
    }
}

static void set_details(int tensor, int type, int scales, int zero_points) {
    static const FlatLayout blockwise = {.fields = "444"};
    FlatRecord details = flat_record(&arena, &blockwise, NULL);
    FlatRecord *quantisation = child(tensor_record(tensor), TENSOR_QUANTISATION, 0);
    flat_set_integer(&details, BLOCK_SCALES, scales, 0);
    flat_set_integer(&details, BLOCK_ZERO_POINTS, zero_points, 0);
    flat_set_integer(quantisation, QUANTISATION_DETAILS_TYPE, type, 0);
    flat_set_table(&arena, quantisation, QUANTISATION_DETAILS, details);
}

Test(tflite, block_scales_follow_their_weights_into_a_compiled_model) {
    model =
        test_model(&arena, "{'inputs': [{'shape': [1, 4]}], 'constants': [{'name': 'unused', 'shape': [1]},"
                           " {'name': 'scales', 'type': 'float32', 'values': [0.5, 2]}, {'name': 'w', 'shape': [8]}],"
                           " 'layers': [{'op': 'TANH', 'name': 't'},"
                           " {'op': 'CUSTOM', 'custom_code': 'blocks', 'inputs': ['t', 'w']}]}");
    open_tree(written(&model));
    set_details(test_tensor(model.graphs.items, "w"), DETAILS_BLOCKWISE, test_tensor(model.graphs.items, "scales"), 0);
    accepted();
    Compilation compilation;
    CompileOptions options =
        proof_of("ethos-u55-128", "{'inputs': [{'shape': [1]}], 'layers': [{'op': 'ABS'}]}")->options;
    cr_assert(compile(&arena, &model, &options, &compilation, &error), "%s", error.message);
    cr_assert(tflite_read(&arena, compilation.file, &model, &error), "%s", error.message);
    const Graph *graph = model.graphs.items;
    IntList listed = graph->tensors.items[test_tensor(graph, "w")].block_tensors;
    cr_assert_eq(listed.items[BLOCK_SCALES], test_tensor(graph, "scales"));
    cr_assert_eq(listed.items[BLOCK_ZERO_POINTS], NO_TENSOR);
    cr_assert_eq(((const float *)graph->tensors.items[listed.items[BLOCK_SCALES]].data)[1], 2);
    proof_finish();
}

Test(tflite, refuses_block_scales_that_it_would_damage) {
    set_details(WEIGHTS, DETAILS_BLOCKWISE, 40, NO_TENSOR);
    assert_refused("are tensor 40");
    set_details(WEIGHTS, DETAILS_BLOCKWISE, WEIGHTS, NO_TENSOR);
    assert_refused("have block scales themselves");
    set_details(WEIGHTS, 9, BIAS, NO_TENSOR);
    accepted();
    Bytes file;
    cr_assert_not(tflite_write(&arena, &model, &file, &error));
    assert_contains(error.message, "newer than this npusim");
}

Test(tflite, an_appended_archive_and_unnamed_metadata_survive) {
    // One empty member named "a", with offsets that count from the archive's own start.
    enum { DIRECTORY = 31, END = DIRECTORY + 47, SIZE = END + 22 };
    static const uint8_t archive[SIZE] = {'P',
                                          'K',
                                          3,
                                          4,
                                          [26] = 1,
                                          [30] = 'a',
                                          [DIRECTORY] = 'P',
                                          'K',
                                          1,
                                          2,
                                          [DIRECTORY + 28] = 1,
                                          [DIRECTORY + 46] = 'a',
                                          [END] = 'P',
                                          'K',
                                          5,
                                          6,
                                          [END + 8] = 1,
                                          0,
                                          1,
                                          0,
                                          END - DIRECTORY,
                                          [END + 16] = DIRECTORY};
    flat_set_vector(&root, MODEL_UNNAMED_METADATA, &(int32_t){2}, 1); // the bias's buffer
    Bytes plain = edited_file();
    uint8_t *joined = arena_alloc(&arena, plain.size + SIZE);
    memcpy(joined, plain.data, plain.size);
    memcpy(joined + plain.size, archive, SIZE);
    Bytes file = {joined, plain.size + SIZE};
    for (int round = 0; round < 2; round++) {
        cr_assert(tflite_read(&arena, file, &model, &error), "%s", error.message);
        cr_assert_eq(model.metadata.count, 2);
        cr_assert_eq(model.metadata.items->value.size, 8);
        model.description = round ? "short" : "long enough to move the archive further on";
        file = written(&model);
        uint32_t member, directory;
        memcpy(&directory, file.data + file.size - SIZE + END + 16, 4);
        cr_assert_eq(directory, file.size - SIZE + DIRECTORY);
        memcpy(&member, file.data + directory + 42, 4);
        cr_assert_eq(member, file.size - SIZE);
        cr_assert_arr_eq(file.data + member, archive, DIRECTORY);
    }
}

Test(tflite, metadata_that_compiling_would_falsify_is_dropped_or_named) {
    PUSH(&arena, &model.metadata, (Metadata){"model_control_dependencies", .value = test_bytes("edges")});
    PUSH(&arena, &model.metadata, (Metadata){"COMPRESSION_METADATA", .value = test_bytes("tables")});
    open_tree(written(&model));
    accepted();
    cr_assert_null(model_metadata(&model, "model_control_dependencies"));
    FlatRecord *buffer = child(&root, MODEL_BUFFERS, (int)flat_integer(tensor_record(WEIGHTS), TENSOR_BUFFER, 0));
    flat_set_vector(buffer, BUFFER_DATA, "few", 3);
    assert_refused("compressed for TFLite Micro");
}

Test(tflite, a_memory_plan_alone_does_not_make_a_compiled_model) {
    PUSH(&arena, &model.metadata, (Metadata){ARENA_PLAN_METADATA, .value = test_bytes("plan")});
    cr_assert_not(model_is_compiled(&model));
    model.description = "Vela 5.2.0 Optimised";
    cr_assert(model_is_compiled(&model));

    Proof *proof =
        proof_of("ethos-u55-128", "{'inputs': [{'shape': [4], 'type': 'float32'}], 'layers': [{'op': 'SIN'}]}");
    proof->options.omit_source_map = true;
    proof_compile(proof);
    cr_assert(model_is_compiled(&proof->compilation.model), "though nothing is on the NPU");
    proof_finish();
}

Test(tflite, a_composite_is_read_as_its_decomposition) {
    static const FlatLayout composite = {.fields = "s4"};
    model = test_model(&arena,
                       "{'inputs': [{'shape': [4], 'type': 'float32'}], 'layers': [{'op': 'DILATE'}],"
                       " 'subgraphs': [{'inputs': [{'shape': [4], 'type': 'float32'}], 'layers': [{'op': 'SIN'}]}]}");
    open_tree(written(&model));
    FlatRecord options = flat_record(&arena, &composite, NULL);
    flat_set_integer(&options, 1, 1, 0);
    flat_set_integer(child(&root, MODEL_CODES, 0), CODE_BUILTIN, OP_STABLEHLO_COMPOSITE, 0);
    flat_set_integer(operator_record(0), OPERATOR_OPTIONS2_TYPE, OPTIONS2_COMPOSITE, 0);
    flat_set_table(&arena, operator_record(0), OPERATOR_OPTIONS2, options);
    cr_assert_eq(accepted()->operators.items->code, OP_SIN);
    cr_assert_eq(model.graphs.count, 1);
}

Test(tflite, signatures_metadata_and_subgraphs_survive) {
    Graph copy = model.graphs.items[0];
    Signature signature = {.key = "serve", .graph = 1};
    PUSH(&arena, &signature.inputs, (SignatureEntry){"in", INPUT});
    PUSH(&arena, &signature.outputs, (SignatureEntry){"out", RESULT});
    PUSH(&arena, &model.graphs, copy);
    PUSH(&arena, &model.signatures, signature);
    PUSH(&arena, &model.metadata, (Metadata){"labels", .value = test_bytes("yes no")});
    Bytes file = written(&model);
    cr_assert(tflite_read(&arena, file, &model, &error), "%s", error.message);
    cr_assert_arr_eq(model_metadata(&model, "labels")->value.data, "yes no", 6);
    cr_assert_null(model_metadata(&model, "other"));
    cr_assert_eq(model.signatures.items->graph, 1);
    cr_assert_eq(model.signatures.items->outputs.items->tensor, RESULT);
    const uint8_t *weights = model.graphs.items[0].tensors.items[WEIGHTS].data;
    cr_assert_eq(weights, model.graphs.items[1].tensors.items[WEIGHTS].data, "shared weights are stored once");
    cr_assert_eq((weights - file.data) % 16, 0);
    model.signatures.items->inputs.items->tensor = 99;
    cr_assert_not(model_validate(&model, &error));
}

Test(tflite, takes_the_quirks_of_real_converters) {
    flat_set_integer(child(tensor_record(BIAS), TENSOR_QUANTISATION, 0), QUANTISATION_AXIS, 3, 0);
    flat_set_vector(child(tensor_record(WEIGHTS), TENSOR_QUANTISATION, 0), QUANTISATION_ZERO_POINTS, &(int64_t){0}, 1);
    flat_set_vector(child(tensor_record(RESULT), TENSOR_QUANTISATION, 0), QUANTISATION_SCALES, &(float){0}, 1);
    flat_set_vector(child(&root, MODEL_BUFFERS, 0), BUFFER_DATA, "", 0);
    flat_set_vector(tensor_record(CONVOLVED), TENSOR_SHAPE, NULL, 0);
    flat_set_integer(child(operator_record(0), OPERATOR_OPTIONS, 0), 3, 0, 0); // the depth multiplier
    const Graph *graph = accepted();
    cr_assert_eq(graph->tensors.items[BIAS].quantisation.axis, 0);
    cr_assert_eq(graph->tensors.items[RESULT].quantisation.count, 0);
    cr_assert_null(graph->tensors.items[INPUT].data);
    cr_assert_str_eq(shape_text(&arena, &graph->tensors.items[CONVOLVED].shape), "[1,4,4,2]");
    cr_assert_eq(graph->operators.items[0].options.depth_multiplier, 1);
}

// As the converter stores them: every computed dimension is open, and 1.
static void open_shapes_of(const char *network) {
    model = test_model(&arena, network);
    const Graph *graph = model.graphs.items;
    open_tree(written(&model));
    FOR_EACH (tensor, &graph->tensors) {
        static const int32_t open[] = {-1, -1, -1, -1}, ones[] = {1, 1, 1, 1};
        int index = (int)(tensor - graph->tensors.items);
        if (tensor->data || tensor->type == TYPE_INT32)
            continue;
        flat_set_vector(tensor_record(index), TENSOR_SHAPE_SIGNATURE, open, (uint32_t)tensor->shape.rank);
        if (index != graph->inputs.items[0])
            flat_set_vector(tensor_record(index), TENSOR_SHAPE, ones, (uint32_t)tensor->shape.rank);
    }
}

Test(tflite, open_shapes_follow_from_the_inputs) {
    open_shapes_of("{'inputs': [{'name': 'x', 'shape': [1, 6, 4]}], 'layers': ["
                   "{'op': 'SPACE_TO_BATCH_ND', 'name': 'b', 'inputs': ['x', [2], [[0, 0]]]},"
                   "{'op': 'SHAPE'}, {'op': 'REVERSE_V2', 'name': 's', 'axes': [0]},"
                   "{'op': 'RESHAPE', 'inputs': ['b', 's'], 'outputs': [{'shape': [4, 3, 2]}]}, {'op': 'TANH'}]}");
    const Graph *graph = accepted();
    cr_assert_str_eq(shape_text(&arena, &graph->tensors.items[graph->outputs.items[0]].shape), "[4,3,2]");
    cr_assert_null(operator_output(graph, &graph->operators.items[2], 0)->data);
}

Test(tflite, an_open_height_is_named_when_it_is_too_small) {
    open_shapes_of("{'inputs': [{'shape': [1, 4, 4, 2]}], 'layers': [{'op': 'MAX_POOL_2D', 'kernel': 2}]}");
    flat_set_vector(tensor_record(model.graphs.items->inputs.items[0]), TENSOR_SHAPE, (int32_t[]){1, 1, 1, 1}, 4);
    cr_assert_not(tflite_read(&arena, edited_file(), &model, &error));
    assert_contains(error.message, "is open and counts as 1");
}

Test(tflite, takes_a_shape_that_is_stored_twice_as_wide) {
    model = test_model(&arena, "{'inputs': [{'shape': [6]}], 'layers': [{'op': 'ADD', 'inputs': ["
                               "{'type': 'int32', 'values': [1, 2, 3]}, {'type': 'int32', 'values': [1]}]}]}");
    int constant = model.graphs.items->operators.items->inputs.items[0];
    open_tree(written(&model));
    FlatRecord *buffer = child(&root, MODEL_BUFFERS, (int)flat_integer(tensor_record(constant), TENSOR_BUFFER, 0));
    flat_set_vector(buffer, BUFFER_DATA, (int64_t[]){1, 2, 3}, sizeof(int64_t[3]));
    cr_assert_eq(integer_load(accepted()->tensors.items[constant].data, TYPE_INT32, 2), 2);
}

Test(tflite, reads_a_buffer_that_is_named_by_its_offset) {
    FlatRecord *buffer = child(&root, MODEL_BUFFERS, (int)flat_integer(tensor_record(BIAS), TENSOR_BUFFER, 0));
    flat_set_vector(buffer, BUFFER_DATA, NULL, 0);
    flat_set_integer(buffer, BUFFER_OFFSET, 5, 0);
    flat_set_integer(buffer, BUFFER_SIZE, 8, 0);
    const void *bias = accepted()->tensors.items[BIAS].data;
    cr_assert_arr_eq(bias, "FL3", 3);
    cr_assert_eq((uintptr_t)bias % 4, 0);
    flat_set_integer(buffer, BUFFER_SIZE, 1 << 20, 0);
    assert_refused("past the end");
}

Test(tflite, keeps_packed_constants_as_they_are) {
    flat_set_integer(tensor_record(WEIGHTS), TENSOR_TYPE, 19, 0); // int2
    cr_assert_null(accepted()->tensors.items[WEIGHTS].data);
    open_tree(written(&model));
    cr_assert_eq(accepted()->tensors.items[WEIGHTS].packed.size, 18);
}

Test(tflite, int4_constants_are_widened_and_packed_again) {
    static const uint8_t packed[9] = {0x78, 0x1F, [8] = 0xE0};
    FlatRecord *buffer = child(&root, MODEL_BUFFERS, (int)flat_integer(tensor_record(WEIGHTS), TENSOR_BUFFER, 0));
    flat_set_integer(tensor_record(WEIGHTS), TENSOR_TYPE, TYPE_INT4, 0);
    flat_set_vector(buffer, BUFFER_DATA, packed, sizeof packed);
    cr_assert_arr_eq(accepted()->tensors.items[WEIGHTS].data, ((int8_t[18]){-8, 7, -1, 1, [17] = -2}), 18);
    rewritten();
    buffer = child(&root, MODEL_BUFFERS, (int)flat_integer(tensor_record(WEIGHTS), TENSOR_BUFFER, 0));
    cr_assert_eq(flat_integer(tensor_record(WEIGHTS), TENSOR_TYPE, 0), TYPE_INT4);
    cr_assert_eq(flat_vector(buffer, BUFFER_DATA).count, sizeof packed);
    cr_assert_arr_eq(flat_vector(buffer, BUFFER_DATA).data, packed, sizeof packed);
    flat_set_vector(buffer, BUFFER_DATA, packed, 8);
    assert_refused("needs 9 bytes, and its buffer has 8");
}

Test(tflite, refuses_what_does_not_add_up) {
    flat_set_vector(tensor_record(BIAS), TENSOR_SHAPE, &(int32_t){3}, 1);
    assert_refused("needs 12 bytes, and its buffer has 8");
    flat_set_vector(tensor_record(WEIGHTS), TENSOR_SHAPE, (int32_t[]){1, 1, 1, 2}, 4);
    assert_refused("only 2 of its buffer's 18 bytes");
    flat_set_vector(tensor_record(INPUT), TENSOR_SHAPE, (int32_t[9]){0}, 9);
    assert_refused("9 dimensions");
    flat_set_integer(tensor_record(BIAS), TENSOR_BUFFER, 40, 0);
    assert_refused("names buffer 40");
    flat_set_integer(tensor_record(BIAS), TENSOR_EXTERNAL_BUFFER, 1, 0);
    assert_refused("in another file");
    flat_set_vector(child(tensor_record(BIAS), TENSOR_QUANTISATION, 0), QUANTISATION_ZERO_POINTS, (int64_t[3]){0}, 3);
    assert_refused("2 scales but 3 zero points");
    flat_set_integer(operator_record(1), OPERATOR_CODE, 7, 0);
    assert_refused("operator 1: it names operator code 7");
    flat_set_integer(&root, MODEL_VERSION, 2, 0);
    assert_refused("schema version 2");
    flat_set_vector(&root, MODEL_GRAPHS, NULL, 0);
    assert_refused("no graph");
}

Test(tflite, refuses_a_file_cut_at_any_byte) {
    Bytes file = written(&model);
    for (size_t size = 0; size + 16 < file.size; size++) { // the last few bytes may be padding
        cr_assert_not(tflite_read(&arena, (Bytes){arena_copy(&arena, file.data, size), size}, &model, &error));
        assert_contains(error.message, size < 8 ? "not a TensorFlow Lite model" : "cut short");
    }
}

Test(tflite, refuses_a_small_file_that_describes_a_huge_one) {
    // A root table whose subgraphs are all one table, whose tensors are all one empty table.
    enum { FAN = 2000, ROOT = 5, GRAPH = ROOT + 3 + FAN, TENSOR = GRAPH + 3 + FAN };
    uint32_t *words = NEW_ARRAY(&arena, uint32_t, TENSOR + 4);
    memcpy(words, (uint32_t[]){4 * ROOT, 0x334C4654, 10 | 8 << 16, 0, 4, 4 * (ROOT - 2), 4, FAN}, 32);
    memcpy(words + GRAPH, (uint32_t[]){(uint32_t)(4 * (GRAPH - TENSOR - 1)), 4, FAN}, 12);
    memcpy(words + TENSOR, (uint32_t[]){(uint32_t)-12, 6 | 8 << 16, 4, 4 | 4 << 16}, 16);
    for (int i = 0; i < FAN; i++) {
        words[ROOT + 3 + i] = 4 * (FAN - i);
        words[GRAPH + 3 + i] = 4 * (FAN - i);
    }
    cr_assert_not(tflite_read(&arena, (Bytes){(uint8_t *)words, 4 * (size_t)(TENSOR + 4)}, &model, &error));
    assert_contains(error.message, "far more than it holds");
}
