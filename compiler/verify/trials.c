#include "compiler/verify/trials.h"

#include "common/graph/values.h"

typedef enum {
    PATTERN_MIXED_ENDS,
    PATTERN_LOWEST,
    PATTERN_HIGHEST,
    PATTERN_ZERO,
    PATTERN_UNIFORM,
    PATTERN_NARROW
} InputPattern;

// A trained network saturates on uniform noise, which hides faults. Values near the zero point keep it in range.
static int64_t pattern_value(InputPattern pattern, const Tensor *tensor, int64_t uniform, Random *random) {
    int64_t low = type_min(tensor->type), high = type_max(tensor->type), zero = tensor_zero_point(tensor);
    // clang-format off
    switch (pattern) {
    case PATTERN_MIXED_ENDS: return random_next(random) % 2 ? low : high;
    case PATTERN_LOWEST:     return low;
    case PATTERN_HIGHEST:    return high;
    case PATTERN_ZERO:       return zero;
    default:                 return zero + (uniform - zero) / 8;
    }
    // clang-format on
}

// Wide integers are often indices, and are tried both as tensor_randomise leaves them and with larger values.
static void fill(const Tensor *tensor, InputPattern pattern, Random *random, void *data) {
    tensor_randomise(tensor, random, data);
    bool wide = type_bytes(tensor->type) > 2;
    for (int64_t i = 0, count = shape_elements(&tensor->shape); pattern != PATTERN_UNIFORM && i < count; i++) {
        if (tensor->type == TYPE_FLOAT32 && pattern != PATTERN_NARROW)
            ((float *)data)[i] = (float)pattern_value(pattern, &(Tensor){.type = TYPE_INT16}, 0, random);
        else if (type_is_integer(tensor->type) && wide)
            integer_store(data, tensor->type, i,
                          pattern == PATTERN_ZERO
                              ? 0
                              : random_between(random, INT16_MIN, INT16_MAX) * (pattern == PATTERN_NARROW ? 1 : 64));
        else if (type_is_integer(tensor->type))
            integer_store(data, tensor->type, i,
                          pattern_value(pattern, tensor, integer_load(data, tensor->type, i), random));
    }
}

bool trials_make(Arena *arena, const Graph *graph, uint64_t seed, int random_count, TrialList *trials, Error *error) {
    static const char *const extreme_labels[EXTREME_TRIALS] = {"a mix of the lowest and highest values",
                                                               "the lowest values", "the highest values", "all zeros"};
    Random random = {seed};
    *trials = (TrialList){0};
    for (int n = 0; n < random_count + EXTREME_TRIALS; n++) {
        InputPattern pattern = n >= random_count ? (InputPattern)(n - random_count)
                               : n % 2           ? PATTERN_NARROW
                                                 : PATTERN_UNIFORM;
        const void **inputs = NEW_ARRAY(arena, const void *, graph->inputs.count);
        for (int i = 0; i < graph->inputs.count; i++) {
            const Tensor *tensor = &graph->tensors.items[graph->inputs.items[i]];
            void *data = arena_try_alloc(arena, (size_t)tensor_bytes(tensor));
            if (!data)
                return FAIL(error, "there is not enough memory for %d values of input '%s'", random_count,
                            tensor->name);
            fill(tensor, pattern, &random, data);
            inputs[i] = data;
        }
        const char *label = n < random_count ? arena_printf(arena, "random input %d", n + 1)
                                             : extreme_labels[(n - random_count) % EXTREME_TRIALS];
        PUSH(arena, trials, (Trial){label, inputs, true});
    }
    return true;
}
