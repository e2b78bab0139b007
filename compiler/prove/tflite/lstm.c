// A quantised LSTM, step by step as the reference has it.
#include "common/graph/rules.h"
#include "compiler/prove/tflite/lifters.h"

typedef enum { SQUASH_LOGISTIC, SQUASH_TANH, SQUASH_CELL } SquashKind;

typedef struct {
    const Sigmoid *sigmoid;
    SquashKind kind;
    int cell_exponent;
} Squash;

static int32_t squash_at(const void *parameters, int64_t a, int64_t b) {
    (void)b;
    const Squash *squash = parameters;
    if (squash->kind == SQUASH_CELL)
        return lstm_tanh_of_cell(squash->sigmoid, squash->cell_exponent, (int32_t)a);
    return (squash->kind == SQUASH_TANH ? sigmoid_tanh : sigmoid_logistic)(squash->sigmoid, 3 * (int32_t)a);
}

typedef struct {
    const LiftedOperator *lifted;
    int64_t units;
    bool coupled;
    Term forward[GATES];       // the first of the input's shares, for all steps
    SumLayer recurrent[GATES]; // for one step
    Mapping *saturate, *squashes[3], *keep, *admit, *emit, *limit, *complement;
} LstmWork;

static Term product_of(Terms *terms, Mapping *mapping, Term a, Term b) {
    return term_products(terms, mapping, &a, 0, &b, 0, 1, 0);
}

static Term sum_of(Terms *terms, Mapping *mapping, Term a, Term b) {
    return term_sum(terms, mapping, (Addend[]){{a, 1}, {b, 1}}, 2, 0);
}

// Updates `cell`, and puts the new hidden state in `results`.
static void lift_step(LstmWork *work, int64_t row, const Term *hidden, Term *cell, Term *results) {
    Terms *terms = work->lifted->terms;
    Term recurrent[GATES] = {0};
    for (int gate = work->coupled; gate < GATES; gate++) {
        work->recurrent[gate].inputs = hidden;
        recurrent[gate] = terms_of_layer(terms, work->recurrent[gate]);
    }
    for (Term i = 0; i < work->units; i++) {
        Term gates[GATES];
        for (int gate = work->coupled; gate < GATES; gate++)
            gates[gate] = term_apply(terms, work->squashes[gate == CELL_GATE ? SQUASH_TANH : SQUASH_LOGISTIC],
                                     sum_of(terms, work->saturate, work->forward[gate] + (Term)(row * work->units) + i,
                                            recurrent[gate] + i));
        if (work->coupled)
            gates[INPUT_GATE] = term_apply(terms, work->complement, gates[FORGET_GATE]);
        Term kept = product_of(terms, work->keep, gates[FORGET_GATE], cell[i]);
        cell[i] = sum_of(terms, work->limit, kept, product_of(terms, work->admit, gates[INPUT_GATE], gates[CELL_GATE]));
        results[i] =
            product_of(terms, work->emit, term_apply(terms, work->squashes[SQUASH_CELL], cell[i]), gates[OUTPUT_GATE]);
    }
}

static void prepare_mappings(LstmWork *work, const LstmScaling *scaling) {
    Terms *terms = work->lifted->terms;
    Sigmoid *sigmoid = NEW(terms->arena, Sigmoid);
    sigmoid_tabulate(sigmoid);
    ValueRange int16 = type_range(2, true);
    for (int kind = 0; kind < COUNT_OF(work->squashes); kind++) {
        Squash squash = {sigmoid, (SquashKind)kind, scaling->cell_exponent};
        Mapping mapping = {squash_at, &squash, type_range(4, true), int16, .monotone = NO_VALUES};
        work->squashes[kind] = mapping_of(&terms->outlines, mapping, sizeof squash);
    }
    work->saturate = mapping_clamp(&terms->outlines, int16);
    work->limit =
        mapping_clamp(&terms->outlines, (ValueRange){-scaling->cell_limit, min64(scaling->cell_limit, INT16_MAX)});
    work->complement = mapping_line(&terms->outlines, -1, INT16_MAX);
    work->keep = rescaling(terms, scaling->keep, false, whole_range(&scaling->gate));
    work->admit = rescaling(terms, scaling->admit, false, whole_range(&scaling->gate));
    work->emit =
        rescaling(terms, scaling->emit, false, whole_range(work->lifted->call.inputs[LSTM_OPERAND_HIDDEN].tensor));
}

static bool prepare_gate(LstmWork *work, const LstmScaling *scaling, int gate, int64_t rows) {
    const LiftedOperator *lifted = work->lifted;
    const Call *call = &lifted->call;
    const Tensor *input = call->inputs[0].tensor, *hidden = call->inputs[LSTM_OPERAND_HIDDEN].tensor;
    Operand forward = call->inputs[LSTM_OPERAND_WEIGHTS + gate], bias = call->inputs[LSTM_OPERAND_BIASES + gate];
    Operand recurrent = call->inputs[LSTM_OPERAND_RECURRENT + gate];
    ProductScaling of_input, of_hidden;
    if (!forward.data || !bias.data || !recurrent.data ||
        !output_stage_of(call, input, forward.tensor, bias, &scaling->gate, work->units, &of_input) ||
        !output_stage_of(call, hidden, recurrent.tensor, (Operand){0}, &scaling->gate, work->units, &of_hidden))
        return false;
    work->forward[gate] =
        terms_of_layer(lifted->terms, matrix_product(lifted, input_terms(lifted, 0), tensor_zero_point(input), rows,
                                                     forward, &of_input));
    work->recurrent[gate] = matrix_product(lifted, NULL, tensor_zero_point(hidden), 1, recurrent, &of_hidden);
    return true;
}

// The variable's terms, in room of their own.
static Term *changed_state(const LiftedOperator *lifted, int position) {
    const Term *before = input_terms(lifted, position);
    return memcpy(lifted_output(lifted->lifting, lifted->op->inputs.items[position]), before,
                  (size_t)element_count(lifted->call.inputs[position]) * sizeof *before);
}

bool lift_lstm(const LiftedOperator *lifted) {
    enum { TERMS_PER_UNIT = 32 };
    const Call *call = &lifted->call;
    bool time_major = lifted->op->options.time_major;
    if (is_real(call->inputs[0]) ||
        !terms_have_room(lifted->terms, TERMS_PER_UNIT * element_count(call->outputs[0]), 2))
        return false;
    int64_t batches = dimension(call->inputs[0], time_major), steps = dimension(call->inputs[0], !time_major);
    LstmWork work = {lifted, last_dimension(call->outputs[0]), .coupled = !call->inputs[LSTM_OPERAND_WEIGHTS].tensor};
    LstmScaling scaling = lstm_scaling(call);
    prepare_mappings(&work, &scaling);
    for (int gate = work.coupled; gate < GATES; gate++)
        if (!prepare_gate(&work, &scaling, gate, batches * steps))
            return false;
    const Term *first_hidden = input_terms(lifted, LSTM_OPERAND_HIDDEN);
    Term *last_hidden = changed_state(lifted, LSTM_OPERAND_HIDDEN), *cell = changed_state(lifted, LSTM_OPERAND_CELL);
    Term *results = output_terms(lifted);
    for (int64_t batch = 0; batch < batches; batch++) {
        const Term *hidden = first_hidden + batch * work.units;
        for (int64_t step = 0; step < steps; step++) {
            int64_t row = time_major ? step * batches + batch : batch * steps + step;
            lift_step(&work, row, hidden, cell + batch * work.units, results + row * work.units);
            hidden = results + row * work.units;
        }
        memcpy(last_hidden + batch * work.units, hidden, (size_t)work.units * sizeof *hidden);
    }
    return true;
}
