// The table of kernels: which operators the reference runs, and on which types.
#include "common/ref/tflite/interpreter.h"
#include "common/ref/tflite/kernel.h"

#include <ctype.h>
#include <string.h>

// Sets of types. A tensor of 8 or 16 bits is in the first three if it is quantised, and otherwise in PLAIN.
enum {
    INT8 = 1 << 0,
    UINT8 = 1 << 1,
    INT16 = 1 << 2,
    PLAIN = 1 << 3,
    INT32 = 1 << 4,
    INT64 = 1 << 5,
    FLOAT = 1 << 6,
    HALF = 1 << 7,
    BOOL = 1 << 8,
    OTHER = 1 << 9, // of whole bytes, up to 8, which can be moved about
    HANDLE = 1 << 10,
    UNSIGNED = 1 << 11, // of 16 or 32 bits
    BYTES = INT8 | UINT8,
    QUANTISED = BYTES | INT16,
    INDEX = INT32 | INT64,
    SIGNAL = QUANTISED | FLOAT,
    NUMBER = SIGNAL | PLAIN | INDEX,
    ANY = NUMBER | HALF | BOOL | UNSIGNED | OTHER,
};

// `operands` has a letter for each input, then '>' and one for each output:
//     T  one of `types`, and the same for every T     U  one of `other_types`
//     I  int32 or int64                               R  a resource
//     H  int16      N  int32      W  uint32      L  uint64      B  bool
// A small letter is optional, and '*' repeats the letter before it.
typedef struct {
    Kernel *run; // NULL for the operators that the interpreter itself carries out
    const char *operands;
    int types, other_types;
    TypeTest *accepts; // any further condition
} KernelRow;

static bool scatter_accepts(const Graph *graph, const Operator *op) {
    return operator_input(graph, op, 1)->type != TYPE_INT16;
}

static bool softmax_accepts(const Graph *graph, const Operator *op) {
    DataType input = operator_input(graph, op, 0)->type, output = operator_output(graph, op, 0)->type;
    return input == output || (type_bytes(input) == 1 && output == TYPE_INT16);
}

static bool quantize_accepts(const Graph *graph, const Operator *op) {
    const Tensor *input = operator_input(graph, op, 0);
    return operator_output(graph, op, 0)->quantisation.count &&
           (input->type == TYPE_FLOAT32 || input->quantisation.count);
}

static bool scales_on_all_or_none(const Graph *graph, const Operator *op) {
    bool quantised = is_quantised(operator_output(graph, op, 0));
    FOR_EACH (input, &op->inputs)
        if (is_quantised(&graph->tensors.items[*input]) != quantised)
            return false;
    return true;
}

static bool is_wider_than_bytes(const Graph *graph, const Operator *op) {
    return type_bytes(operator_input(graph, op, 0)->type) > 1;
}

static const KernelRow kernels[OP_CODE_COUNT] = {
    [OP_CONV_2D] = {run_convolution, "TUu>T", SIGNAL, NUMBER, product_accepts},
    [OP_DEPTHWISE_CONV_2D] = {run_depthwise, "TUu>T", SIGNAL, NUMBER, product_accepts},
    [OP_TRANSPOSE_CONV] = {run_transposed_convolution, "IUTu>T", SIGNAL, NUMBER, product_accepts},
    [OP_FULLY_CONNECTED] = {run_fully_connected, "TUu>T", SIGNAL, NUMBER, product_accepts},
    [OP_BATCH_MATMUL] = {run_batch_matmul, "TU>T", SIGNAL, SIGNAL, batch_matmul_accepts},
    [OP_UNIDIRECTIONAL_SEQUENCE_LSTM] = {run_lstm, "Tu*>T", INT8 | INT16 | FLOAT, NUMBER, lstm_accepts},

    [OP_AVERAGE_POOL_2D] = {run_pool, "T>T", SIGNAL | PLAIN, 0, NULL},
    [OP_MAX_POOL_2D] = {run_pool, "T>T", SIGNAL | PLAIN, 0, NULL},
    [OP_L2_POOL_2D] = {run_pool, "T>T", FLOAT, 0, NULL},
    [OP_RESIZE_BILINEAR] = {run_resize_bilinear, "TI>T", SIGNAL | PLAIN, 0, NULL},
    [OP_RESIZE_NEAREST_NEIGHBOR] = {run_resize_nearest, "TI>T", ANY, 0, NULL},

    [OP_ADD] = {run_binary, "TT>T", NUMBER, 0, scales_on_all_or_none},
    [OP_SUB] = {run_binary, "TT>T", NUMBER, 0, scales_on_all_or_none},
    [OP_MUL] = {run_binary, "TT>T", NUMBER, 0, scales_on_all_or_none},
    [OP_DIV] = {run_binary, "TT>T", SIGNAL | INDEX, 0, NULL},
    [OP_SQUARED_DIFFERENCE] = {run_binary, "TT>T", SIGNAL | INDEX, 0, NULL},
    [OP_PRELU] = {run_binary, "TT>T", SIGNAL, 0, NULL},
    [OP_MAXIMUM] = {run_binary, "TT>T", NUMBER, 0, NULL},
    [OP_MINIMUM] = {run_binary, "TT>T", NUMBER, 0, NULL},
    [OP_FLOOR_DIV] = {run_binary, "TT>T", NUMBER, 0, NULL},
    [OP_FLOOR_MOD] = {run_binary, "TT>T", NUMBER, 0, NULL},
    [OP_POW] = {run_binary, "TT>T", FLOAT | INDEX, 0, NULL},
    [OP_ATAN2] = {run_binary, "TT>T", FLOAT, 0, NULL},
    [OP_LOGICAL_AND] = {run_binary, "TT>T", BOOL, 0, NULL},
    [OP_LOGICAL_OR] = {run_binary, "TT>T", BOOL, 0, NULL},
    [OP_BITWISE_XOR] = {run_binary, "TT>T", PLAIN | INDEX, 0, NULL},
    [OP_RIGHT_SHIFT] = {run_binary, "TT>T", PLAIN | INDEX, 0, NULL},
    [OP_ADD_N] = {run_add_n, "T*>T", INT8 | FLOAT | INT32, 0, NULL},

    [OP_EQUAL] = {run_comparison, "TT>U", NUMBER | BOOL, BOOL, NULL},
    [OP_NOT_EQUAL] = {run_comparison, "TT>U", NUMBER | BOOL, BOOL, NULL},
    [OP_LESS] = {run_comparison, "TT>U", NUMBER, BOOL, NULL},
    [OP_LESS_EQUAL] = {run_comparison, "TT>U", NUMBER, BOOL, NULL},
    [OP_GREATER] = {run_comparison, "TT>U", NUMBER, BOOL, NULL},
    [OP_GREATER_EQUAL] = {run_comparison, "TT>U", NUMBER, BOOL, NULL},
    [OP_SELECT] = {run_select, "UTT>T", ANY, BOOL, NULL},
    [OP_SELECT_V2] = {run_select, "UTT>T", ANY, BOOL, NULL},

    [OP_RELU] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_RELU6] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_RELU_N1_TO_1] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_RELU_0_TO_1] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_LEAKY_RELU] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_LOGISTIC] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_TANH] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_EXP] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_LOG] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_RSQRT] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_GELU] = {run_unary, "T>T", SIGNAL, 0, NULL},
    [OP_HARD_SWISH] = {run_unary, "T>T", BYTES | FLOAT, 0, NULL},
    [OP_ELU] = {run_unary, "T>T", BYTES | FLOAT, 0, NULL},
    [OP_ABS] = {run_unary, "T>T", NUMBER, 0, scales_on_all_or_none},
    [OP_NEG] = {run_unary, "T>T", FLOAT | INDEX, 0, NULL},
    [OP_SIGN] = {run_unary, "T>T", FLOAT | INDEX, 0, NULL},
    [OP_SQRT] = {run_unary, "T>T", INT8 | INT16 | FLOAT, 0, NULL},
    [OP_SQUARE] = {run_unary, "T>T", FLOAT, 0, NULL},
    [OP_SIN] = {run_unary, "T>T", FLOAT, 0, NULL},
    [OP_COS] = {run_unary, "T>T", FLOAT, 0, NULL},
    [OP_FLOOR] = {run_unary, "T>T", FLOAT, 0, NULL},
    [OP_CEIL] = {run_unary, "T>T", FLOAT, 0, NULL},
    [OP_ROUND] = {run_unary, "T>T", FLOAT, 0, NULL},
    [OP_LOGICAL_NOT] = {run_unary, "T>T", BOOL, 0, NULL},

    [OP_QUANTIZE] = {run_quantize, "T>U", SIGNAL | INT32, QUANTISED | INT32, quantize_accepts},
    [OP_DEQUANTIZE] = {run_dequantize, "T>U", QUANTISED | HALF, FLOAT, NULL},
    [OP_CAST] = {run_cast, "T>U", NUMBER | BOOL | UNSIGNED, NUMBER | BOOL | UNSIGNED, NULL},

    [OP_SOFTMAX] = {run_softmax, "T>U", SIGNAL, SIGNAL, softmax_accepts},
    [OP_LOG_SOFTMAX] = {run_log_softmax, "T>T", BYTES | FLOAT, 0, NULL},
    [OP_L2_NORMALIZATION] = {run_l2_normalization, "T>T", BYTES | FLOAT, 0, NULL},

    [OP_MEAN] = {run_reduction, "TI>T", SIGNAL | INDEX, 0, NULL},
    [OP_SUM] = {run_reduction, "TI>T", SIGNAL | INDEX, 0, NULL},
    [OP_REDUCE_PROD] = {run_reduction, "TI>T", FLOAT | INDEX, 0, NULL},
    [OP_REDUCE_MAX] = {run_reduction, "TI>T", NUMBER, 0, NULL},
    [OP_REDUCE_MIN] = {run_reduction, "TI>T", NUMBER, 0, NULL},
    [OP_REDUCE_ANY] = {run_reduction, "TI>T", BOOL, 0, NULL},
    [OP_REDUCE_ALL] = {run_reduction, "TI>T", BOOL, 0, NULL},
    [OP_ARG_MAX] = {run_arg_extreme, "TI>I", NUMBER | BOOL, 0, NULL},
    [OP_ARG_MIN] = {run_arg_extreme, "TI>I", NUMBER | BOOL, 0, NULL},
    [OP_TOPK_V2] = {run_top_k, "TU>TU", NUMBER, INDEX | PLAIN, NULL},

    [OP_PAD] = {run_pad, "TIt>T", ANY, 0, NULL},
    [OP_PADV2] = {run_pad, "TIt>T", ANY, 0, NULL},
    [OP_MIRROR_PAD] = {run_pad, "TI>T", ANY, 0, NULL},
    [OP_SLICE] = {run_slice, "TII>T", ANY, 0, NULL},
    [OP_STRIDED_SLICE] = {run_strided_slice, "TIII>T", ANY, 0, NULL},
    [OP_TRANSPOSE] = {run_transpose, "TI>T", ANY, 0, NULL},
    [OP_TILE] = {run_tile, "TI>T", ANY, 0, NULL},
    [OP_REVERSE_V2] = {run_reverse, "TI>T", ANY, 0, NULL},
    [OP_BROADCAST_TO] = {run_broadcast_to, "TI>T", ANY, 0, NULL},
    [OP_SPACE_TO_DEPTH] = {run_space_to_depth, "T>T", ANY, 0, NULL},
    [OP_DEPTH_TO_SPACE] = {run_depth_to_space, "T>T", ANY, 0, NULL},
    [OP_SPACE_TO_BATCH_ND] = {run_space_to_batch, "TII>T", ANY, 0, NULL},
    [OP_BATCH_TO_SPACE_ND] = {run_batch_to_space, "TII>T", ANY, 0, NULL},
    [OP_RESHAPE] = {run_reshape, "Tu>T", ANY, ANY, NULL},
    [OP_SQUEEZE] = {run_reshape, "T>T", ANY, 0, NULL},
    [OP_EXPAND_DIMS] = {run_reshape, "TI>T", ANY, 0, NULL},
    [OP_CONCATENATION] = {run_join, "T*>T", ANY, 0, NULL},
    [OP_PACK] = {run_join, "T*>T", ANY, 0, NULL},
    [OP_SPLIT] = {run_split, "IT>T*", ANY, 0, NULL},
    [OP_SPLIT_V] = {run_split, "TII>T*", ANY, 0, NULL},
    [OP_UNPACK] = {run_split, "T>T*", ANY, 0, NULL},
    [OP_GATHER] = {run_gather, "TU>T", ANY, INDEX | PLAIN, NULL},
    [OP_SCATTER_ND] = {run_scatter_nd, "NTN>T", BYTES | PLAIN | INDEX | FLOAT, 0, scatter_accepts},
    [OP_GATHER_ND] = {run_gather_nd, "TU>T", ANY, INDEX | PLAIN, NULL},
    [OP_EMBEDDING_LOOKUP] = {run_gather, "IT>U", ANY, ANY, lookup_accepts},

    [OP_SHAPE] = {run_shape, "T>I", ANY, 0, NULL},
    [OP_RANK] = {run_shape, "T>I", ANY, 0, NULL},
    [OP_ZEROS_LIKE] = {run_fill, "T>T", ANY, 0, NULL},
    [OP_FILL] = {run_fill, "IT>T", ANY, 0, NULL},
    [OP_RANGE] = {run_range, "TTT>T", FLOAT | INDEX, 0, NULL},
    [OP_ONE_HOT] = {run_one_hot, "IITT>T", ANY, 0, NULL},
    [OP_BROADCAST_ARGS] = {run_broadcast_args, "II>I", 0, 0, NULL},

    [OP_SVDF] = {run_svdf, "TTUuU>T", INT8 | FLOAT, SIGNAL | INT32, svdf_accepts},
    [OP_CUMSUM] = {run_cumsum, "TI>T", INT8 | FLOAT | INDEX, 0, NULL},
    [OP_DYNAMIC_UPDATE_SLICE] = {run_update_slice, "TTI>T", ANY, 0, NULL},

    [OP_CALL_ONCE] = {NULL, ">", 0, 0, NULL},
    [OP_IF] = {NULL, "Tu*>u*", BOOL, ANY | HANDLE, NULL},
    [OP_WHILE] = {NULL, "u*>u*", 0, ANY | HANDLE, NULL},
    [OP_VAR_HANDLE] = {NULL, ">R", 0, 0, NULL},
    [OP_READ_VARIABLE] = {NULL, "R>T", ANY, 0, NULL},
    [OP_ASSIGN_VARIABLE] = {NULL, "RT>", ANY, 0, NULL},
};

typedef struct {
    const char *code;
    bool has_state;
    KernelRow row;
} CustomKernel;

static const CustomKernel custom_kernels[] = {
    {"TFLite_Detection_PostProcess", false, {run_detection, "UUU>TTTT", FLOAT, SIGNAL, NULL}},
    {"TFLM_DECODE", false, {run_decode, "U*>U*", 0, ANY, NULL}},
    {"CIRCULAR_BUFFER", true, {run_circular_buffer, "T>T", INT8, 0, NULL}},
    {"SignalDelay", true, {run_signal_delay, "H>H", 0, 0, NULL}},
    {"SignalFramer", true, {run_signal_framer, "H>HB", 0, 0, NULL}},
    {"SignalStacker", true, {run_signal_stacker, "H>HB", 0, 0, NULL}},
    {"SignalOverlapAdd", true, {run_signal_overlap_add, "T>T", INT16 | PLAIN | FLOAT, 0, is_wider_than_bytes}},
    {"SignalWindow", false, {run_signal_window, "HH>H", 0, 0, NULL}},
    {"SignalFftAutoScale", false, {run_signal_auto_scale, "H>HN", 0, 0, NULL}},
    {"SignalRfft", false, {run_signal_rfft, "T>T", INT16 | PLAIN | INT32 | FLOAT, 0, is_wider_than_bytes}},
    {"SignalIrfft", false, {run_signal_irfft, "T>T", INT16 | PLAIN | INT32 | FLOAT, 0, is_wider_than_bytes}},
    {"SignalEnergy", false, {run_signal_energy, "H>W", 0, 0, NULL}},
    {"SignalFilterBank", false, {run_signal_filter_bank, "WHHHHH>L", 0, 0, NULL}},
    {"SignalFilterBankSquareRoot", false, {run_signal_square_root, "LN>W", 0, 0, NULL}},
    {"SignalFilterBankSpectralSubtraction", true, {run_signal_subtract_noise, "W>WW", 0, 0, NULL}},
    {"SignalPCAN", false, {run_signal_pcan, "WWH>W", 0, 0, NULL}},
    {"SignalFilterBankLog", false, {run_signal_log, "W>H", 0, 0, NULL}},
};

// NULL for a builtin operator too.
static const CustomKernel *custom_kernel_of(const Operator *op) {
    for (int i = 0; op->code == OP_CUSTOM && op->custom_code && i < COUNT_OF(custom_kernels); i++)
        if (strcmp(op->custom_code, custom_kernels[i].code) == 0)
            return &custom_kernels[i];
    return NULL;
}

static const KernelRow *row_of(const Operator *op) {
    const CustomKernel *custom = custom_kernel_of(op);
    if (custom)
        return &custom->row;
    return (unsigned)op->code < OP_CODE_COUNT && kernels[op->code].operands ? &kernels[op->code] : NULL;
}

static int type_set_of(const Tensor *tensor) {
    bool quantised = tensor->quantisation.count > 0;
    if (tensor->packed.size)
        return 0;
    // clang-format off
    switch (tensor->type) {
    case TYPE_INT8:    return quantised ? INT8 : PLAIN;
    case TYPE_UINT8:   return quantised ? UINT8 : PLAIN;
    case TYPE_INT16:   return quantised ? INT16 : PLAIN;
    case TYPE_INT32:   return INT32;
    case TYPE_INT64:   return INT64;
    case TYPE_FLOAT32: return FLOAT;
    case TYPE_FLOAT16: return HALF;
    case TYPE_UINT16:
    case TYPE_UINT32:  return UNSIGNED;
    case TYPE_BOOL:    return BOOL;
    case TYPE_RESOURCE: return HANDLE;
    default:           return type_bytes(tensor->type) >= 1 && type_bytes(tensor->type) <= 8 ? OTHER : 0;
    }
    // clang-format on
}

// `first` is the first T, once there is one.
static bool fits_letter(const KernelRow *row, int letter, const Tensor *tensor, const Tensor **first) {
    if (!tensor)
        return islower(letter);
    letter = toupper(letter);
    static const char exact_letters[] = "RHNWLB";
    static const DataType exact_types[] = {TYPE_RESOURCE, TYPE_INT16, TYPE_INT32, TYPE_UINT32, TYPE_UINT64, TYPE_BOOL};
    const char *exact = strchr(exact_letters, letter);
    if (exact)
        return tensor->type == exact_types[exact - exact_letters] && type_set_of(tensor);
    if (letter != 'T')
        return type_set_of(tensor) & (letter == 'I' ? INDEX : row->other_types);
    *first = *first ? *first : tensor;
    return (type_set_of(tensor) & row->types) && tensor->type == (*first)->type;
}

static bool fits_letters(const KernelRow *row, const char *letters, const Graph *graph, const IntList *tensors,
                         const Tensor **first) {
    int position = 0;
    for (; *letters && *letters != '>'; letters += letters[1] == '*' ? 2 : 1)
        do {
            int index = position < tensors->count ? tensors->items[position] : NO_TENSOR;
            if (!fits_letter(row, *letters, index == NO_TENSOR ? NULL : &graph->tensors.items[index], first))
                return false;
        } while (++position < tensors->count && letters[1] == '*');
    return position >= tensors->count;
}

static const char *types_text(Arena *arena, const Graph *graph, const IntList *tensors) {
    enum { MOST = 6 };
    const char *text = "";
    int shown = 0;
    FOR_EACH (index, tensors) {
        if (*index == NO_TENSOR || ++shown > MOST)
            continue;
        const Tensor *tensor = &graph->tensors.items[*index];
        const char *kind = tensor->packed.size            ? "packed or sparse "
                           : type_set_of(tensor) == PLAIN ? "unquantised "
                                                          : "";
        text = arena_printf(arena, "%s%s%s%s", text, *text ? ", " : "", kind, type_name(tensor->type));
    }
    return arena_printf(arena, "%s%s", text, shown > MOST ? ", ..." : "");
}

bool reference_supports(const Graph *graph, const Operator *op, Error *error) {
    const KernelRow *row = row_of(op);
    if (!row && op->code == OP_CUSTOM)
        return FAIL(error,
                    "the reference interpreter does not know the custom operator '%s'; replace it with builtin "
                    "operators, or cut the model before it",
                    op->custom_code ? op->custom_code : "");
    if (!row)
        return FAIL(error,
                    "the reference interpreter has no kernel for %s; replace it with other operators, or cut the model "
                    "before it",
                    op_code_name(op->code));
    const Tensor *first = NULL;
    if (fits_letters(row, row->operands, graph, &op->inputs, &first) &&
        fits_letters(row, strchr(row->operands, '>') + 1, graph, &op->outputs, &first) &&
        (!row->accepts || row->accepts(graph, op)))
        return true;
    Arena arena = {0};
    error_set(error, ERROR_REQUEST, "the reference interpreter has no kernel for %s from (%s) to (%s)%s",
              op->code == OP_CUSTOM ? op->custom_code : op_code_name(op->code), types_text(&arena, graph, &op->inputs),
              types_text(&arena, graph, &op->outputs),
              row->run == run_lstm
                  ? ", or for its peepholes, projection, layer normalisation or activation; export a plain LSTM"
              : row->types & INT8 ? "; quantise the whole model to int8"
                                  : "; give it types that TensorFlow Lite's kernel takes");
    arena_free(&arena);
    return false;
}

bool reference_is_pure(const Graph *graph, const Operator *op) {
    const KernelRow *row = row_of(op);
    FOR_EACH (input, &op->inputs)
        if (*input != NO_TENSOR && graph->tensors.items[*input].is_variable)
            return false;
    const CustomKernel *custom = custom_kernel_of(op);
    return row && row->run && !(custom && custom->has_state);
}

bool kernel_ignores_data(const Operator *op) {
    return op->code == OP_SHAPE || op->code == OP_RANK || op->code == OP_ZEROS_LIKE;
}

// So no kernel meets an empty output, unless it has several.
bool kernel_run(const Call *call) {
    for (int i = 0; i < call->op->outputs.count; i++)
        if (element_count(call->outputs[i]) > 0)
            return row_of(call->op)->run(call);
    return true;
}
