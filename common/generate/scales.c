// Chooses quantisation as a converter would, from the estimated range of each tensor.
#include "common/generate/draft.h"

#include <math.h>

int32_t draft_default_zero_point(DataType type) {
    return type == TYPE_UINT8 ? 128 : 0;
}

Quantisation draft_per_tensor(Arena *arena, double scale, int32_t zero_point) {
    float narrow = (float)fmin(fmax(scale, 1e-20), 1e20);
    return (Quantisation){1, 0, arena_copy(arena, &narrow, sizeof narrow),
                          arena_copy(arena, &zero_point, sizeof zero_point)};
}

static Quantisation covering(Arena *arena, DataType type, double low, double high, const int32_t *given_zero_point) {
    // Wider types keep some room for sums.
    double least = fmax((double)type_min(type), -0x1p23), most = fmin((double)type_max(type), 0x1p23);
    low = fmin(low, 0);
    high = fmax(high, 0);
    if (high - low < 1e-12)
        high = 1;
    if (!given_zero_point && type_bytes(type) == 1) {
        double scale = (high - low) / (most - least);
        return draft_per_tensor(arena, scale, (int32_t)fmin(most, least + round(-low / scale)));
    }
    double zero_point = given_zero_point ? *given_zero_point : 0;
    double above = most - zero_point, below = zero_point - least;
    // A zero point at or near one end of the type says that the values beyond it do not matter.
    double scale = fmax(above > below / 8 ? high / above : 0, below > above / 8 ? -low / below : 0);
    return draft_per_tensor(arena, scale > 0 ? scale : (high - low) / (most - least), (int32_t)zero_point);
}

void draft_cover_range(NetworkDraft *draft, Description *description, double low, double high) {
    Tensor *tensor = &description->tensor;
    if (!description->has_scale && type_needs_scale(tensor->type))
        tensor->quantisation = covering(draft->arena, tensor->type, low, high,
                                        description->has_zero_point ? &description->zero_point : NULL);
}

// The scales that runtimes insist on. The count is 0 for other operators.
static Quantisation prescribed(Arena *arena, OpCode code, DataType input, DataType type) {
    bool wide = type == TYPE_INT16;
    if (!type_needs_scale(type))
        return (Quantisation){0};
    if (code == OP_SOFTMAX && wide && input != type)
        return draft_per_tensor(arena, 0x1p-16, INT16_MIN);
    if (code == OP_SOFTMAX || code == OP_LOGISTIC)
        return draft_per_tensor(arena, wide ? 0x1p-15 : 0x1p-8, wide ? 0 : (int32_t)type_min(type));
    if (code == OP_TANH || code == OP_L2_NORMALIZATION)
        return draft_per_tensor(arena, wide ? 0x1p-15 : 0x1p-7, draft_default_zero_point(type));
    if (code == OP_LOG_SOFTMAX && !wide)
        return draft_per_tensor(arena, 0x1p-4, (int32_t)type_max(type));
    return (Quantisation){0};
}

static int leader_of(const NetworkDraft *draft, int tensor) {
    for (Estimate *at = draft_estimate(draft, tensor); at->leader != tensor; at = draft_estimate(draft, tensor))
        tensor = at->leader = draft_estimate(draft, at->leader)->leader;
    return tensor;
}

// Makes two tensors share one quantisation, unless both have theirs already.
static void join(NetworkDraft *draft, int a, int b) {
    a = leader_of(draft, a);
    b = leader_of(draft, b);
    bool b_leads = draft_estimate(draft, b)->fixed;
    int leader = b_leads ? b : a;
    Estimate *kept = draft_estimate(draft, leader), *joined = draft_estimate(draft, b_leads ? a : b);
    if (joined->fixed)
        return;
    joined->leader = leader;
    kept->low = fmin(kept->low, joined->low);
    kept->high = fmax(kept->high, joined->high);
}

// Whatever lies outside a given range saturates, and later layers should not expect it.
static void clip_samples(Estimate *estimate, const Tensor *tensor) {
    if (tensor->quantisation.count != 1 || !type_is_integer(tensor->type))
        return;
    double low = ((double)type_min(tensor->type) - tensor_zero_point(tensor)) * tensor_scale(tensor);
    double high = ((double)type_max(tensor->type) - tensor_zero_point(tensor)) * tensor_scale(tensor);
    for (int i = 0; i < SAMPLE_COUNT; i++)
        estimate->samples[i] = (float)fmin(fmax(estimate->samples[i], low), high);
}

void draft_choose_output_scale(NetworkDraft *draft, const Operator *op, Description *description, int tensor) {
    const OperatorRule *rule = operator_rule(op->code);
    const Tensor *input = operator_input(&draft->graph, op, operator_data_position(op->code));
    Tensor *output = draft_tensor(draft, tensor);
    Estimate *estimate = draft_estimate(draft, tensor);
    bool moves = input && input->type == output->type && !(rule && rule->flags & RULE_RESCALES);
    Quantisation required = prescribed(draft->arena, op->code, input ? input->type : output->type, output->type);
    estimate->fixed = description->has_scale || description->has_zero_point || required.count;
    if (description->has_scale) {
        output->quantisation = description->tensor.quantisation;
    } else if (required.count && !description->has_zero_point) {
        output->quantisation = required;
    } else if (moves && input->quantisation.count <= 1 && !estimate->fixed) {
        output->quantisation = input->quantisation;
        estimate->low = estimate->high = 0; // it holds nothing that its inputs do not
    } else if (type_needs_scale(output->type) || (op->code == OP_QUANTIZE && type_is_integer(output->type))) {
        output->quantisation = covering(draft->arena, output->type, estimate->low, estimate->high,
                                        description->has_zero_point ? &description->zero_point : NULL);
    }
    if (estimate->fixed)
        clip_samples(estimate, output);
    // A scale on the output says that it may differ from the inputs', which still agree among themselves.
    int first = estimate->fixed ? NO_TENSOR : tensor;
    for (int i = 0; moves && i < op->inputs.count; i++) {
        const Tensor *operand = operator_input(&draft->graph, op, i);
        if (!operand || operand->quantisation.count != 1 || (rule ? operand_role(rule, i) != ROLE_DATA : i > 0))
            continue;
        if (first == NO_TENSOR)
            first = op->inputs.items[i];
        join(draft, op->inputs.items[i], first);
    }
}

void draft_settle_scales(NetworkDraft *draft) {
    for (int i = 0; i < draft->graph.tensors.count; i++) {
        const Estimate *estimate = draft_estimate(draft, i);
        Tensor *tensor = draft_tensor(draft, i);
        if (estimate->leader == i && !estimate->fixed && tensor->quantisation.count == 1)
            tensor->quantisation = covering(draft->arena, tensor->type, estimate->low, estimate->high, NULL);
    }
    for (int i = 0; i < draft->graph.tensors.count; i++)
        draft_tensor(draft, i)->quantisation = draft_tensor(draft, leader_of(draft, i))->quantisation;
}
