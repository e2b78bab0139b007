// A runtime resets a variable tensor of int8 to its zero point. So a variable that starts with all its bytes alike
// needs no subgraph to initialise it, whatever its own type.
#include "compiler/import/tflite/resources.h"

#include "common/base/map.h"
#include "common/graph/npu_operator.h"
#include "compiler/import/tflite/lowerings.h"
#include "compiler/legalise/pointwise.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    const Tensor *like; // the first value that it was given or read as
    bool has_start;
    int8_t start; // each of its bytes, before the first inference
    int tensor;
} HeldResource;

typedef struct {
    Arena *arena;
    const Model *source;
    Map by_name;
    LIST(HeldResource) resources;
} ResourceSurvey;

enum { NO_RESOURCE = -1 };

static bool is_access(const Operator *op) {
    return op->code == OP_READ_VARIABLE || op->code == OP_ASSIGN_VARIABLE;
}

static int resource_named(ResourceSurvey *survey, const Options *options) {
    const char *name = held_variable_name(survey->arena, options);
    int *index = map_slot(survey->arena, &survey->by_name, (Bytes){(const uint8_t *)name, strlen(name)});
    if (*index < 0) {
        *index = survey->resources.count;
        PUSH(survey->arena, &survey->resources, (HeldResource){name, .tensor = NO_TENSOR});
    }
    return *index;
}

// For each tensor of the graph, the resource that it is a handle to.
static const int *find_handles(ResourceSurvey *survey, const Graph *graph) {
    int *handles = NEW_ARRAY(survey->arena, int, graph->tensors.count);
    for (int t = 0; t < graph->tensors.count; t++)
        handles[t] = NO_RESOURCE;
    FOR_EACH (op, &graph->operators)
        if (op->code == OP_VAR_HANDLE && op->outputs.count == 1)
            handles[op->outputs.items[0]] = resource_named(survey, &op->options);
    return handles;
}

// The resource that an operator reads or assigns, or NULL if it does so in a way that the NPU cannot.
static HeldResource *accessed(ResourceSurvey *survey, const Graph *graph, const int *handles, const Operator *op) {
    bool reads = op->code == OP_READ_VARIABLE;
    const Tensor *value = reads ? operator_output(graph, op, 0) : operator_input(graph, op, 1);
    if (!value || !operator_input(graph, op, 0) || handles[op->inputs.items[0]] == NO_RESOURCE ||
        !type_is_among(value->type, TYPES_MOVABLE) || value->shape_varies || value->packed.data || value->is_variable ||
        tensor_bytes(value) < 1 || tensor_bytes(value) > INT32_MAX)
        return NULL;
    HeldResource *resource = &survey->resources.items[handles[op->inputs.items[0]]];
    resource->like = resource->like ? resource->like : value;
    return value->type == resource->like->type && shape_equal(&value->shape, &resource->like->shape) ? resource : NULL;
}

static bool survey_initialiser(ResourceSurvey *survey, const Graph *graph) {
    const int *handles = find_handles(survey, graph);
    FOR_EACH (op, &graph->operators) {
        if (op->code == OP_VAR_HANDLE)
            continue;
        HeldResource *resource = op->code == OP_ASSIGN_VARIABLE ? accessed(survey, graph, handles, op) : NULL;
        const int8_t *bytes = resource ? operator_input(graph, op, 1)->data : NULL;
        if (!bytes || memcmp(bytes, bytes + 1, (size_t)tensor_bytes(resource->like) - 1) != 0)
            return false;
        resource->has_start = true;
        resource->start = bytes[0];
    }
    return true;
}

static bool names_a_resource(const Graph *graph, const IntList *tensors, int first) {
    for (int i = first; i < tensors->count; i++)
        if (tensors->items[i] != NO_TENSOR && graph->tensors.items[tensors->items[i]].type == TYPE_RESOURCE)
            return true;
    return false;
}

// What nothing has assigned reads as the zero point.
static bool note_access(ResourceSurvey *survey, const Graph *graph, const int *handles, const Operator *op) {
    HeldResource *resource = accessed(survey, graph, handles, op);
    if (!resource || resource->has_start)
        return resource;
    resource->has_start = true;
    resource->start = (int8_t)tensor_zero_point(resource->like);
    return type_bytes(resource->like->type) == 1 || tensor_zero_point(resource->like) == 0;
}

// The only other subgraph may be an initialiser, which is called before any variable is used.
static bool survey_graph(ResourceSurvey *survey, const Graph *graph, const int *handles) {
    int uncalled = survey->source->graphs.count - 1;
    bool has_access = false;
    FOR_EACH (op, &graph->operators) {
        if (op->code == OP_CALL_ONCE &&
            (has_access || uncalled-- != 1 || !survey_initialiser(survey, &survey->source->graphs.items[1])))
            return false;
        if (names_a_resource(graph, &op->inputs, is_access(op)) || op->code == OP_CUSTOM ||
            (is_access(op) && !note_access(survey, graph, handles, op)))
            return false;
        has_access |= is_access(op);
    }
    return has_access && uncalled == 0 && !names_a_resource(graph, &graph->outputs, 0);
}

static int variable_tensor(Arena *arena, Graph *graph, HeldResource *resource) {
    static const float scale = 1;
    if (resource->tensor != NO_TENSOR)
        return resource->tensor;
    const int32_t *start = arena_copy(arena, &(int32_t){resource->start}, sizeof *start);
    PUSH(arena, &graph->tensors,
         (Tensor){resource->name,
                  TYPE_INT8,
                  {1, {(int32_t)tensor_bytes(resource->like)}},
                  {1, 0, &scale, start},
                  .is_variable = true});
    return resource->tensor = graph->tensors.count - 1;
}

static bool may_hold(const Model *source, const CompileOptions *options) {
    static const OpCode codes[] = {OP_VAR_HANDLE, OP_READ_VARIABLE, OP_ASSIGN_VARIABLE, OP_CALL_ONCE};
    FOR_EACH (name, &options->ignored_operators)
        for (int i = 0; i < COUNT_OF(codes); i++)
            if (strcasecmp(*name, op_code_name(codes[i])) == 0)
                return false;
    FOR_EACH (signature, &source->signatures)
        if (signature->graph > 0)
            return false;
    return takes_further_lowerings(options) && is_enabled(options, SWITCH_LOWER_VARIABLES) &&
           !source->graphs.items->is_tosa;
}

const Model *hold_resources(Arena *arena, const Model *source, const CompileOptions *options) {
    if (!may_hold(source, options))
        return source;
    ResourceSurvey survey = {arena, .source = source};
    const int *handles = find_handles(&survey, source->graphs.items);
    if (!survey.resources.count || !survey_graph(&survey, source->graphs.items, handles))
        return source;
    Graph graph = graph_copy(arena, source->graphs.items);
    FOR_EACH (op, &graph.operators) {
        if (op->code == OP_VAR_HANDLE || op->code == OP_CALL_ONCE)
            *op = (Operator){OP_VAR_HANDLE, .source = op->source};
        if (!is_access(op))
            continue;
        int *inputs = op->inputs.items = arena_copy(arena, op->inputs.items, (size_t)op->inputs.count * sizeof(int));
        inputs[0] = variable_tensor(arena, &graph, &survey.resources.items[handles[inputs[0]]]);
    }
    Model *held = arena_copy(arena, source, sizeof *source);
    held->graphs = (Model){0}.graphs;
    PUSH(arena, &held->graphs, graph);
    return held;
}

bool lower_held_resource(Builder *builder, const Operator *op) {
    if (op->code == OP_VAR_HANDLE)
        return op->outputs.count == 0;
    const Tensor *variable = is_access(op) ? operator_input(graph_of(builder), op, 0) : NULL;
    if (!variable || !variable->is_variable || variable->type == TYPE_RESOURCE)
        return false;
    bool reads = op->code == OP_READ_VARIABLE;
    Array value = tensor_array(builder, reads ? op->outputs.items[0] : op->inputs.items[1]), state = value;
    state.buffer = tensor_view(builder, op->inputs.items[0]).buffer;
    add_copy(builder, reads ? state : value, reads ? value : state);
    return true;
}
