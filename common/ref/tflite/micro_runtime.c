#include "common/ref/tflite/micro_runtime.h"

#include "common/base/integers.h"
#include "common/base/map.h"
#include "common/formats/flatbuffers/flexbuffer.h"
#include "common/ref/tflite/micro_signal.h"
#include "common/ref/tflite/micro_types.h"

#include <ctype.h>

enum {
    RUNTIME_ALIGNMENT = 16,
    PLAN_HEADER_WORDS = 3,
    // In bytes, with 64-bit pointers. The planner's tables count too, though it frees them before the first inference.
    FIXED_RECORDS = 1024,
    GRAPH_RECORDS = 64,
    TENSOR_RECORDS = 112,
    BOUNDARY_RECORDS = 128, // for each input and output of the model
    NPU_OPERATOR_RECORDS = 320,
    CPU_OPERATOR_RECORDS = 768,
    OPERAND_RECORDS = 16,
    PREPARE_RECORDS = 128,      // for each operand, only while its operator is set up
    CHANNEL_RECORDS = 8,        // a multiplier and a shift
    TABLE_BYTES = 513 * 2 + 14, // an int16 look-up table, aligned
};

static int64_t aligned_bytes(const Tensor *tensor) {
    if (!tensor || tensor->packed.size)
        return 0;
    // The types that are not of whole bytes take at most one for each element.
    return round_up(max64(tensor_bytes(tensor), shape_elements(&tensor->shape)), RUNTIME_ALIGNMENT);
}

static int64_t last_dimension(const Tensor *tensor) {
    return tensor && tensor->shape.rank ? tensor->shape.dims[tensor->shape.rank - 1] : 1;
}

static int64_t detection_scratch(const Graph *graph, const Operator *op) {
    const Tensor *scores = operator_input(graph, op, 1);
    double detections = 0;
    if (!scores || !flexbuffer_number(op->custom_options, "max_detections", &detections))
        return 0;
    int64_t classes = last_dimension(scores), boxes = shape_elements(&scores->shape) / max64(classes, 1);
    int64_t kept = detections > 0 && detections < INT16_MAX ? (int64_t)detections : 0;
    return 4 * boxes * (8 + classes + 3 * kept + max64(classes, kept) + min64(boxes, kept)) + 1024;
}

// What CMSIS-NN asks for with Helium, which is no less than without: four columns of the input, a block of 124 channels
// of them for a depthwise convolution, or the rows of sums and the reversed weights of a transposed one.
static int64_t cmsis_scratch(const Graph *graph, const Operator *op) {
    if (op->code != OP_CONV_2D && op->code != OP_DEPTHWISE_CONV_2D && op->code != OP_TRANSPOSE_CONV)
        return 0;
    const Tensor *input = operator_input(graph, op, op->code == OP_TRANSPOSE_CONV ? 2 : 0);
    const Tensor *weights = operator_input(graph, op, 1);
    if (!input || !weights || input->shape.rank != 4 || weights->shape.rank != 4 || !type_is_integer(input->type))
        return 0;
    const int32_t *filter = weights->shape.dims;
    int64_t taps = (int64_t)filter[1] * filter[2], bytes = type_bytes(input->type);
    int64_t columns = 4 * round_up(taps * last_dimension(input) * bytes, 16) + RUNTIME_ALIGNMENT;
    if (op->code == OP_CONV_2D)
        return columns;
    if (op->code == OP_DEPTHWISE_CONV_2D) // with one channel it runs as a convolution, on a copy of its weights
        return bytes > 1 ? columns : max64(taps * 4 * 124, last_dimension(input) == 1 ? columns + taps * filter[3] : 0);
    int64_t width = (int64_t)(input->shape.dims[2] - 1) * op->options.stride_w + max64(filter[2], op->options.stride_w);
    int64_t sums = 4 * width * filter[0] * max64(filter[1], op->options.stride_h);
    return max64(sums, columns) + shape_elements(&weights->shape);
}

static int64_t kernel_scratch(const Graph *graph, const Operator *op) {
    const Tensor *output = operator_output(graph, op, 0);
    int64_t elements = output ? shape_elements(&output->shape) : 0;
    switch (op->code) {
    case OP_CONV_2D:
    case OP_DEPTHWISE_CONV_2D:
    case OP_FULLY_CONNECTED: { // int4 weights are widened for each inference
        const Tensor *weights = operator_input(graph, op, 1);
        int64_t widened = tensor_stored_type(weights) == TYPE_INT4 ? shape_elements(&weights->shape) : 0;
        return round_up(widened, RUNTIME_ALIGNMENT) + cmsis_scratch(graph, op);
    }
    case OP_MEAN:
    case OP_SUM:
        return 4 * elements;
    case OP_TRANSPOSE_CONV:
        return output && output->type == TYPE_INT16 ? 8 * (elements + last_dimension(output))
                                                    : max64(4 * elements, cmsis_scratch(graph, op));
    case OP_UNIDIRECTIONAL_SEQUENCE_LSTM:
    case OP_SVDF: {
        // An LSTM has four copies of its cells. An SVDF has an int32 for each filter and each unit.
        int64_t bytes = 0, copies = op->code == OP_SVDF ? 8 : 4;
        FOR_EACH (input, &op->inputs)
            if (*input != NO_TENSOR && graph->tensors.items[*input].is_variable)
                bytes += copies * aligned_bytes(&graph->tensors.items[*input]);
        return bytes;
    }
    case OP_CUSTOM:
        return strcmp(op->custom_code, "TFLite_Detection_PostProcess") == 0 ? detection_scratch(graph, op) : 0;
    default:
        return 0;
    }
}

// What a kernel keeps for as long as the model is loaded.
static int64_t kernel_data(const Graph *graph, const Operator *op) {
    switch (op->code) {
    case OP_CONV_2D:
    case OP_DEPTHWISE_CONV_2D:
    case OP_TRANSPOSE_CONV:
    case OP_FULLY_CONNECTED:
        return CHANNEL_RECORDS * last_dimension(operator_output(graph, op, 0));
    case OP_SOFTMAX:
        return 2 * TABLE_BYTES;
    case OP_BATCH_MATMUL: // transposed copies
        return aligned_bytes(operator_input(graph, op, 0)) + aligned_bytes(operator_input(graph, op, 1));
    case OP_ASSIGN_VARIABLE:
        return aligned_bytes(operator_input(graph, op, 1));
    case OP_CUSTOM:
        return signal_kernel_bytes(graph, op);
    default:
        return 0;
    }
}

static void add_operator(RuntimeArena *arena, const Graph *graph, const Operator *op) {
    int64_t operands = op->inputs.count + op->outputs.count + op->intermediates.count;
    int64_t scratch = kernel_scratch(graph, op) + operands * PREPARE_RECORDS;
    // Setting up copies each operand's zero points.
    FOR_EACH (input, &op->inputs)
        if (*input != NO_TENSOR)
            scratch += 4 * (int64_t)graph->tensors.items[*input].quantisation.count;
    arena->scratch = max64(arena->scratch, scratch);
    arena->bookkeeping += (is_npu_operator(op) ? NPU_OPERATOR_RECORDS : CPU_OPERATOR_RECORDS) +
                          operands * OPERAND_RECORDS + kernel_data(graph, op);
}

// The plan has an offset, or -1, for each tensor of each graph in turn.
static int64_t planned_offset(const Metadata *plan, size_t position) {
    int32_t offset = -1;
    size_t at = (PLAN_HEADER_WORDS + position) * sizeof offset;
    if (plan && at + sizeof offset <= plan->value.size)
        memcpy(&offset, plan->value.data + at, sizeof offset);
    return offset;
}

RuntimeArena runtime_arena(const Model *model) {
    if (!model->graphs.count) // a container that this runtime does not read
        return (RuntimeArena){0};
    const Metadata *plan = model_metadata(model, ARENA_PLAN_METADATA);
    const Graph *entry = &model->graphs.items[model->entry];
    int64_t boundary = entry->inputs.count + entry->outputs.count;
    RuntimeArena arena = {.bookkeeping = FIXED_RECORDS + boundary * BOUNDARY_RECORDS};
    size_t position = 0;
    FOR_EACH (graph, &model->graphs) {
        arena.bookkeeping += GRAPH_RECORDS + (int64_t)graph->tensors.count * TENSOR_RECORDS;
        FOR_EACH (tensor, &graph->tensors) {
            int64_t offset = planned_offset(plan, position++);
            if (!tensor->data && offset >= 0)
                arena.planned = max64(arena.planned, offset + aligned_bytes(tensor));
            else if (!tensor->data)
                arena.unplanned += aligned_bytes(tensor);
        }
        FOR_EACH (op, &graph->operators)
            add_operator(&arena, graph, op);
    }
    arena.total = round_up(arena.planned + arena.unplanned + arena.scratch + arena.bookkeeping, RUNTIME_ALIGNMENT);
    return arena;
}

// Any other kernel's method is "Add" and the operator's name in camel case, as with CONV_2D and AddConv2D.
static const ResolverEntry irregular_kernels[] = {
    {NPU_CUSTOM_CODE, "AddEthosU"},
    {"BATCH_MATMUL", "AddBatchMatMul"},
    {"CUMSUM", "AddCumSum"},
    {"PADV2", "AddPadV2"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "AddUnidirectionalSequenceLSTM"},
    {"CIRCULAR_BUFFER", "AddCircularBuffer"},
    {"TFLite_Detection_PostProcess", "AddDetectionPostprocess"},
    {"TFLM_DECODE", "AddDecode"},
    {"SignalDelay", "AddDelay"},
    {"SignalEnergy", "AddEnergy"},
    {"SignalFftAutoScale", "AddFftAutoScale"},
    {"SignalFilterBank", "AddFilterBank"},
    {"SignalFilterBankLog", "AddFilterBankLog"},
    {"SignalFilterBankSpectralSubtraction", "AddFilterBankSpectralSubtraction"},
    {"SignalFilterBankSquareRoot", "AddFilterBankSquareRoot"},
    {"SignalFramer", "AddFramer"},
    {"SignalIrfft", "AddIrfft"},
    {"SignalOverlapAdd", "AddOverlapAdd"},
    {"SignalPCAN", "AddPCAN"},
    {"SignalRfft", "AddRfft"},
    {"SignalStacker", "AddStacker"},
    {"SignalWindow", "AddWindow"},
};

static const char *method_of(Arena *arena, const Operator *op, const char *kind) {
    for (int i = 0; i < COUNT_OF(irregular_kernels); i++)
        if (strcmp(irregular_kernels[i].kind, kind) == 0)
            return irregular_kernels[i].method;
    if (!micro_has_kernel(op->code))
        return NULL;
    char *method = arena_printf(arena, "Add%s", kind), *end = method + strlen("Add");
    for (const char *at = kind; *at; at++) {
        bool capital = at == kind || !isalpha((unsigned char)at[-1]);
        if (*at != '_')
            *end++ = capital ? *at : (char)tolower((unsigned char)*at);
    }
    *end = '\0';
    return method;
}

ResolverEntries runtime_resolver_entries(Arena *arena, const Model *model) {
    ResolverEntries entries = {0};
    Map seen = {0};
    FOR_EACH (graph, &model->graphs) {
        FOR_EACH (op, &graph->operators) {
            const char *kind = op->code == OP_CUSTOM ? op->custom_code : op_code_name(op->code);
            int *slot = map_slot(arena, &seen, map_text_key(kind));
            if (*slot < 0)
                PUSH(arena, &entries, (ResolverEntry){kind, method_of(arena, op, kind)});
            *slot = 0;
        }
    }
    return entries;
}

int runtime_resource_variables(const Model *model) {
    int count = 0;
    FOR_EACH (graph, &model->graphs)
        FOR_EACH (op, &graph->operators)
            count += op->code == OP_VAR_HANDLE;
    return count;
}
