#include "compiler/prove/held_states.h"

#include <string.h>

bool starts_undisturbed(const Image *image, int variable) {
    const Tensor *own = &image->tensors.items[variable];
    Place place = image->places[variable];
    for (int i = 0; place.store != NO_STORE && i < image->tensors.count; i++) {
        const Tensor *other = &image->tensors.items[i];
        if (other->is_variable && places_overlap(place, image->places[i]) &&
            (other->type != own->type || other->data || tensor_zero_point(other) != tensor_zero_point(own) ||
             image->places[i].offset != place.offset))
            return false;
    }
    return true;
}

// What an initialiser assigned to it has the name before its own.
static const NamedState *find_state(const Lifting *source, uint64_t name) {
    FOR_EACH (state, &source->states)
        if (state->name == name)
            return state;
    return NULL;
}

static bool starts_with_bytes(const Sides *sides, const NamedState *state, int8_t byte) {
    const NamedState *initial = find_state(&sides->source, state->name - 1);
    int64_t bytes;
    memset(&bytes, byte, sizeof bytes);
    int64_t value = element_load(&bytes, state->type, 0);
    if (!initial)
        return state->fill == value;
    bool is_equal = initial->type == state->type && initial->count == state->count;
    for (int64_t i = 0; is_equal && i < initial->count; i++)
        is_equal = range_within(term_range(sides->terms, initial->terms[i]), (ValueRange){value, value});
    return is_equal;
}

static int holding_tensor(const Sides *sides, const NamedState *state) {
    const Image *image = sides->request->compiled;
    for (int t = 0; state->holder && t < image->tensors.count; t++) {
        const Tensor *tensor = &image->tensors.items[t];
        if (tensor->is_variable && !tensor->data && tensor->type == TYPE_INT8 &&
            strcmp(tensor->name, state->holder) == 0 && image->places[t].store != NO_STORE &&
            tensor_bytes(tensor) == state->count * type_bytes(state->type) && starts_undisturbed(image, t) &&
            (!state->first_read || starts_with_bytes(sides, state, (int8_t)tensor_zero_point(tensor))))
            return t;
    }
    return NO_TENSOR;
}

// An operator without operands is an initialiser.
static bool knows_initialisers(const Sides *sides) {
    const SymbolicNetwork *source = sides->request->source;
    for (int i = 0; i < source->operators.count; i++)
        if (sides->lifted[i] == LIFTED_TESTED && !source->operators.items[i].inputs.count &&
            !source->operators.items[i].outputs.count)
            return false;
    return true;
}

static bool is_held(const HeldStates *held, uint64_t name) {
    FOR_EACH (one, held)
        if (one->state.name == (name | 1))
            return true;
    return false;
}

HeldStates share_held_states(Sides *sides, ShadowMemory *shadow) {
    HeldStates held = {0};
    if (!knows_initialisers(sides))
        return held;
    FOR_EACH (state, &sides->source.states) {
        int tensor = holding_tensor(sides, state), bytes = type_bytes(state->type);
        if (tensor == NO_TENSOR)
            continue;
        Place place = sides->request->compiled->places[tensor];
        for (int64_t i = 0; state->first_read && i < state->count; i++)
            shadow_write(&shadow->stores[place.store], place.offset + i * bytes, bytes, state->first_read[i]);
        PUSH(sides->arena, &held, (HeldState){*state, place});
    }
    int kept = 0;
    FOR_EACH (state, &sides->source.states)
        if (!is_held(&held, state->name))
            sides->source.states.items[kept++] = *state;
    sides->source.states.count = kept;
    return held;
}
