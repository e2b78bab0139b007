// UNIDIRECTIONAL_SEQUENCE_LSTM in TFLite Micro's arithmetic. The gates' weights are stacked into one matrix for the
// input and one for the hidden state. The input's products do not wait for the state, so many steps share one part.
#include "common/base/integers.h"
#include "common/graph/rules.h"
#include "common/ref/tflite/curves.h"
#include "compiler/import/tflite/operators.h"
#include "compiler/import/tflite/weighted.h"
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"

#include "compiler/import/tflite/quantisation.h"
#include "compiler/import/tflite/tables.h"
#include "compiler/legalise/pointwise.h"
#include <math.h>
#include <string.h>

// In the order of the operands.
typedef enum { INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE, GATE_COUNT } Gate;

// The gates that take a sigmoid stand together. A coupled LSTM starts one later.
static const Gate stacking[GATE_COUNT] = {INPUT_GATE, FORGET_GATE, OUTPUT_GATE, CELL_GATE};

// Gates that share their two matrix products.
typedef struct {
    int first, end; // in `stacking`
    Part forward, recurrent;
    Array projections; // of the input: steps x batches x channels
} Stack;

// Units that go through a step together.
typedef struct {
    int64_t first, units;
    Stack stacks[GATE_COUNT];
    int stack_count;
    Array cell; // after the steps so far
} Share;

// How many of each are computed at once.
typedef struct {
    int gates;
    int64_t units;
} Grouping;

typedef struct {
    const Operator *op;
    Array input, output; // steps x batches x depth
    Array hidden, cell;  // batches x units
    int64_t steps, batches, units;
    int64_t steps_at_once;
    Scale admit, emit, cell_to_tanh;
    int32_t cell_limit;
    Part sigmoid, tanh, squash; // models for the gates, and for the cell's tanh
} Lstm;

// The matrix products give int16 in units of 2^-12. This adds a tensor that says so.
static int add_gate_tensor(Builder *builder) {
    static const float scale = 0x1p-12F;
    static const int32_t zero_point = 0;
    Tensor gate = {.name = "gate", .type = TYPE_INT16, .quantisation = {1, 0, &scale, &zero_point}};
    PUSH(builder->arena, &graph_of(builder)->tensors, gate);
    PUSH(builder->arena, &builder->program->tensor_buffers, NO_BUFFER);
    return graph_of(builder)->tensors.count - 1;
}

// Each gate's product is a FULLY_CONNECTED in all but name.
static bool stack_products(Builder *builder, const Lstm *lstm, const Share *share, Stack *stack, bool recurrent,
                           int gate_tensor) {
    Part *part = recurrent ? &stack->recurrent : &stack->forward;
    const int *operands = lstm->op->inputs.items;
    int32_t units = (int32_t)lstm->units, depth = recurrent ? units : (int32_t)lstm->input.dims[2];
    int32_t outputs = (stack->end - stack->first) * (int32_t)share->units;
    int16_t *weights;
    const Filter *filter = filter_new(builder->arena, (Filter){outputs, 1, 1, depth, NULL}, &weights);
    ChannelScale *scales = NEW_ARRAY(builder->arena, ChannelScale, outputs);
    Accumulator accumulator = ACCUMULATOR_INT32;
    for (int i = 0; i < stack->end - stack->first; i++) {
        Gate gate = stacking[stack->first + i];
        int inputs[] = {operands[recurrent ? LSTM_OPERAND_HIDDEN : 0],
                        operands[(recurrent ? LSTM_OPERAND_RECURRENT : LSTM_OPERAND_WEIGHTS) + gate],
                        recurrent ? NO_TENSOR : operands[LSTM_OPERAND_BIASES + gate]};
        Operator product = {.code = OP_FULLY_CONNECTED, .inputs = {inputs, 3, 0}, .outputs = {&gate_tensor, 1, 0}};
        Array matrix = array_reshape(weights_array(builder, &product), 4, (int64_t[]){units, 1, 1, depth});
        if (!operator_input(graph_of(builder), &product, 1)->data)
            return GIVE_UP(builder, "its weights are computed while the network runs; make them constant");
        if (!weighted_part(builder, &product, units, part) || !part_load_filter(builder, &product, &matrix, part))
            return false;
        memcpy(weights + i * share->units * depth, part->filter->weights + share->first * depth,
               sizeof *weights * (size_t)(share->units * depth));
        memcpy(scales + i * share->units, part->scales + share->first, sizeof *scales * (size_t)share->units);
        accumulator = part->arithmetic.accumulator == ACCUMULATOR_INT40 ? ACCUMULATOR_INT40 : accumulator;
    }
    part->filter = filter;
    part->scales = scales;
    part->arithmetic.accumulator = accumulator;
    return true;
}

// The rows of steps x batches x depth as pixels. Those of a single batch lie side by side, which fills micro-blocks.
static View rows_view(Array rows) {
    bool single = rows.dims[1] == 1;
    Extent extent = {single ? 1 : (int32_t)rows.dims[0], (int32_t)rows.dims[!single], (int32_t)rows.dims[2]};
    int64_t stride_x = rows.strides[!single];
    return (View){rows.buffer, rows.offset,    single ? stride_x * extent.width : rows.strides[0], stride_x, extent,
                  rows.type,   rows.zero_point};
}

static Array add_product(Builder *builder, Part product, Array rows) {
    Array shape = rows;
    shape.dims[2] = product.filter->outputs;
    Array result = temporary_array(builder, &shape, TYPE_INT16, 0);
    product.input = rows_view(rows);
    product.output = rows_view(result);
    add_part(builder, &product);
    return result;
}

static Array add_binary(Builder *builder, const Part *model, Array a, Array b) {
    Array result = temporary_array(builder, &b, TYPE_INT16, 0);
    add_pointwise(builder, model, a, &b, result);
    return result;
}

static Array add_scaled_product(Builder *builder, Array a, Array b, Scale scale) {
    Part multiply = pointwise_model(OPERATION_MUL, TYPE_INT16);
    multiply.arithmetic.scale = scale;
    return add_binary(builder, &multiply, a, b);
}

// A function of a scaled sum. TFLite Micro clamps the sum first, at least to 16 bits, which the NPU does not. Both
// functions only rise, so a clamp to their values at the two ends of that range does the same.
static Part function_of_sum(Builder *builder, OutputFunction function, Scale scale, int32_t limit) {
    Part sum = pointwise_model(OPERATION_ADD, TYPE_INT16);
    sum.arithmetic.scale = scale;
    sum.arithmetic.rounding = scale.shift ? ROUND_NATURAL : sum.arithmetic.rounding;
    set_tanh_or_sigmoid(builder, &sum, function);
    Sigmoid curve;
    sigmoid_tabulate(&curve);
    int32_t (*evaluate)(const Sigmoid *, int32_t) = function == FUNCTION_TANH ? sigmoid_tanh : sigmoid_logistic;
    sum.arithmetic.min = evaluate(&curve, (int32_t)scale_round(-limit, scale, ROUND_NATURAL));
    sum.arithmetic.max = evaluate(&curve, (int32_t)scale_round(min64(limit, INT16_MAX), scale, ROUND_NATURAL));
    return sum;
}

static Part cell_tanh(Builder *builder, const Lstm *lstm) {
    Part squash = pointwise_model(OPERATION_AVERAGE_POOL, TYPE_INT16);
    squash.arithmetic.scale = lstm->cell_to_tanh;
    squash.arithmetic.rounding = ROUND_NATURAL;
    set_tanh_or_sigmoid(builder, &squash, FUNCTION_TANH);
    return squash;
}

// The new cell's tanh is taken from its two terms, so as not to wait for their sum. That keeps them alive longer, and
// takes a clamp, which is a part of its own where the functions are tables.
static void prepare_functions(Builder *builder, Lstm *lstm) {
    lstm->sigmoid = function_of_sum(builder, FUNCTION_SIGMOID, (Scale){3, 0}, -INT16_MIN);
    lstm->tanh = function_of_sum(builder, FUNCTION_TANH, (Scale){3, 0}, -INT16_MIN);
    bool from_terms = target_dialect(builder)->has_built_in_curves && builder->options->optimise != OPTIMISE_SIZE &&
                      lstm->cell_to_tanh.multiplier <= INT16_MAX;
    lstm->squash = from_terms ? function_of_sum(builder, FUNCTION_TANH, lstm->cell_to_tanh, lstm->cell_limit)
                              : cell_tanh(builder, lstm);
}

static Array channels(const Share *share, Array stacked, int first, int count) {
    return array_slice(stacked, 2, first * share->units, count * share->units, 1);
}

static void add_gates(Builder *builder, const Lstm *lstm, const Share *share, Stack *stack, int64_t step,
                      Array *gates) {
    int64_t phase = step % lstm->steps_at_once;
    if (phase == 0)
        stack->projections =
            add_product(builder, stack->forward,
                        array_slice(lstm->input, 0, step, min64(lstm->steps_at_once, lstm->steps - step), 1));
    Array forward = array_slice(stack->projections, 0, phase, 1, 1);
    Array recurrent =
        add_product(builder, stack->recurrent, step ? array_slice(lstm->output, 0, step - 1, 1, 1) : lstm->hidden);
    int count = stack->end - stack->first, sigmoids = count - (stack->end == GATE_COUNT);
    if (sigmoids > 0) {
        Array all = add_binary(builder, &lstm->sigmoid, channels(share, forward, 0, sigmoids),
                               channels(share, recurrent, 0, sigmoids));
        for (int i = 0; i < sigmoids; i++)
            gates[stacking[stack->first + i]] = channels(share, all, i, 1);
    }
    if (sigmoids < count)
        gates[CELL_GATE] = add_binary(builder, &lstm->tanh, channels(share, forward, sigmoids, 1),
                                      channels(share, recurrent, sigmoids, 1));
}

static void add_step(Builder *builder, const Lstm *lstm, Share *share, int64_t step) {
    Array gates[GATE_COUNT] = {0}, cell = array_slice(lstm->cell, 2, share->first, share->units, 1);
    Array result = array_slice(array_slice(lstm->output, 0, step, 1, 1), 2, share->first, share->units, 1);
    for (int i = 0; i < share->stack_count; i++)
        add_gates(builder, lstm, share, &share->stacks[i], step, gates);
    if (stacking[share->stacks[0].first] != INPUT_GATE) {
        Part complement = pointwise_model(OPERATION_SUB, TYPE_INT16);
        gates[INPUT_GATE] =
            add_binary(builder, &complement, scalar_array(builder, TYPE_INT16, INT16_MAX), gates[FORGET_GATE]);
    }
    Array kept = add_scaled_product(builder, gates[FORGET_GATE], step ? share->cell : cell, scale_from_real(0x1p-15));
    Array admitted = add_scaled_product(builder, gates[INPUT_GATE], gates[CELL_GATE], lstm->admit);
    Part update = pointwise_model(OPERATION_ADD, TYPE_INT16);
    update.arithmetic.min = -lstm->cell_limit;
    update.arithmetic.max = (int32_t)min64(lstm->cell_limit, INT16_MAX);
    // Beside a dedicated SRAM the variable lies in slow memory, so only the last step writes it.
    bool is_passing = builder->options->target.dedicated_cache && step < lstm->steps - 1;
    share->cell = is_passing ? temporary_array(builder, &cell, TYPE_INT16, 0) : cell;
    add_pointwise(builder, &update, kept, &admitted, share->cell);

    Array squashed = temporary_array(builder, &cell, TYPE_INT16, 0);
    if (lstm->squash.kind == OPERATION_ADD)
        add_pointwise(builder, &lstm->squash, kept, &admitted, squashed);
    else
        add_pointwise(builder, &lstm->squash, share->cell, NULL, squashed);
    Part emit = pointwise_model(OPERATION_MUL, lstm->output.type);
    emit.arithmetic.scale = lstm->emit;
    add_pointwise(builder, &emit, squashed, &gates[OUTPUT_GATE], result);
}

static bool read_lstm(Builder *builder, const Operator *op, Lstm *lstm) {
    const int order[] = {!op->options.time_major, op->options.time_major, 2};
    *lstm = (Lstm){.op = op,
                   .input = array_permute(tensor_array(builder, op->inputs.items[0]), order),
                   .output = array_permute(tensor_array(builder, op->outputs.items[0]), order)};
    lstm->steps = lstm->input.dims[0];
    lstm->batches = lstm->input.dims[1];
    lstm->units = lstm->output.dims[2];
    const int64_t state[] = {1, lstm->batches, lstm->units};
    lstm->hidden = array_reshape(tensor_array(builder, op->inputs.items[LSTM_OPERAND_HIDDEN]), 3, state);
    lstm->cell = array_reshape(tensor_array(builder, op->inputs.items[LSTM_OPERAND_CELL]), 3, state);
    lstm->output.zero_point = lstm->hidden.zero_point;
    lstm->cell.zero_point = 0;
    if (max64(max64(GATE_COUNT * lstm->units, lstm->batches), lstm->input.dims[2]) > target_limits(builder)->extent)
        return GIVE_UP(builder, "it has more than 16384 units, or 65536 features or batches; split it");

    double cell_scale = tensor_scale(operator_input(graph_of(builder), op, LSTM_OPERAND_CELL));
    int exponent;
    scale_exponent((float)cell_scale, &exponent);
    int bits = (int)clamp64(exponent + 12, -31, 14);
    lstm->cell_to_tanh = bits >= 0 ? (Scale){3U << bits, 0} : (Scale){3, (uint8_t)-bits};
    lstm->cell_limit =
        op->options.cell_clip > 0 ? (int32_t)fmin(op->options.cell_clip / cell_scale, INT16_MAX) : -INT16_MIN;
    lstm->admit = scale_from_real(0x1p-30 / cell_scale);
    lstm->emit = scale_from_real(0x1p-30 / tensor_scale(operator_input(graph_of(builder), op, LSTM_OPERAND_HIDDEN)));
    return (!scale_overflows(lstm->admit, 1 << 30) && !scale_overflows(lstm->emit, 1 << 30)) ||
           GIVE_UP_ON_SCALE(builder);
}

// Each step's result can take the place of input that has been used up, if nothing else reads that. Only an input of
// the graph is sure not to share its buffer with another tensor.
static bool can_overwrite_input(const Builder *builder, const Lstm *lstm) {
    int input = lstm->op->inputs.items[0];
    const Tensor *tensor = operator_input(graph_of(builder), lstm->op, 0);
    return !tensor_producer(builder, input) && !tensor->data && !tensor->is_variable &&
           importer_of(builder)->readers[input] == 1 && lstm->steps > 1 && lstm->units < lstm->input.dims[2] &&
           (lstm->batches == 1 || lstm->op->options.time_major) && !builder->options->separate_io_regions &&
           is_enabled(builder->options, SWITCH_REUSE_INPUTS);
}

// Stacking all the gates takes the fewest parts, and projecting many steps at once the fewest reads of the weights.
// Both take memory. Where that is short, the gates go one by one, and then a share of the units at a time.
static Grouping plan_memory(const Builder *builder, Lstm *lstm) {
    enum { LEAST_UNITS = 32, MOST_SHARES = 4, GATES_ALIVE = 3, RECORD_BYTES = 10 };
    int64_t gate_bytes = round_up(lstm->batches * lstm->units * type_bytes(TYPE_INT16), ADDRESS_ALIGNMENT);
    int64_t step_bytes = round_up(GATE_COUNT * lstm->batches * lstm->units * type_bytes(TYPE_INT16), ADDRESS_ALIGNMENT);
    int64_t spare = spare_arena_bytes(builder, lstm->op) - 2 * step_bytes - ADDRESS_ALIGNMENT;
    if (spare < lstm->steps * step_bytes && can_overwrite_input(builder, lstm)) {
        spare += array_elements(&lstm->output) * type_bytes(lstm->output.type);
        lstm->output.buffer = lstm->input.buffer;
    }
    // Every step reads the recurrent weights, so room for them saves more than another step's projections.
    int64_t recurrent_bytes = GATE_COUNT * lstm->units * (lstm->units * 9 / 8 + RECORD_BYTES);
    recurrent_bytes += recurrent_bytes / 16 + step_bytes; // all is lost if they miss their room by a byte
    int64_t affordable = (spare >= recurrent_bytes + 2 * step_bytes ? spare - recurrent_bytes : spare) / step_bytes;
    lstm->steps_at_once = is_enabled(builder->options, SWITCH_BATCH_LSTM_STEPS)
                              ? clamp64(affordable, 1, target_limits(builder)->extent)
                              : 1;
    if (affordable >= 1)
        return (Grouping){GATE_COUNT, lstm->units};
    if (spare + 2 * step_bytes >= GATES_ALIVE * gate_bytes || lstm->output.buffer == lstm->input.buffer)
        return (Grouping){1, lstm->units};
    return (Grouping){1, max64(LEAST_UNITS, round_up(divide_up(lstm->units, MOST_SHARES), BRICK_DEPTH))};
}

static bool prepare_share(Builder *builder, const Lstm *lstm, int gates_at_once, int gate_tensor, Share *share) {
    int first = lstm->op->inputs.items[LSTM_OPERAND_WEIGHTS] == NO_TENSOR;
    for (; first < GATE_COUNT; first += gates_at_once) {
        Stack *stack = &share->stacks[share->stack_count++];
        *stack = (Stack){.first = first, .end = (int)min64(first + gates_at_once, GATE_COUNT)};
        if (!stack_products(builder, lstm, share, stack, false, gate_tensor) ||
            !stack_products(builder, lstm, share, stack, true, gate_tensor))
            return false;
    }
    return true;
}

bool lower_lstm(Builder *builder, const Operator *op) {
    Lstm lstm;
    if (!read_lstm(builder, op, &lstm))
        return false;
    prepare_functions(builder, &lstm);
    Array output = lstm.output;
    Grouping grouping = plan_memory(builder, &lstm);
    int gate_tensor = add_gate_tensor(builder), count = (int)divide_up(lstm.units, grouping.units);
    Share *shares = NEW_ARRAY(builder->scratch, Share, count);
    for (int i = 0; i < count; i++) {
        shares[i].first = i * grouping.units;
        shares[i].units = min64(grouping.units, lstm.units - shares[i].first);
        if (!prepare_share(builder, &lstm, grouping.gates, gate_tensor, &shares[i]))
            return false;
    }
    for (int64_t step = 0; step < lstm.steps; step++)
        for (int i = 0; i < count; i++)
            add_step(builder, &lstm, &shares[i], step);
    add_copy(builder, array_slice(lstm.output, 0, lstm.steps - 1, 1, 1), lstm.hidden);
    if (lstm.output.buffer != output.buffer)
        add_copy(builder, lstm.output, output);
    return true;
}
