// UNIDIRECTIONAL_SEQUENCE_LSTM with TFLite Micro's arithmetic, since that is what the devices run. Like that kernel it
// has no peepholes, projection or layer normalisation. Unlike it, it takes a coupled input gate.
#include "common/graph/rules.h"
#include "common/ref/tflite/curves.h"
#include "common/ref/tflite/product.h"
#include "common/ref/tflite/scalars.h"

#include <math.h>
#include <string.h>

// One of the two matrix products that feed a gate. Its result is an int16 in units of 2^-12.
typedef struct {
    Matrix weights;
    ProductScaling stage;
    int16_t *vector;
} GateInput;

typedef struct {
    const Call *call;
    Operand input, hidden, cell, output;
    int64_t features, units;
    bool coupled;
    // The rest is for quantised tensors.
    GateInput forward[GATES], recurrent[GATES];
    int64_t *sums;
    int16_t *parts; // the results of a gate's two products
    int32_t *gates[GATES];
    Sigmoid sigmoid;
    LstmScaling scaling;
} LstmCall;

bool lstm_accepts(const Graph *graph, const Operator *op) {
    const Tensor *input = operator_input(graph, op, 0), *hidden = operator_input(graph, op, LSTM_OPERAND_HIDDEN);
    const Tensor *cell = operator_input(graph, op, LSTM_OPERAND_CELL);
    bool real = input->type == TYPE_FLOAT32, coupled = !operator_input(graph, op, LSTM_OPERAND_WEIGHTS);
    if (!hidden || !cell || hidden->type != input->type || cell->type != (real ? TYPE_FLOAT32 : TYPE_INT16) ||
        !hidden->is_variable || !cell->is_variable || !(real || (is_quantised(hidden) && is_quantised(cell))) ||
        op->options.activation != FUSED_TANH)
        return false;
    DataType bias_type = real ? TYPE_FLOAT32 : input->type == TYPE_INT16 ? TYPE_INT64 : TYPE_INT32;
    for (int position = 1; position < op->inputs.count; position++) {
        const Tensor *tensor = operator_input(graph, op, position);
        bool is_weights = position < LSTM_OPERAND_RECURRENT + GATES,
             is_bias = position >= LSTM_OPERAND_BIASES && position < LSTM_OPERAND_BIASES + GATES;
        bool of_input_gate =
            position == LSTM_OPERAND_WEIGHTS || position == LSTM_OPERAND_RECURRENT || position == LSTM_OPERAND_BIASES;
        if (position == LSTM_OPERAND_HIDDEN || position == LSTM_OPERAND_CELL)
            continue;
        if (!tensor != ((!is_weights && !is_bias) || (coupled && of_input_gate)))
            return false;
        if (tensor && tensor->type != (is_bias ? bias_type : real ? TYPE_FLOAT32 : TYPE_INT8))
            return false;
        if (tensor && is_weights && !real && !is_quantised(tensor))
            return false;
    }
    return true;
}

static bool has_consistent_sizes(const LstmCall *lstm, int64_t batches, int64_t steps) {
    const Call *call = lstm->call;
    for (int gate = lstm->coupled; gate < GATES; gate++)
        if (!require_elements(call, call->inputs[LSTM_OPERAND_WEIGHTS + gate], lstm->units * lstm->features) ||
            !require_elements(call, call->inputs[LSTM_OPERAND_RECURRENT + gate], lstm->units * lstm->units) ||
            !require_elements(call, call->inputs[LSTM_OPERAND_BIASES + gate], lstm->units))
            return false;
    return require_elements(call, lstm->hidden, batches * lstm->units) &&
           require_elements(call, lstm->cell, batches * lstm->units) &&
           require_elements(call, lstm->output, steps * batches * lstm->units);
}

static bool prepare_gate_input(LstmCall *lstm, Operand source, Operand weights, Operand bias, GateInput *input) {
    if (!matrix_of(lstm->call, weights, element_count(weights) / lstm->units, &input->weights) ||
        !output_stage_of(lstm->call, source.tensor, weights.tensor, bias, &lstm->scaling.gate, lstm->units,
                         &input->stage))
        return false;
    input->vector = vector_for(lstm->call, &input->weights);
    return input->vector != NULL;
}

LstmScaling lstm_scaling(const Call *call) {
    static const float gate_scale = 0x1p-12F;
    static const int32_t gate_zero = 0;
    double cell_scale = tensor_scale(call->inputs[LSTM_OPERAND_CELL].tensor), clip = call->op->options.cell_clip;
    LstmScaling scaling = {.gate = {.type = TYPE_INT16, .quantisation = {1, 0, &gate_scale, &gate_zero}},
                           .keep = multiplier_of(0x1p-15),
                           .admit = multiplier_of(0x1p-30 / cell_scale),
                           .emit = multiplier_of(0x1p-30 / tensor_scale(call->inputs[LSTM_OPERAND_HIDDEN].tensor)),
                           .cell_limit = clip > 0 ? (int32_t)fmin(clip / cell_scale, INT16_MAX) : -INT16_MIN};
    is_power_of_two((float)cell_scale, &scaling.cell_exponent);
    return scaling;
}

static bool prepare_quantised(LstmCall *lstm) {
    const Call *call = lstm->call;
    lstm->scaling = lstm_scaling(call);
    for (int gate = 0; gate < GATES; gate++) {
        lstm->gates[gate] = scratch_array(call, lstm->units, sizeof(int32_t));
        if (!lstm->gates[gate])
            return false;
        if (gate >= lstm->coupled &&
            (!prepare_gate_input(lstm, lstm->input, call->inputs[LSTM_OPERAND_WEIGHTS + gate],
                                 call->inputs[LSTM_OPERAND_BIASES + gate], &lstm->forward[gate]) ||
             !prepare_gate_input(lstm, lstm->hidden, call->inputs[LSTM_OPERAND_RECURRENT + gate], (Operand){0},
                                 &lstm->recurrent[gate])))
            return false;
    }
    sigmoid_tabulate(&lstm->sigmoid);
    lstm->sums = scratch_array(call, lstm->units, sizeof *lstm->sums);
    lstm->parts = scratch_array(call, 2 * lstm->units, sizeof *lstm->parts);
    return lstm->sums && lstm->parts;
}

static void apply_gate_input(LstmCall *lstm, const GateInput *input, Operand source, int64_t row, int part) {
    int32_t zero_point = tensor_zero_point(source.tensor);
    for (int64_t i = 0; i < input->weights.length; i++)
        input->vector[i] = (int16_t)(integer_at(source, row * input->weights.length + i) - zero_point);
    matrix_apply(&input->weights, 0, lstm->units, input->vector, lstm->sums);
    output_stage_store(&input->stage, lstm->sums, (Operand){&lstm->scaling.gate, lstm->parts}, part * lstm->units);
}

int32_t lstm_tanh_of_cell(const Sigmoid *sigmoid, int cell_exponent, int32_t cell) {
    int bits = (int)clamp64(cell_exponent + 12, -31, 14);
    int64_t x = bits >= 0 ? cell * (INT64_C(3) << bits) : (3 * cell + (INT64_C(1) << (-bits - 1))) >> -bits;
    return sigmoid_tanh(sigmoid, (int32_t)x);
}

// `row` is the step's place in the input and output, and `batch` that in the state.
static void step_quantised(LstmCall *lstm, int64_t row, int64_t batch) {
    int32_t *const *gates = lstm->gates;
    for (int gate = lstm->coupled; gate < GATES; gate++) {
        apply_gate_input(lstm, &lstm->forward[gate], lstm->input, row, 0);
        apply_gate_input(lstm, &lstm->recurrent[gate], lstm->hidden, batch, 1);
        for (int64_t i = 0; i < lstm->units; i++) {
            int32_t x = 3 * saturate16(lstm->parts[i] + lstm->parts[lstm->units + i]);
            gates[gate][i] = (gate == CELL_GATE ? sigmoid_tanh : sigmoid_logistic)(&lstm->sigmoid, x);
        }
    }
    int16_t *cell = (int16_t *)lstm->cell.data + batch * lstm->units;
    StoredRange range = whole_range(lstm->hidden.tensor);
    for (int64_t i = 0; i < lstm->units; i++) {
        int32_t input_gate = lstm->coupled ? INT16_MAX - gates[FORGET_GATE][i] : gates[INPUT_GATE][i];
        int32_t sum = saturate16(rescale(gates[FORGET_GATE][i] * cell[i], lstm->scaling.keep)) +
                      saturate16(rescale(input_gate * gates[CELL_GATE][i], lstm->scaling.admit));
        cell[i] = (int16_t)saturate16(clamp64(sum, -lstm->scaling.cell_limit, lstm->scaling.cell_limit));
        int32_t squashed = lstm_tanh_of_cell(&lstm->sigmoid, lstm->scaling.cell_exponent, cell[i]);
        int32_t hidden = to_stored(rescale(squashed * gates[OUTPUT_GATE][i], lstm->scaling.emit), range);
        integer_store(lstm->hidden.data, lstm->hidden.tensor->type, batch * lstm->units + i, hidden);
        integer_store(lstm->output.data, lstm->output.tensor->type, row * lstm->units + i, hidden);
    }
}

static float real_dot(Operand weights, int64_t unit, Operand source, int64_t row, int64_t length) {
    float sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += ((const float *)source.data)[row * length + i] * ((const float *)weights.data)[unit * length + i];
    return sum;
}

static void step_real(const LstmCall *lstm, int64_t row, int64_t batch) {
    const Operand *inputs = lstm->call->inputs;
    float clip = lstm->call->op->options.cell_clip > 0 ? lstm->call->op->options.cell_clip : INFINITY;
    float *cell = (float *)lstm->cell.data + batch * lstm->units,
          *results = (float *)lstm->output.data + row * lstm->units;
    for (int64_t i = 0; i < lstm->units; i++) {
        float gates[GATES];
        for (int gate = lstm->coupled; gate < GATES; gate++) {
            float x = real_dot(inputs[LSTM_OPERAND_WEIGHTS + gate], i, lstm->input, row, lstm->features) +
                      ((const float *)inputs[LSTM_OPERAND_BIASES + gate].data)[i] +
                      real_dot(inputs[LSTM_OPERAND_RECURRENT + gate], i, lstm->hidden, batch, lstm->units);
            gates[gate] = gate == CELL_GATE ? tanhf(x) : 1 / (1 + expf(-x));
        }
        float input_gate = lstm->coupled ? 1 - gates[FORGET_GATE] : gates[INPUT_GATE];
        cell[i] = clamp_real(gates[FORGET_GATE] * cell[i] + input_gate * gates[CELL_GATE], (RealRange){-clip, clip});
        results[i] = tanhf(cell[i]) * gates[OUTPUT_GATE];
    }
    memcpy((float *)lstm->hidden.data + batch * lstm->units, results, (size_t)lstm->units * sizeof *results);
}

bool run_lstm(const Call *call) {
    LstmCall lstm = {.call = call,
                     .input = call->inputs[0],
                     .hidden = call->inputs[LSTM_OPERAND_HIDDEN],
                     .cell = call->inputs[LSTM_OPERAND_CELL],
                     .output = call->outputs[0],
                     .features = last_dimension(call->inputs[0]),
                     .units = last_dimension(call->outputs[0]),
                     .coupled = !call->inputs[LSTM_OPERAND_WEIGHTS].tensor};
    if (lstm.input.tensor->shape.rank != 3)
        return FAIL(call->error, "its input must have three axes: batch, time and features");
    bool time_major = call->op->options.time_major;
    int64_t batches = dimension(lstm.input, time_major), steps = dimension(lstm.input, !time_major);
    bool real = is_real(lstm.input);
    if (!has_consistent_sizes(&lstm, batches, steps) || (!real && !prepare_quantised(&lstm)))
        return false;
    for (int64_t batch = 0; batch < batches; batch++)
        for (int64_t step = 0; step < steps; step++) {
            int64_t row = time_major ? step * batches + batch : batch * steps + step;
            if (real)
                step_real(&lstm, row, batch);
            else
                step_quantised(&lstm, row, batch);
        }
    return true;
}
