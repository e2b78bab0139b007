// From a recipe to a network and the options to compile it with.
#include "common/formats/tosa/tosa_file.h"
#include "common/isa/generation.h"
#include "compiler/fuzz/tosa_calls.h"
#include "compiler/fuzz/tosa_layers.h"
#include "compiler/ir/switches.h"

typedef struct {
    LayerMaker *make;
    OpCode code;
    int weight; // how often it is chosen
} LayerKind;

// Most networks are chains of the first few kinds, as real ones are, since those reach the scheduler's cascades.
enum { CHAIN_KINDS = 7 };

enum { DEEPEST_CALLS = 3 };

// clang-format off
static const LayerKind layer_kinds[] = {
    {random_convolution, OP_CONV_2D, 24}, {random_convolution, OP_DEPTHWISE_CONV_2D, 14},
    {random_pool, OP_MAX_POOL_2D, 6}, {random_pool, OP_AVERAGE_POOL_2D, 6},
    {random_binary, OP_ADD, 12}, {random_binary, OP_MUL, 6}, {random_join, OP_CONCATENATION, 8},

    {random_padded_window, OP_CONV_2D, 4}, {random_padded_window, OP_DEPTHWISE_CONV_2D, 3},
    {random_padded_window, OP_MAX_POOL_2D, 2}, {random_padded_window, OP_AVERAGE_POOL_2D, 2},
    {random_transposed, OP_TRANSPOSE_CONV, 6}, {random_fully_connected, OP_FULLY_CONNECTED, 8},
    {random_matmul, OP_BATCH_MATMUL, 4}, {random_lstm, OP_UNIDIRECTIONAL_SEQUENCE_LSTM, 2},
    {random_resize, OP_RESIZE_BILINEAR, 4}, {random_resize, OP_RESIZE_NEAREST_NEIGHBOR, 4},

    {random_binary, OP_SUB, 5}, {random_binary, OP_MAXIMUM, 2}, {random_binary, OP_MINIMUM, 2},
    {random_binary, OP_PRELU, 3}, {random_binary, OP_SQUARED_DIFFERENCE, 2},
    {random_unary, OP_RELU, 3}, {random_unary, OP_RELU6, 2}, {random_unary, OP_RELU_N1_TO_1, 1},
    {random_unary, OP_RELU_0_TO_1, 1}, {random_unary, OP_LEAKY_RELU, 3}, {random_unary, OP_LOGISTIC, 3},
    {random_unary, OP_TANH, 3}, {random_unary, OP_HARD_SWISH, 2}, {random_unary, OP_GELU, 1}, {random_unary, OP_ELU, 1},
    {random_unary, OP_EXP, 1}, {random_unary, OP_LOG, 1}, {random_unary, OP_RSQRT, 1}, {random_unary, OP_ABS, 2},
    {random_unary, OP_SQRT, 1}, {random_conversion, OP_QUANTIZE, 6}, {random_conversion, OP_CAST, 1},
    {random_softmax, OP_SOFTMAX, 4}, {random_softmax, OP_LOG_SOFTMAX, 1}, {random_softmax, OP_L2_NORMALIZATION, 1},
    {random_reduction, OP_MEAN, 5}, {random_reduction, OP_SUM, 3}, {random_reduction, OP_REDUCE_MAX, 2},
    {random_reduction, OP_REDUCE_MIN, 2}, {random_reduction, OP_ARG_MAX, 2}, {random_reduction, OP_ARG_MIN, 1},
    {random_integers, OP_ADD, 2}, {random_integers, OP_NEG, 1}, {random_integers, OP_FLOOR_DIV, 1},
    {random_integers, OP_FLOOR_MOD, 1},
    {random_logic, OP_SELECT, 2}, {random_logic, OP_LOGICAL_NOT, 1}, {random_logic, OP_LOGICAL_AND, 1},
    {random_logic, OP_LOGICAL_OR, 1}, {random_logic, OP_REDUCE_ANY, 1}, {random_logic, OP_REDUCE_ALL, 1},
    {random_scatter, OP_SCATTER_ND, 1},
    {random_float, OP_SIN, 3}, {random_twin, OP_RELU, 6}, {random_state, OP_ADD, 1},

    {random_pad, OP_PAD, 6}, {random_pad, OP_PADV2, 2}, {random_pad, OP_MIRROR_PAD, 2},
    {random_reshape, OP_RESHAPE, 8}, {random_reshape, OP_SQUEEZE, 1}, {random_reshape, OP_EXPAND_DIMS, 1},
    {random_reshape, OP_SHAPE, 1}, {random_transpose, OP_TRANSPOSE, 10},
    {random_slice, OP_SLICE, 5}, {random_slice, OP_STRIDED_SLICE, 5}, {random_join, OP_PACK, 2},
    {random_split, OP_SPLIT, 2}, {random_split, OP_SPLIT_V, 2}, {random_split, OP_UNPACK, 2},
    {random_repeat, OP_TILE, 2}, {random_repeat, OP_BROADCAST_TO, 1}, {random_repeat, OP_REVERSE_V2, 2},
    {random_gather, OP_GATHER, 2}, {random_gather, OP_GATHER_ND, 1},
    {random_block, OP_SPACE_TO_DEPTH, 2}, {random_block, OP_DEPTH_TO_SPACE, 2},
    {random_block, OP_SPACE_TO_BATCH_ND, 1}, {random_block, OP_BATCH_TO_SPACE_ND, 2},
};
// clang-format on

Recipe recipe_from_seed(uint64_t seed) {
    Random random = {seed};
    random.state = random_next(&random);
    Recipe recipe = {.layer_count = (int)random_between(&random, 1, random_next(&random) % 3 ? 4 : MOST_LAYERS)};
    for (int i = 0; i < MOST_CHOICES; i++) {
        recipe.target.values[i] = (uint32_t)random_next(&random);
        recipe.input.values[i] = (uint32_t)random_next(&random);
        for (int layer = 0; layer < recipe.layer_count; layer++)
            recipe.layers[layer].values[i] = (uint32_t)random_next(&random);
    }
    return recipe;
}

static void start_choices(Maker *maker, Choices *choices) {
    maker->choices = choices;
    maker->used = 0;
    maker->failed = false;
}

static void end_choices(Maker *maker) {
    while (maker->used < MOST_CHOICES)
        maker_choose(maker, 1);
}

static Shape choose_input_shape(Maker *maker, bool chain) {
    Shape shape = {.rank = chain ? 4 : ONE_OF(maker, 4, 4, 4, 4, 4, 4, 4, 3, 3, 2, 2, 1, 5, 6)};
    for (int axis = 0; axis < shape.rank; axis++) {
        int from_end = shape.rank - 1 - axis;
        shape.dims[axis] = from_end == 0  ? maker_depth(maker)
                           : from_end < 3 ? maker_extent(maker)
                                          : ONE_OF(maker, 1, 1, 1, 1, 1, 1, 2, 3);
    }
    if (chain)
        shape.dims[1] += between(maker, 0, 40);
    // Most faults show at any size, so few networks are large. Those may have one long axis, up to and past the longest
    // that an operation can have.
    bool large = one_in(maker, 20);
    maker->most_elements = large ? 150000 : 12000;
    if (large && maker_choose(maker, 2)) {
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = shape.dims[axis] > 20 ? 2 : 1;
        int axis = maker_axis(maker, shape.rank);
        shape.dims[axis] = ONE_OF(maker, 255, 256, 257, 300, 1025, 4097, 32769, 65536, 65537);
    }
    for (int axis = 0; shape_elements(&shape) > maker->most_elements / 2; axis = (axis + 1) % shape.rank)
        shape.dims[axis] = (shape.dims[axis] + 1) / 2;
    return shape;
}

static const LayerKind *choose_kind(Maker *maker, bool chain) {
    int total = 0, count = chain && !one_in(maker, 5) ? CHAIN_KINDS : COUNT_OF(layer_kinds);
    for (int i = 0; i < count; i++)
        total += layer_kinds[i].weight;
    const LayerKind *kind = layer_kinds;
    for (int pick = maker_choose(maker, total); pick >= kind->weight; kind++)
        pick -= kind->weight;
    return kind;
}

// What is known of each tensor beyond the graph.
typedef struct {
    IntList exposed; // those that are outputs even if something reads them
    IntList cut;     // the operators to leave out
} Marks;

static void add_layer(Maker *maker, Choices *choices, bool chain, Marks *marks) {
    Graph before = *maker->graph;
    IntList values = maker->values;
    start_choices(maker, choices);
    const LayerKind *kind = maker->graph->is_tosa ? &(LayerKind){.make = tosa_add_layer} : choose_kind(maker, chain);
    int back = one_in(maker, 5) ? maker_choose(maker, values.count) : 0, input = values.items[values.count - 1 - back];
    bool exposed = one_in(maker, 10);
    kind->make(maker, kind->code, input);
    end_choices(maker);
    if (maker->failed) {
        *maker->graph = before;
        maker->values = values;
        return;
    }
    if (exposed)
        PUSH(maker->arena, &marks->exposed, input);
    for (int i = before.operators.count; choices->cut && i < maker->graph->operators.count; i++)
        PUSH(maker->arena, &marks->cut, i);
}

// Copies each tensor to the new graph when it is first met, and gives the list the new indices.
static void renumber(Arena *arena, const Graph *from, Graph *to, int *new_indices, IntList *tensors) {
    FOR_EACH (index, tensors) {
        if (*index == NO_TENSOR)
            continue;
        if (new_indices[*index] == NO_TENSOR) {
            new_indices[*index] = to->tensors.count;
            PUSH(arena, &to->tensors, from->tensors.items[*index]);
        }
        *index = new_indices[*index];
    }
}

static bool is_cut(const Marks *marks, int op) {
    FOR_EACH (cut, &marks->cut)
        if (*cut == op)
            return true;
    return false;
}

// What nothing writes is an input. What nothing reads is an output, and so is what was marked as exposed.
static void find_interface(Arena *arena, Graph *graph, const Marks *marks, const int *new_indices) {
    bool *read = NEW_ARRAY(arena, bool, graph->tensors.count), *written = NEW_ARRAY(arena, bool, graph->tensors.count);
    FOR_EACH (op, &graph->operators) {
        FOR_EACH (input, &op->inputs)
            if (*input != NO_TENSOR)
                read[*input] = true;
        FOR_EACH (output, &op->outputs)
            written[*output] = true;
    }
    FOR_EACH (tensor, &marks->exposed)
        if (new_indices[*tensor] != NO_TENSOR)
            read[new_indices[*tensor]] = false;
    for (int i = 0; i < graph->tensors.count; i++) {
        if (!written[i] && !graph->tensors.items[i].data && !graph->tensors.items[i].is_variable)
            PUSH(arena, &graph->inputs, i);
        if (written[i] && !read[i])
            PUSH(arena, &graph->outputs, i);
    }
}

// Keeps the operators that are not cut, and the tensors that they touch.
static Graph finish_graph(Arena *arena, const Graph *draft, const Marks *marks) {
    Graph graph = {.name = "main", .is_tosa = draft->is_tosa};
    int *new_indices = NEW_ARRAY(arena, int, draft->tensors.count);
    for (int i = 0; i < draft->tensors.count; i++)
        new_indices[i] = NO_TENSOR;
    for (int i = 0; i < draft->operators.count; i++) {
        if (is_cut(marks, i))
            continue;
        Operator op = draft->operators.items[i];
        renumber(arena, draft, &graph, new_indices, &op.inputs);
        renumber(arena, draft, &graph, new_indices, &op.outputs);
        op.source = graph.operators.count;
        PUSH(arena, &graph.operators, op);
    }
    find_interface(arena, &graph, marks, new_indices);
    return graph;
}

// Half of the cases disable nothing, a quarter one switch, and a quarter many.
static void choose_disabled(Maker *maker, CompileOptions *options) {
    enum { DISABLE_ONE = 2, DISABLE_MANY, STYLES };
    int style = maker_choose(maker, STYLES), lone = maker_choose(maker, SWITCH_COUNT);
    if (style == DISABLE_ONE)
        options->disabled[lone] = true;
    for (Switch which = 0; style == DISABLE_MANY && which < SWITCH_COUNT; which++)
        options->disabled[which] = one_in(maker, switches[which].is_lowering ? 8 : 3);
}

// A budget is up to three times the largest tensor.
static int64_t choose_budget(Maker *maker, const Graph *graph) {
    int64_t largest = 0;
    FOR_EACH (tensor, &graph->tensors)
        largest = max64(largest, tensor->data ? 0 : tensor_bytes(tensor));
    return 2 * largest * maker_choose(maker, 24) / 16;
}

static bool choose_options(Maker *maker, const NpuConfig *wanted, FuzzCase *made, Error *error) {
    const NpuConfig *npu = &npu_configs[(2 + maker_choose(maker, npu_config_count)) % npu_config_count];
    npu = wanted ? wanted : npu;
    static const char *const systems[PRODUCT_COUNT][2] = {
        [PRODUCT_U55] = {"Ethos_U55_High_End_Embedded", "Ethos_U55_High_End_Embedded"},
        [PRODUCT_U65] = {"Ethos_U65_High_End", "Ethos_U65_High_End"},
        [PRODUCT_U85] = {"Ethos_U85_SYS_DRAM_Low", "Ethos_U85_SYS_DRAM_High"}};
    static const char *const modes[] = {"Shared_Sram", "Shared_Sram", "Sram_Only", "Dedicated_Sram", "Dedicated_Sram"};
    TargetOptions *target = &made->target;
    *target = (TargetOptions){.accelerator = npu->spec,
                              .system_config = systems[npu->product][npu->macs > 512],
                              .memory_mode = modes[maker_choose(maker, npu->product == PRODUCT_U55 ? 3 : 5)]};
    PUSH(maker->arena, &target->config_files, "Arm/vela.ini");
    int aim = maker_choose(maker, 3);
    int64_t budget = choose_budget(maker, made->model.graphs.items);
    target->has_arena_cache_size = aim == 2;
    target->arena_cache_size = aim == 2 ? budget : 0;
    CompileOptions *options = &made->options;
    *options = (CompileOptions){.optimise = aim == 1 ? OPTIMISE_SIZE : OPTIMISE_PERFORMANCE, .threads = 1};
    options->effort = one_in(maker, 30);
    options->cop2 = options->separate_io_regions = one_in(maker, 10);
    options->cpu_tensor_alignment = one_in(maker, 16) ? 64 : 0;
    choose_disabled(maker, options);
    options->separate_io_regions &=
        made->model.graphs.count == 1 || (limits_of(npu)->has_branches && is_enabled(options, SWITCH_BRANCH));
    end_choices(maker);
    return target_resolve(maker->arena, target, &options->target, error);
}

static void add_first_input(Maker *maker, bool chain) {
    if (maker->graph->is_tosa) {
        tosa_add_first_input(maker, choose_input_shape(maker, chain));
        return;
    }
    DataType type = (DataType)ONE_OF(maker, TYPE_INT8, TYPE_INT8, TYPE_INT8, TYPE_INT8, TYPE_INT8, TYPE_INT8, TYPE_INT8,
                                     TYPE_INT8, TYPE_UINT8, TYPE_UINT8, TYPE_UINT8, TYPE_INT16, TYPE_INT16, TYPE_INT16,
                                     TYPE_INT16, TYPE_INT32);
    Format format = maker_format(maker, type, 2 / typical_steps(type));
    maker_add_input(maker, format, choose_input_shape(maker, chain));
}

bool recipe_build(Arena *arena, Recipe *recipe, FuzzCase *made, Error *error) {
    Graph draft = {.is_tosa = recipe->is_tosa};
    Marks marks = {0};
    Maker maker = {.arena = arena, .graph = &draft};
    start_choices(&maker, &recipe->input);
    bool chain = one_in(&maker, 3);
    add_first_input(&maker, chain);
    int input_choices = maker.used;
    for (int i = 0; i < recipe->layer_count; i++)
        add_layer(&maker, &recipe->layers[i], chain, &marks);
    *made = (FuzzCase){0};
    PUSH(arena, &made->model.graphs, finish_graph(arena, &draft, &marks));
    start_choices(&maker, &recipe->input);
    maker.used = input_choices;
    bool may_call = recipe->is_tosa && made->model.graphs.items->operators.count;
    for (int depth = 0; may_call && depth < DEEPEST_CALLS && one_in(&maker, depth ? 2 : 6); depth++)
        tosa_wrap_in_call(&maker, &made->model);
    end_choices(&maker);
    start_choices(&maker, &recipe->target);
    if (!choose_options(&maker, recipe->npu, made, error))
        return false;
    if (!recipe->is_tosa)
        return graph_validate(made->model.graphs.items, error);
    return tosa_write(arena, &made->model, &made->tosa_file, error) &&
           tosa_read(arena, made->tosa_file, &made->model, error);
}
